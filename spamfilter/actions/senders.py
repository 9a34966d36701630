"""Allow and block senders, and note correspondents. A change of rules is a run, which `undo` takes back."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from spamfilter.actions.report import users
from spamfilter.display import printable
from spamfilter.engine import Engine
from spamfilter.errors import StoreError
from spamfilter.history.history import Query
from spamfilter.history.rows import Row
from spamfilter.learning import contacts
from spamfilter.learning.prune import trim_log
from spamfilter.learning.undoing import apply_rule_step
from spamfilter.policy.origin import Sent
from spamfilter.policy.patterns import patterns_for
from spamfilter.store.base import SITE
from spamfilter.store.records import Rule, RuleStep, Run, rule_key
from spamfilter.store.transaction import Transaction, transact

_patterns_for = lru_cache(1 << 16)(patterns_for)


class RuleInForce(NamedTuple):
    action: str
    pattern: str
    user: str
    time: int


class RulesInForce:
    """Finds the rule that would decide a sender's next mail. It reads each namespace once, so keep it only briefly."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._users = engine, set(engine.site.users())
        self._rules: dict[str, dict[str, Rule]] = {}

    def deciding(self, row: Row) -> RuleInForce | None:
        for user in (row.user, SITE) if row.user else (SITE,):
            if (own := self._rules.get(user)) is None:
                own = self._rules[user] = self._engine.ledger_of(user).rules() if user in self._users else {}
            for pattern in _patterns_for(row.address) if own and row.address else ():
                if pattern in own:
                    return RuleInForce(own[pattern].action, pattern, user, own[pattern].time)
        return None


def rules(engine: Engine) -> dict[str, Rule]:
    """Return the rules of the engine's user, by pattern."""
    return engine.ledger.rules()


def change_rules(engine: Engine, actions: Mapping[str, str | None], description: str) -> Run | None:
    """Give each pattern its action, or with None remove its rule. Return no run if nothing changed."""

    def change(transaction: Transaction) -> Run | None:
        current = engine.ledger.rules(list(actions))
        changed = {
            p: action for p, action in actions.items() if action != (current[p].action if p in current else None)
        }
        if not changed:
            return None
        transaction.put_run(run := Run(transaction.tick(), printable(description)[:200], rules=len(changed)))
        for pattern, action in changed.items():
            step = RuleStep(pattern, current.get(pattern), Rule(action, run.time) if action else None)
            apply_rule_step(transaction, run, step)
        return run

    run = transact(engine.ledger, change)
    trim_log(engine.ledger)
    return run


def users_with_rules(engine: Engine) -> list[str]:
    return [user for user in users(engine) if engine.site.for_user(user).keys(rule_key(), 1)]


def is_new_user(engine: Engine) -> bool:
    """Say whether the engine's user has neither taught anything nor had mail, as when the name is mistyped."""
    with suppress(StoreError):
        if engine.user and engine.user not in engine.site.users():
            return not next(engine.history.search(Query(user=engine.user)), None)
    return False


def note_sent(engine: Engine, user: str, sent: Sent) -> None:
    """Note whom a user has written to."""
    contacts.note_sent(engine.ledger_of(user), [sent])
