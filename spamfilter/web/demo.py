"""A throwaway store that has learned the sample mail, with some made-up weeks of deliveries."""

import os
import random
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager

from spamfilter import samples, scoring
from spamfilter.actions.correct import teach
from spamfilter.actions.senders import change_rules
from spamfilter.counts import HAM, SPAM
from spamfilter.engine import Engine
from spamfilter.history.rows import MICROS_PER_DAY
from spamfilter.settings import Settings

_COST_RATIO = 30  # low enough that one real mail is held, for the visitor to rescue
_DAYS, _MESSAGES = 41, 240
_MINUTE = MICROS_PER_DAY // 1440


@contextmanager
def demo() -> Iterator[Settings]:
    """Yield the settings of the demo. The process gets an empty config file, so no action reaches a real account."""
    with tempfile.TemporaryDirectory(prefix="spamfilter-demo-") as folder:
        os.environ["SPAMFILTER_CONFIG"] = os.devnull
        settings = Settings(db=os.path.join(folder, "demo.db"), cost_ratio=_COST_RATIO)
        with closing(Engine(settings)) as engine:
            _fill(engine)
        yield settings


def _fill(engine: Engine) -> None:
    for label in (HAM, SPAM):
        teach(engine, (engine.entry(raw, label) for raw in samples.messages(label)), f"learn --{label} {label}.mbox")
    change_rules(engine, {"family@example.org": "allow"}, "rules allow family@example.org")
    chance, earlier = random.Random(0), samples.messages("ham", "ham", "spam")
    deliveries = [(raw, 47 * back * _MINUTE) for back, raw in enumerate(reversed(samples.messages("inbox")))]
    for number in range(_MESSAGES):
        copy = chance.choice(earlier).replace(b"Message-ID: <", b"Message-ID: <%d." % number, 1)
        deliveries.append((copy, chance.randrange(MICROS_PER_DAY // 4, _DAYS * MICROS_PER_DAY)))
    for raw, age in deliveries:
        records = scoring.score_delivery(engine, raw, "filter")[1]
        engine.history.add([(row._replace(time=row.time - age), detail) for row, detail in records])
