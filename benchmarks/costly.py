"""The time and memory that `spamfilter filter` takes on mail that was made to be costly.

\b
    python -m benchmarks.costly

Each kind of mail is a pattern, which is grown to several sizes. The fuzzer starts from the same patterns.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import click

from benchmarks.common import Benchmark, heading, sections_argument, table

# In a pattern, what stands between two REPEAT marks is repeated. Each time, NUMBER and LETTER are new ones.
REPEAT, NUMBER, LETTER = "\1", "\2", "\3"
SIZES = 60_000, 600_000, 6_000_000, 60_000_000

_HTML = "Content-Type: text/html; charset=utf-8\n\n"
_MIXED = "Content-Type: multipart/mixed; boundary=b\n\n"
_ALTERNATIVES = "Content-Type: multipart/alternative; boundary="
_BASE64 = "Content-Transfer-Encoding: base64\n\n"
_WIDE = "\U0001f600"  # one such character makes Python hold a whole text in four bytes a character
_NESTED = "".join(f"{_ALTERNATIVES}b{n}x\n\n--b{n}x\n\nsome other words\n--b{n}x\n" for n in range(38))
_HOST = "xn--fiq228c." * 19 + "h\2.cn"
_STYLED = _HTML + "<style>p{color:red}</style>"
PATTERNS = {
    "stray returns": "\n\1x\r\r\n\1",
    "escaped lines": "\n\1>From \n\1",
    "lines like separators": "\n\1From a\n\1",
    "headers": "\1To: a\2\n\1\nx",
    "encoded words": "Subject: \1=?c\2?b?5L2g?= \1\n\nx",
    "senders": "\1From: a@é\2.example, b@é.example\n\1\nx",
    "disguised senders": "\1From: p\u0430y\3\3 f\u0336r\u0336\n\1\nx",
    "results": "\1Authentication-Results: mx.example; " + "dmarc=pass (a);" * 400 + "\n\1From: a@b.example\n\nx",
    "hops": f"\1Received: from {_HOST}\n\1\nx",
    "a wide subject": "Subject: \1\3\ufdfa\1\n\nx",
    "parts": _MIXED + "\1--b\n\nx\n\1",
    "near delimiters": _MIXED + "\1--bb\n\1",
    "file names": _MIXED + '\1--b\nContent-Type: text/plain; name="' + "=?c\2?b?5L2g?=" * 250 + '"\n\nx\n\1',
    "nested parts": _NESTED + _HTML + "\1-\n\1",
    "nested mail": "Content-Type: message/rfc822\nContent-Transfer-Encoding: quoted-printable\n\n" * 38 + "\1x\n\1",
    "padded base64": _BASE64 + "\1AA=\1",
    "blank lines in base64": _BASE64 + "AAAA\1\n\1AAAA",
    "a large file": "Content-Type: application/pdf\n" + _BASE64 + "JVBERi0x\n\1" + "AAAA" * 19 + "\r\n\1",
    "bad bytes": f"Content-Type: text/plain; charset=utf-8\n\n{_WIDE}\1\udcff\1",
    "bad Chinese": "Content-Type: text/plain; charset=gbk\n\n\1\udcff\1",
    "UTF-7": "Content-Type: text/plain; charset=utf-7\n\n+\1AGEAYQBh\1",
    "soft breaks": "Content-Type: text/plain; format=flowed; delsp=yes\n\n\1ab \n\1",
    "armour": "\n\1-----BEGIN PGP A-----  \1",
    "ligatures": "\n\1\ufdfa\1",
    "every letter": "\n\1\3\1",
    "disguised words": "\n\1p\u0430y\3 a\u0336\3\u0336 \1",
    "a long text and a photo": f"{_MIXED}--b\n\n{'发票' * 1_000_000}\n--b\nContent-Type: image/png\n\n\1AAAA\n\1",
    "marks": "\na\1\u0301\u0316\1",
    "written links": f"\n\1http://{_HOST}/ \1",
    "wrapped links": "\n\1http://urldefense.com/" + "/__http:" * 240 + " \1",
    "carried links": "\n\1http://a.example/?" + "aHR0c=%68http://\2.a" * 80 + " \1",
    "a bounce": "Return-Path: <>\n\n\1> Message-ID: <\2\n\1",
    "links": _HTML + f"\1<a href=//{_HOST}/\3\ufdfa>a{_HOST}</a>\1",
    "small links": _HTML + "\1<img src=//\2>\1",
    "wide text": _HTML + _WIDE + "\1a<b>\1",
    "one wide run": _HTML + _WIDE + "&amp;\1a \1",
    "entities": _HTML + "\1&a\2\1",
    "ampersands": _HTML + "\1&\1",
    "comments": _HTML + "\1ab<!-->\1",
    "attributes": _HTML + "<body \1a\2 \1>x",
    "deep elements": _HTML + "\1<span>\1\1<p>x</h1></li>\1",
    "mended formatting": _HTML + "<b>" + "<div>" * 400 + "\1<b>" + "<div>" * 50 + "</b>\1",
    "styled elements": _STYLED + "\1<p id=\2 class=a>x\1",
    "a long class, reopened": _STYLED + '<p><b class="\1a \1">x\1<p>x\1',
    "many classes, reopened": _STYLED + '<p><b class="\1a\2 \1">x\1<p>x\1',
    "a long style, reopened": _HTML + '<p><b style="\1&amp;\1">x\1<p>x\1',
    "a long link colour": _HTML + '<body link="\1&amp;\1">\1<a href=x>x</a>\1',
    "long values": _HTML + '\1<p style="background:\2 ' + "red " * 450 + '">x\1',
    "short values": _HTML + "\1<p style=top:\2px>x\1",
    "attribute selectors": _HTML + "<style>\1" + "[a]" * 300 + "[b\2]{color:red}\1</style><p a>x",
    "selectors against elements": _HTML + "<style>\1i i i i b\2,i i>p{color:red}\1</style>\1<i><p>x\1",
    "tests of a long value": _HTML + "<style>\1[a~=b\2]{color:red}\1</style><p a='\1ab \1'>x",
    "media queries": _HTML + "<style>\1@media " + "a," * 200 + "\2{}\1</style>x",
    "nested groups": _HTML + "<style>" + "@layer{" * 10 + _WIDE + "{\1a\1</style>x",
    "semicolons": _HTML + "<style>\1@;\1</style>x",
}


def grown(pattern: bytes, size: int) -> bytes:
    """Return the mail that a pattern stands for, with about that many bytes of repeats."""
    sections = pattern.split(REPEAT.encode())
    for at in range(1, len(sections), 2):
        times = size // (len(sections) // 2) // max(len(_filled(sections[at], 99_999)), 1)
        if _filled(sections[at], 0) == sections[at]:
            sections[at] *= times
        else:
            sections[at] = b"".join(_filled(sections[at], number) for number in range(times))
    return b"From: sender@example.com\n" + b"".join(sections)


def encoded(pattern: str) -> bytes:
    return pattern.encode("utf-8", "surrogateescape")


def _filled(unit: bytes, number: int) -> bytes:
    letter = chr(0x10000 + number % 0x20000)
    return unit.replace(NUMBER.encode(), b"%d" % number).replace(LETTER.encode(), letter.encode())


def _cost(pattern: str, size: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        (mail := Path(folder, "mail")).write_bytes(grown(encoded(pattern), size))
        command = ["time", "-f", "%e %M", sys.executable, "-m", "spamfilter", "filter", "--db", f"{folder}/store.db"]
        with mail.open("rb") as source:
            done = subprocess.run(command, stdin=source, capture_output=True, check=True)
    seconds, kibibytes = done.stderr.split()[-2:]
    return f"{float(seconds):.1f} s, {int(kibibytes) / 1024:.0f} MiB{'*' * (b'X-Spam-Truncated' in done.stdout)}"


@click.command(cls=Benchmark, help=__doc__)
@sections_argument(PATTERNS)
@click.option("--size", "sizes", type=int, multiple=True, default=SIZES, help="In bytes. It may be repeated.")
def main(sections: tuple[str, ...], sizes: tuple[int, ...]) -> None:
    heading("Costly mail", "The time of the whole command, and the memory of its largest process. * is truncated.")
    rows = ([kind, *(_cost(PATTERNS[kind], size) for size in sizes)] for kind in sections)
    table(["Mail", *(f"{size:,} bytes" for size in sizes)], rows)


if __name__ == "__main__":
    main()
