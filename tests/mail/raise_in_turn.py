"""Make each function that reading calls raise, one after another, and print what became of the message each time.

It is run as a program, on the interpreted package. Its argument is a folder of mail.
"""

import contextlib
import json
import logging
import sys
import traceback
from pathlib import Path

from spamfilter import scoring
from spamfilter._primitives.memo import Memo
from spamfilter.actions.senders import change_rules
from spamfilter.engine import Engine
from spamfilter.settings import Settings

RICH = """Subject: [SPAM] =?utf-8?b?5Y+R56Wo?= p\u0430ypal
From: Ann <ann@xn--fiq228c.example>
Authentication-Results: mx.example.org; dmarc=pass
Received: from a.example ([192.0.2.1]) by mx.example.org
Authentication-Results: mx.example.org; spf=pass
Content-Type: text/html; charset=utf-8; name*=utf-8''a.html

<style media="(min-width:1px)">@media screen{div>p.a[lang^=e]:first-child{color:rgb(1,2,3);font:1px/2 a}}</style>
<table><td bgcolor=red><div><p class=a lang=en style="transform:scale(2);background:red;clip:rect(0,0,0,0)">&copy;
<b>one<p>two</b><li><a href="https://urldefense.com/?url=https%3A%2F%2Fb.example">c.example</a> f r e e
""".encode()
# What holds the boundary up, and what is done outside it: it looks at nothing that a sender wrote.
FRAME = """Features.__init__ Features.attempt Message.__init__ Content.__init__ Content.text Walk.__init__
    Links.__init__ unfold add_message""".split()
OUTSIDE = "reused_bag", "Bag.reset", "Bag.vector", "Bag.shrink", "Budget.", "Boundary."
ENTRANCES = {"Features.__init__", "Features.attempt", "Message.__init__"}
# These count wherever they are called from.
PARSERS = "spamfilter.mail.addresses", "spamfilter.features.signs", "spamfilter.policy.dmarc"
ENGINE = Engine(Settings(db=":memory:"))


class Reports(logging.Handler):
    count = 0

    def emit(self, record):
        self.count += 1


def name_of(frame):
    return f"{frame.f_globals['__name__']}:{frame.f_code.co_qualname}"


def read(raw, on_call):
    """Judge a message, and tell of each call from our code to a reader or a library."""

    def trace(frame, event, _):
        module, caller = frame.f_globals["__name__"], frame.f_back.f_globals["__name__"]
        if caller.startswith("spamfilter") and not module.startswith("importlib"):
            names = [each.f_code.co_qualname for each, _ in traceback.walk_stack(frame)]
            is_reading = ENTRANCES & {*names} or module.startswith(PARSERS)
            if is_reading and names[0] not in FRAME and not any(name.startswith(OUTSIDE) for name in names):
                on_call(name_of(frame))

    for module in [module for name, module in sys.modules.items() if name.startswith("spamfilter")]:
        for cached in vars(module).values():  # or only the first reading would come to what they hold
            if isinstance(cached, Memo):
                cached.answers.clear()
            with contextlib.suppress(AttributeError):
                type(cached).cache_clear(cached)
    sys.settrace(trace)
    try:
        return scoring.score_delivery(ENGINE, raw, "filter")[0]
    finally:
        sys.settrace(None)


def outcome(raw, target):
    def fail(name):
        if name == target:
            raise LookupError(name)

    logging.root.handlers = [reports := Reports()]
    try:
        score = read(raw, fail)
    except LookupError:
        return "raised"
    return f"{'truncated' if score.truncated else 'whole'}, {reports.count} report"


change_rules(ENGINE, {"@xn--fiq228c.example": "allow"}, "")
outcomes = {}
for raw in [
    RICH,
    RICH.replace(b"dmarc=pass", b"dmarc=pass header.from=a.example"),
    *(path.read_bytes() for path in sorted(Path(sys.argv[1]).glob("*.eml"))),
]:
    scoring.score_delivery(ENGINE, raw, "filter")
    called = set()
    read(raw, called.add)
    outcomes |= {name: outcome(raw, name) for name in sorted(called - outcomes.keys())}
print(json.dumps(outcomes))
