"""What is fuzzed, and what must hold besides memory safety. Start it with fuzz/run, which makes the build it needs.

The targets for mail go through all of reading and judging, libraries included. The boundary would hide whatever they
raise, so each asks it what it has stopped.
"""

import logging
import marshal
import struct
import sys
import time
from array import array
from collections.abc import Callable
from contextlib import nullcontext, suppress
from importlib import import_module
from pathlib import Path

import atheris

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT))  # last, so that the package is the one that was built for this
LIBRARIES = "asn1crypto compressed_rtf icalendar imagesize striprtf tinycss2 webencodings".split()
IS_TIMED = sys.argv[1:2] == ["slow"]  # then nothing is instrumented, which would take time of its own

# Compiled modules report their own coverage; this adds that of the interpreted ones.
with nullcontext() if IS_TIMED else atheris.instrument_imports(include=["spamfilter", *LIBRARIES]):
    for module in [*LIBRARIES, "striprtf.striprtf", "tinycss2.color4", "asn1crypto.cms", "spamfilter.mail.html.page"]:
        import_module(module)
    from benchmarks.costly import PATTERNS, encoded, grown
    from spamfilter import scoring
    from spamfilter.counts import Totals
    from spamfilter.engine import Engine
    from spamfilter.features import bag
    from spamfilter.features.extract import extract
    from spamfilter.features.vector import Vector
    from spamfilter.mail import exports
    from spamfilter.mail.attachments import helper, kinds
    from spamfilter.mail.identity import identity, text_identity
    from spamfilter.mail.limits import MAX_SECONDS
    from spamfilter.mail.mbox import Splitter
    from spamfilter.mail.mime import Walk
    from spamfilter.settings import Settings
    from spamfilter.store.blocks import BlockCache, batches, from_blocks, overlay, to_blocks
    from spamfilter.store.records import Entry
    from spamfilter.store.tally import Tally

ENGINE = Engine(Settings(db=":memory:"))
# A broken file is the mail's own fault, and tinycss2 is known to raise on `color()`.
EXPECTED = " attachment: ", "(ValueError: not enough values to unpack (expected at least 1, got 0))"
SMALL, LARGE = 200_000, 2_000_000  # bytes that a pattern is grown to
LEAST_TIMED = 0.25  # seconds


