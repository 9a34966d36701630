"""Say what has been learned, and what is lacking. `score` asks on every run, so this imports little."""

from spamfilter.counts import ENOUGH, Totals
from spamfilter.engine import Engine
from spamfilter.models.fieldwise import Fieldwise
from spamfilter.models.scorer import ham_needed
from spamfilter.results import Status
from spamfilter.store.base import SITE
from spamfilter.store.records import note_key


def status(engine: Engine) -> Status:
    state = engine.ledger.state()
    return Status(
        location=engine.location,
        ham=state.totals.ham,
        spam=state.totals.spam,
        unlabelled=state.totals.unlabelled,
        features=state.totals.features,
        advice=advice(engine),
        doubted=len(state.fit.doubted),
        stale=engine.stale(),
    )


def own_models(engine: Engine) -> dict[str, Totals]:
    """Return what each user has learned, for those who have learned anything."""
    totals = {user: engine.ledger_of(user).state().totals for user in engine.site.users() if user != SITE}
    return {user: each for user, each in totals.items() if each.messages}


def models_in_words(models: dict[str, Totals]) -> str:
    ready = sum(each.ready for each in models.values())
    return f"{ready:,} of {len(models):,} have both ham and spam" + "; the rest file nothing until they do" * (
        ready < len(models)
    )


def advice(engine: Engine) -> str:
    """Say what the filter lacks and what to do about it, or nothing if it has enough."""
    totals = [engine.ledger_of(user).state().totals for user in {SITE, engine.user}]
    classes = ("ham", sum(each.ham for each in totals)), ("spam", sum(each.spam for each in totals))
    if missing := [label for label, learned in classes if not learned]:
        if not engine.user and own_models(engine):
            return f"each user has a model of their own in {engine.location}, and the site has none; give --user NAME"
        commands = " and ".join(f"`spamfilter learn --{label} MAILBOX`" for label in missing)
        lack = f"no {' or '.join(missing)} has been learned in {engine.location}"
        way_in = ", or with no junk saved, `spamfilter review INBOX` to find some" * (missing == ["spam"])
        return f"{lack}, so every verdict is unsure; run {commands}{way_in}"
    if thin := [f"{learned} {label}" for label, learned in classes if learned < ENOUGH]:
        if engine.ledger.store.keys(note_key("sync/"), 1):  # then it has all the mail there is, and more will come
            return ""
        return f"with only {' and '.join(thin)} learned the filter is cautious; teach it {ENOUGH} or more of each"
    cost_ratio, ham = engine.settings.cost_ratio, classes[0][1]
    if isinstance(engine.model, Fieldwise) and ham < (needed := ham_needed(cost_ratio)):
        return f"a cost ratio of {cost_ratio:g} needs {needed:,} ham learned; with {ham:,}, little is called spam"
    return ""
