"""Say what to expect, by trying the filter on the newest of its learned mail after teaching it the older.

Spam comes in campaigns, so a test on mail picked at random would promise far too much.
"""

from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from spamfilter.counts import CAUTIOUS, ENOUGH, HAM, SPAM, Label
from spamfilter.engine import Engine
from spamfilter.evaluation.by_language import by_language, languages_of
from spamfilter.evaluation.examples import Example
from spamfilter.evaluation.replay import in_turns

_MOST, _FEWEST = 1500, 10  # messages of each class
_TOO_MANY_LOST = 0.02
_CUTS = 0, 0.6, 0.8, 1  # of each class: the first part is only learned, and each later one is tested and then learned


class Forecast(NamedTuple):
    text: str
    with_unsure: str = ""  # what a folder for unsure mail would have done


def forecast(engine: Engine, arrivals: Mapping[str, int]) -> Forecast:
    """`arrivals` has the times of messages, by digest. Any others count as older, and are shuffled."""
    learned = engine.ledger.state().totals
    if not learned.ham:
        return Forecast("It has no real mail to learn from yet. Mail that you read and keep will teach it.")
    if not learned.spam:
        return Forecast(
            "It has no spam to learn from yet, so it will file nothing. Drag spam into Junk as it comes, or run "
            "`spamfilter review`, which shows you first the mail in your inbox that is least like the rest."
        )
    if min(learned.ham, learned.spam) < _FEWEST:
        return Forecast("It has too little mail yet to say how well it will do. Expect it to file little at first.")
    classes = [_newest(engine, label, arrivals) for label in (HAM, SPAM)]
    parts = [
        [example for each in classes for example in each[round(start * len(each)) : round(end * len(each))]]
        for start, end in pairwise(_CUTS)
    ]
    trial, tested = in_turns(parts, engine.settings), [example for part in parts[1:] for example in part]
    counts = Counter(zip(trial.is_spam.tolist(), trial.verdicts, strict=True))
    spam, caught = sum(example.is_spam for example in tested), counts[True, "spam"]
    ham, left, lost = len(tested) - spam, counts[True, "ham"], counts[False, "spam"]
    each = "".join(
        f" {it.language}: {it.caught:,} of {it.spam:,} spam caught, {it.lost:,} of {it.ham:,} real mails junked."
        for it in by_language(trial, languages_of(parts[0] + tested)[len(parts[0]) :])
    )
    text = (
        f"Tried on your newest mail after learning the older, it caught {caught:,} of {spam:,} spam "
        f"({caught / spam:.0%}) and junked {lost:,} of {ham:,} real mails.{each}"
    )
    if lost > max(_TOO_MANY_LOST * ham, 2):
        text += " That is too many. See that Junk holds only spam, and the folders of real mail none."
    with_unsure = (
        f"With a folder for unsure mail, {left:,} of those {spam:,} spam would have stayed in the inbox"
        + f", and not {spam - caught:,}" * (spam - caught > left)
        + f". Up to {counts[False, 'unsure']:,} of the {ham:,} real mails would have gone there."
    )
    return Forecast(text + f" {CAUTIOUS}" * (min(learned.ham, learned.spam) < ENOUGH), with_unsure)


def _newest(engine: Engine, label: Label, arrivals: Mapping[str, int]) -> list[Example]:
    """Return the newest learned messages of a class, the oldest first."""
    learned = engine.ledger.by_age(label, 1 << 31)
    digests = sorted(learned, key=lambda each: (arrivals[each], "") if each in arrivals else (0, each))[-_MOST:]
    entries = engine.ledger.entries(digests)
    return [Example(label == SPAM, digest, entries[digest].vector) for digest in digests if digest in entries]