class NoFaults(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        assert any(known in record.getMessage() for known in EXPECTED), record.getMessage()


def mail(data: bytes) -> None:
    """Any bytes are mail and any string is text, and spelling the tokens out does not change them."""
    text = data.decode("utf-8", "surrogateescape")
    for content in (data, text):
        spelled, plain = extract(content, spelled=True), extract(content)
        assert spelled.vector == plain.vector or spelled.truncated or plain.truncated
        assert sum(map(len, spelled.tokens().values())) == sum(spelled.vector.repeats)
    scoring.score_delivery(ENGINE, data, "filter")
    assert len(identity(data)) == len(text_identity(text)) == 32


def slow(data: bytes) -> None:
    """Any bytes are a pattern for a large mail. That must be judged in time, and its cost must be linear."""
    seconds = []
    for size in (SMALL, LARGE):
        raw, began = grown(data, size), time.process_time()
        is_truncated = scoring.score_delivery(ENGINE, raw, "filter")[0].truncated
        seconds.append(time.process_time() - began)
        assert seconds[-1] < MAX_SECONDS + 1, f"{seconds[-1]:.1f} s at {size:,} bytes"
    assert is_truncated or seconds[1] < max(40 * seconds[0], LEAST_TIMED), f"the time is not linear: {seconds}"


def files(data: bytes) -> None:
    """Any bytes are an attachment. Here the helper's readers run in this process, where their coverage is seen."""
    kind = kinds.kind_of(data[: kinds.SNIFFED_BYTES], "", "")
    if kind == kinds.IMAGE:
        kinds.image_size(data)
    elif kind in helper.READERS:
        marshal.dumps(list(helper.read(kind, data, "utf-8")))


def mbox(data: bytes) -> None:
    """Splitting drops nothing but blank lines, however the bytes arrive."""
    for size in (len(data) + 1, 1 + len(data) % 97):
        splitter = Splitter()
        messages = [raw for at in range(0, len(data), size) for raw in splitter.feed(data[at : at + size])]
        kept = b"".join(messages + splitter.close())
        assert data.endswith(kept)
        assert not data.removesuffix(kept).strip(b"\xef\xbb\xbf \t\r\n")
    assert b"".join([raw for batch in exports.rejoined([messages]) for raw in batch]) == b"".join(messages)
    exports.is_deleted(notes := exports.notes(data))
    exports.gmail_labels(notes)


def html(data: bytes) -> None:
    """Python holds a string in one, two or four bytes a character, and compiled code reads each in its own way."""
    for charset in (b"latin1", b"utf-8"):
        extract(b"Content-Type: text/html; charset=%b\n\n%b" % (charset, data))


def css(data: bytes) -> None:
    """Any text is a style sheet or an inline style."""
    style = data.replace(b"</", b"")
    page = b'<style>%b</style><div id=a class="b c"><p lang=en>one <b style="%b">two</b></p><td>three</div>'
    html(page % (style, style.replace(b'"', b"'")))


def names(data: bytes) -> None:
    """Any text is a header, a link, a host or a subject."""
    lines = data.split(b"\n")
    reports = [(b"Received: " if line.startswith(b"from") else b"Authentication-Results: ") + line for line in lines]
    head = [*reports, *(name + lines[-1] for name in (b"From: ", b"Subject: ", b"References: "))]
    link = b'<a href="%b">%b</a>' % (lines[0], lines[-1])
    scoring.score_delivery(ENGINE, b"\n".join([*head, b"Content-Type: text/html", b"", link, data]), "filter")


def blocks(data: bytes) -> None:
    """Damaged blocks may give wrong counts, but stay in bounds. Sound ones give the right counts."""
    provider = atheris.FuzzedDataProvider(data)
    depth, spread = provider.ConsumeIntInRange(0, 8), provider.PickValueInList([1.0, 1.5, 2.0, 4.0])
    cuts = [provider.ConsumeIntInRange(0, 255) for _ in range(8)]
    content = provider.ConsumeBytes(len(data))
    counts = dict(struct.iter_unpack("<QQ", content[: len(content) // 16 * 16]))
    ids = array("Q", [*counts, *counts.values(), 0, (1 << 64) - 1])

    cache = BlockCache(depth, spread)
    empty, numbers = cache.size(), cache.claim(ids)
    try:
        cache.load([(number, content[cuts[number % 8] :]) for number in numbers])
    except ValueError:  # not whole words
        pass
    else:
        cache.get(ids)
    cache.unload(numbers, empty)

    sound = dict.fromkeys(cache.claim(ids), b"")
    for key in sorted(counts):
        sound[key >> 64 - depth] += struct.pack("<QQ", key, counts[key])
    cache.load(list(sound.items()))
    assert list(cache.get(ids)) == [counts.get(key, 0) for key in ids]


def counts(data: bytes) -> None:
    """Summing and merging stay in bounds, even with a damaged vector, histogram or block."""
    vector, junk = Vector.from_bytes(data[: len(data) // 18 * 9]), data[len(data) - len(data) // 32 * 16 :]
    tally = Tally()
    tally.add(Entry("", "spam", vector=vector))
    ids, sums = tally.changes()
    assert list(ids) == sorted(set(ids))
    with suppress(ValueError):  # a count below zero
        tally.settle(ids, sums, ids, Totals(), junk)
    for numbers, some_ids, some_sums in batches(ids, sums, depth := len(data) % 9, 3):
        assert list(to_blocks(overlay(array("Q"), some_ids, some_sums), depth)) == numbers
        to_blocks(overlay(from_blocks([junk]), some_ids, some_sums), depth)


TARGETS: dict[str, Callable[[bytes], None]] = {
    each.__name__: each for each in (mail, slow, files, mbox, html, css, names, blocks, counts)
}
# What the sample mail has too little of.
SEEDS = [
    b"@media screen and (max-width:600px){.b>p[lang^=e]:not(i),#a+td~*{display:none!important}}/* a */@import url(x);",
    b"color:rgba(0,0,0,.1);background:#fff url(a);font:0/0 a;opacity:1%;text-indent:-99em;transform:scale(0)",
    b"position:absolute;left:-9999px;clip:rect(0,0,0,0);clip-path:inset(50%);max-height:0;overflow:hidden;filter:opacity(0)",
    b'mx.example.org 1; spf=pass (a; \\) b) smtp.mailfrom="x;y"\nfrom a ([10.0.0.1]) by b\nmx.example.org; dkim/1=fail',
    b"https://a.safelinks.protection.outlook.com/?url=https%3A%2F%2Fu@xn--fiq228c.city.kawasaki.jp:80/p\nwww.example.co.uk",
    "***SPAM(7.4)*** p\u0430ypal \u1d1c\u0274\u029f f\u0336r\u0336e\u0336e \u03bb\u03cc\u03b3\u03bf\u03c2".encode(),
    b'mx.example.org; dmarc=pass header.from="a.example"\n"Lee, Ann" (a) <ann@a.example>',
]


def seeds_for(target: str) -> list[bytes]:
    if target == "slow":
        return [raw for raw in map(encoded, PATTERNS.values()) if len(raw) < 8192]
    seeds = SEEDS + [path.read_bytes() for path in sorted(ROOT.glob("tests/mail/cases/*.[em]*"))]
    for path in sorted(ROOT.glob("examples/*.mbox")):
        splitter = Splitter()
        seeds += splitter.feed(path.read_bytes()) + splitter.close()
    return [part.decoded() for raw in seeds for part in Walk(raw).parts[1:]] if target == "files" else seeds


def main() -> None:
    program, target, corpus, *options = sys.argv
    if target not in TARGETS:
        sys.exit(f"no target {target}: choose from {', '.join(TARGETS)}")
    if bag.__file__.endswith(".py"):
        sys.exit("the modules did not compile, so the sanitizer would see nothing")
    for number, raw in enumerate(seeds_for(target)):
        Path(corpus, f"seed-{number}").write_bytes(raw)
    logging.root.addHandler(NoFaults())
    atheris.Setup([program, corpus, *options], TARGETS[target])
    atheris.Fuzz()


if __name__ == "__main__":
    main()
