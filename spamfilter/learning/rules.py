"""Change the rules that allow or block senders. Each change is a run, which `log` shows and `undo` takes back."""

from collections.abc import Mapping

from spamfilter.display import printable
from spamfilter.store import records
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import Rule, RuleStep, Run
from spamfilter.store.transaction import Transaction, transact


def change_rules(ledger: Ledger, actions: Mapping[str, str | None], description: str) -> Run | None:
    """Give each pattern its action, or with None remove its rule. Return no run if nothing changed."""

    def change(transaction: Transaction) -> Run | None:
        run, current = Run(transaction.tick(), printable(description)[:200]), ledger.rules(list(actions))
        changed = {
            p: action for p, action in actions.items() if action != (current[p].action if p in current else None)
        }
        for pattern, action in changed.items():
            _put(transaction, run, RuleStep(pattern, current.get(pattern), Rule(action, run.time) if action else None))
        if not changed:
            return None
        transaction.put_run(run := run._replace(rules=len(changed)))
        return run

    return transact(ledger, change)


def reverse_rules(transaction: Transaction, run: Run) -> None:
    """Undo or redo a run, as its `undone` now says. A rule that another run has changed since is spared."""
    steps = list(transaction.ledger.rule_steps(run, of_undoing=not run.undone))
    current = transaction.ledger.rules([step.pattern for _, step in steps])
    for key, step in steps:
        if current.get(step.pattern) == step.after:
            transaction.records[key] = None
            _put(transaction, run, RuleStep(step.pattern, step.after, step.before))


def _put(transaction: Transaction, run: Run, step: RuleStep) -> None:
    transaction.records[records.rule_key(step.pattern)] = records.dump_rule(step.after) if step.after else None
    transaction.records[records.step_key(run.time, transaction.tick(), run.undone)] = records.dump_rule_step(step)
