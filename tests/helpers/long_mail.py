"""Messages that pass every bound of the reader. Their bytes are pinned with their features, so never change one."""

from itertools import product

HEAD = "From: Ann <ann@mail.example.org>\nSubject: a note\n"


def words(count, stem="w"):
    """Return distinct words of letters alone."""
    spellings = product("abcdefghijklmnopqrstuvwxyz", repeat=4)
    return " ".join(stem + "".join(next(spellings)) for _ in range(count))


def prose():
    signs = "".join(f"{'!' * run} " for run in range(1, 7))
    long_words = " ".join(letter * length for letter, length in zip("abcde", range(38, 43), strict=True))
    opening = f"{signs} {long_words} FREE 1899 1999 2026 2126 it's B2B 发*票 代开正规发票 "
    urls = " ".join(f"https://{name}.example.com.cn/{words(50, name).replace(' ', '/')}" for name in "uv")
    return f"{HEAD}\n{opening}{words(600)} LATE ??? 优惠中奖 {urls} {'again ' * 300}"


def headers():
    names = "163.com a1234.example.org 10.20.30.40 1.2.3 ab12 ab123 september septembers Tue " + "x" * 45
    folded = "\n ".join(words(100, stem) for stem in "abcdefghij")
    return (
        f"Subject: [SPAM 9.1] Re: A1-b2 C3! d4? E5, f6; G7: {words(400, 's')}\nReceived: from {names}\n"
        f"Message-ID: <{'Ab1-' * 15}@example.org>\nX-One-Line: {words(400)}\nX-Folded: {folded}\n"
        f"X-{'n' * 190}: kept\nX-{'n' * 210}: too long a name\n\nbody"
    )


def markup():
    tags = "".join(f'<p class="{word}">{word}</p>' for word in words(300).split())
    link = f'<a href="https://example.net/{words(50, "l").replace(" ", "/")}">here</a>'
    hidden = "".join(f'<div style="display:none">{"<b>" * n}deep{"</b>" * n}</div>after{n} ' for n in (190, 210))
    return f"{HEAD}Content-Type: text/html\n\n{tags}{link}{hidden} &#{'0' * 90}65; &#{'0' * 110}66;"


def hidden_depths():
    inner = (f'{"<b>" * depth}<i style="font-size:12px">shown{depth}</i>' for depth in range(190, 210))
    return f"{HEAD}Content-Type: text/html\n\n" + "".join(f'<div style="font-size:0">{each}</div>' for each in inner)


def multipart(parts):
    return f'{HEAD}Content-Type: multipart/mixed; boundary="b"\n\n' + "".join(f"--b\n{part}\n" for part in parts)


def nested():
    levels = (f'Content-Type: multipart/mixed; boundary="b{n}x"\n\n--b{n}x\n\nlevel{n}\n--b{n}x\n' for n in range(45))
    return HEAD + "".join(levels)


MESSAGES = {
    "prose": prose,
    "headers": headers,
    "markup": markup,
    "hidden depth": hidden_depths,
    "unfolded parameter": lambda: f'{HEAD}Content-Type: text/plain;\nname="{words(800)}.txt"\n\nbody',
    "features": lambda: f"{HEAD}\n{words(51_000)}",
    "text bytes": lambda: f"{HEAD}\n{'filler ' * 299_000}{words(2000)}",
    "header bytes": lambda: HEAD + "".join(f"X-{word}: {'.' * 900}\n" for word in words(1200).split()) + "\nbody",
    "parts": lambda: multipart(f"\n{word}" for word in words(2100).split()),
    "file name": lambda: multipart([f'Content-Type: application/pdf; name="{words(400)}.PDF"\n\n']),
    "depth": nested,
    "message bytes": lambda: multipart([f"Content-Type: image/png\n\n{'A' * (64 << 20)}", "\nunread"]),
}
