"""What is fuzzed, and what must hold besides memory safety. Start it with fuzz/run, which makes the build it needs."""

import struct
import sys
from array import array
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import atheris

# Compiled modules report their own coverage; this adds that of the interpreted ones.
with atheris.instrument_imports(include=["spamfilter"]):
    from spamfilter.counts import Totals
    from spamfilter.features import authentication, bag, verdicts
    from spamfilter.features.domains import registered
    from spamfilter.features.extract import extract
    from spamfilter.features.links import Links
    from spamfilter.features.normalise import plainly
    from spamfilter.features.vector import Vector
    from spamfilter.mail import addresses, exports, plain
    from spamfilter.mail.html.page import Page
    from spamfilter.mail.identity import identity, text_identity
    from spamfilter.mail.mbox import Splitter
    from spamfilter.store import packing
    from spamfilter.store.blocks import BlockCache, from_blocks
    from spamfilter.store.records import Entry
    from spamfilter.store.tally import Tally

ROOT = Path(__file__).resolve().parents[1]


def mail(data: bytes) -> None:
    """Any bytes are mail and any string is text, and spelling the tokens out does not change them."""
    text = data.decode("utf-8", "surrogateescape")
    for content in (data, text):
        spelled = extract(content, spelled=True)
        assert spelled.vector == extract(content).vector
        assert sum(map(len, spelled.tokens().values())) == sum(spelled.vector.repeats)
    assert len(identity(data)) == len(text_identity(text)) == 32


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
    for source in (data.decode("latin-1"), data.decode("utf-8", "surrogateescape")):
        Page(source)


def css(data: bytes) -> None:
    """Any text is a style sheet or an inline style."""
    style = data.decode("utf-8", "surrogateescape").replace("</", "")
    inline = style.replace('"', "'")
    Page(f'<style>{style}</style><div id=a class="b c"><p lang=en>one <b style="{inline}">two</b></p><td>three</div>')


def names(data: bytes) -> None:
    """Any text is a header, a link, a host or a subject."""
    text = data.decode("utf-8", "surrogateescape")
    lines = text.split("\n")
    authentication.results(
        [("received" if line.startswith("from") else "authentication-results", line) for line in lines]
    )
    addresses.mailboxes([("from", data.decode("latin-1"))], ("from",))
    links = Links()
    links.add_written(text)
    links.add(lines[0], lines[-1])
    assert lines[0].lower().rstrip(".").endswith(registered(lines[0])[1:]) or not lines[0].isascii()
    plainly(verdicts.without_tags(plain.without_armour(text)), {})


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
    for numbers, some_ids, some_sums in packing.lots(ids, sums, depth := len(data) % 9, 3):
        assert list(packing.to_blocks(packing.overlay(array("Q"), some_ids, some_sums), depth)) == numbers
        packing.to_blocks(packing.overlay(from_blocks([junk]), some_ids, some_sums), depth)


TARGETS: dict[str, Callable[[bytes], None]] = {
    each.__name__: each for each in (mail, mbox, html, css, names, blocks, counts)
}
# What the sample mail has too little of.
SEEDS = [
    b"@media screen and (max-width:600px){.b>p[lang^=e]:not(i),#a+td~*{display:none!important}}/* a */@import url(x);",
    b"color:rgba(0,0,0,.1);background:#fff url(a);font:0/0 a;opacity:1%;text-indent:-99em;transform:scale(0)",
    b"position:absolute;left:-9999px;clip:rect(0,0,0,0);clip-path:inset(50%);max-height:0;overflow:hidden;filter:opacity(0)",
    b'mx.example.org 1; spf=pass (a; \\) b) smtp.mailfrom="x;y"\nfrom a ([10.0.0.1]) by b\nmx.example.org; dkim/1=fail',
    b"https://a.safelinks.protection.outlook.com/?url=https%3A%2F%2Fu@xn--fiq228c.city.kawasaki.jp:80/p\nwww.example.co.uk",
    "***SPAM(7.4)*** p\u0430ypal \u1d1c\u0274\u029f f\u0336r\u0336e\u0336e \u03bb\u03cc\u03b3\u03bf\u03c2".encode(),
]


def seed(corpus: Path) -> None:
    seeds = SEEDS + [path.read_bytes() for path in sorted(ROOT.glob("tests/mail/cases/*.[em]*"))]
    for path in sorted(ROOT.glob("examples/*.mbox")):
        splitter = Splitter()
        seeds += splitter.feed(path.read_bytes()) + splitter.close()
    for number, raw in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(raw)


def main() -> None:
    program, target, corpus, *options = sys.argv
    if target not in TARGETS:
        sys.exit(f"no target {target}: choose from {', '.join(TARGETS)}")
    if bag.__file__.endswith(".py"):
        sys.exit("the modules did not compile, so the sanitizer would see nothing")
    seed(Path(corpus))
    atheris.Setup([program, corpus, *options], TARGETS[target])
    atheris.Fuzz()


if __name__ == "__main__":
    main()
