"""Say what to expect, by trying the filter on its own learned mail with each message held out in turn."""

from collections import Counter

from spamfilter.counts import ENOUGH, HAM, SPAM
from spamfilter.engine import Engine
from spamfilter.evaluation.by_language import by_language, languages_of
from spamfilter.evaluation.examples import Example
from spamfilter.evaluation.replay import cross_validate

_MOST, _FEWEST = 1500, 10  # messages of each class
_FOLDS = 5


def forecast(engine: Engine) -> str:
    learned = engine.ledger.state().totals
    if not learned.ham:
        return "It has no real mail to learn from yet. Mail that you read and keep will teach it."
    if not learned.spam:
        return (
            "It has no spam to learn from yet, so it will file nothing. Drag spam into Junk as it comes, or run "
            "`spamfilter review`, which shows you first the mail in your inbox that is least like the rest."
        )
    if min(learned.ham, learned.spam) < _FEWEST:
        return "It has too little mail yet to say how well it will do. Expect it to file little at first."
    examples = [
        Example(label == SPAM, each.digest, each.vector)
        for label in (HAM, SPAM)
        for each in engine.ledger.sample(label, _MOST)
    ]
    trial = cross_validate(examples, engine.settings, _FOLDS)
    counts = Counter(zip(trial.is_spam.tolist(), (verdict == "spam" for verdict in trial.verdicts), strict=True))
    spam, ham = (counts[is_spam, True] + counts[is_spam, False] for is_spam in (True, False))
    growth = f" It is cautious until it has {ENOUGH} of each." if min(learned.ham, learned.spam) < ENOUGH else ""
    each = "".join(
        f"{it.language}: {it.caught:,} of {it.spam:,} spam caught, {it.lost:,} of {it.ham:,} real mails junked. "
        for it in by_language(trial, languages_of(examples))
    )
    return (
        f"Tried on mail of yours that it had not seen, it caught {counts[True, True]:,} of {spam:,} spam "
        f"({counts[True, True] / spam:.0%}) and junked {counts[False, True]:,} of {ham:,} real mails. "
        f"{each}Expect somewhat less on new kinds of spam.{growth}"
    )
