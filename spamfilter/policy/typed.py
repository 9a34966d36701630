"""Read senders as people type and paste them: with names, as `mailto:` links, as bare domains, or several at once."""

import re
from itertools import pairwise
from urllib.parse import unquote

from spamfilter.display import in_own_script
from spamfilter.errors import SettingsError
from spamfilter.policy.patterns import parse_pattern

_LONGEST = 20_000  # characters
_INVISIBLE = "\ufeff\u200b\u200e\u200f\u202a\u202c"  # which copying adds
_PLAIN = str.maketrans("，；、＠＜＞（）。．：“”", ',;,@<>()..:""', _INVISIBLE)
_WRAPPING = "\"'[]‘’「」【】《》"
_MAILTO = re.compile(r"(?i)\[mailto:([^\[\]\s]++)\]|mailto:([^\s<>?;]++)(?:\?[^\s<>]*+)?")
# A quoted name, a comment, an address in brackets, a separator, or a word.
_PIECE = re.compile(r'"(?:\\.|[^"\\]|(?!))*+"|\([^()]*+\)|<[^<>]*+>|[,;\n]|[^\s,;<"(]++|\S')
_HEADER = re.compile(r"(?im)^ *(?:from|to|cc|reply-to|sender|smtp|[发收寄]件[人者]):")
_HOW = "write an address such as ann@example.org, or a domain such as example.org"


def parse_senders(text: str, action: str | None) -> list[str]:
    """Return the pattern of each sender in a text, for rules with that action. If one is unclear, all are refused."""
    if len(text) > _LONGEST:
        raise SettingsError(f"that is over {_LONGEST:,} characters; `spamfilter rules import` takes a longer list")
    plain = _MAILTO.sub(lambda link: f"<{unquote(link[1])}>" if link[1] else unquote(link[2]), text.translate(_PLAIN))
    senders: list[str] = []
    name: list[str] = []  # the pieces since the last address
    for piece in [*_PIECE.findall(_HEADER.sub("", plain)), "\n"]:
        if piece.startswith("<") and piece != "<":
            senders.append(address := piece[1:-1].strip())
            if strays := _strays(name, address):
                raise _unclear(strays[0])
            name = []
        elif piece in ";\n" or (piece == "," and any(map(_is_address, name))):
            senders += _bare(name)
            name = []
        elif not piece.startswith("(") or piece == "(":
            name.append(piece)
    if not senders:
        raise SettingsError(f"that names no sender; {_HOW}")
    return list(dict.fromkeys(parse_pattern(sender, action) for sender in senders))


def cautions(patterns: list[str]) -> list[str]:
    """Warn of each pattern that is sound, but was probably cut short."""
    short = [pattern for pattern in patterns if pattern[0] != "@" and "." not in pattern.rpartition("@")[2]]
    return [f"{in_own_script(each)} has no ending such as .com, so it fits only local mail" for each in short]


def _unclear(word: str) -> SettingsError:
    return SettingsError(f"{word[:80]!r} may be a name or a sender; put ; after it, or remove it")


def _is_address(piece: str) -> bool:
    return "@" in piece and not piece.startswith('"')


def _strays(name: list[str], address: str) -> list[str]:
    """List what looks like another sender in an unquoted name. A forger may have put it there."""
    domains = [word for word, after in pairwise(name) if after == "," and re.fullmatch(r"[\w.-]+\.[^\WA-Z]{2,}", word)]
    words = [*domains, *filter(_is_address, name)]
    return [word for word in words if not address.lower().endswith(word.strip("'").lower())]


def _bare(pieces: list[str]) -> list[str]:
    """Return the senders among words with no brackets. Other words may only be the name before one address."""
    for before, piece in pairwise(pieces):
        is_name = before.startswith('"') or re.fullmatch(r"[\w-]+(?:\.[\w-]+)+", before)
        if is_name and re.search(r"@|\w\.\w", before) and _is_address(piece) and piece[0] not in "@*":
            raise _unclear(before.strip('"'))  # as in `Shop.example a@b.example`
    words = [piece.strip(_WRAPPING) for piece in pieces if piece != ","]
    others = [word for word in words if "@" not in word and (" " in word or "." not in word.rstrip("."))]
    if not others:
        return [word if "@" in word or word.startswith("*") else f"@{word}" for word in words]
    if sum("@" in word for word in words) == 1 and words[-1].find("@") > 0:
        return words[-1:]
    raise SettingsError(f"{others[0][:80]!r} is no sender; {_HOW}")
