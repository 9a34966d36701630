"""Recognise a From that every parser reads alike. A DMARC checker may pass over any other, or check another domain.

It is one mailbox of RFC 5322, without the obsolete forms and the rare ones: `ADDRESS` or `NAME <ADDRESS>`, and perhaps
a comment. The address is ASCII. A name may also have 8-bit bytes, and dots; but Python's parser fails on a dot that
opens it or touches the `<`.
"""

import re

_LONGEST = 998  # checkers cut a long header short

_WORDS = rb'[^()<>\[\]:;@\\,"]++'
# OpenDMARC counts parentheses within quotes, and so may split at a comma in a later comment.
_QUOTED = rb'"(?:[^"\\]++|\\.|(?!))*+"(?![^(]*+\([^,]*+,)'
_IN_COMMENT = rb'[^()\\"]++|"[^()\\"]*+"'  # it pairs quotes in comments too
_COMMENT = rb"\((?:%b|\((?:%b|(?!))*+\)|(?!))*+\)" % (_IN_COMMENT, _IN_COMMENT)
_SPACE = rb"(?:\s|%b|(?!))*+" % _COMMENT
_NAME = rb"%b(?!\.)(?:%b|%b|%b|(?!))*+(?<!\.)" % (_SPACE, _WORDS, _QUOTED, _COMMENT)
_ADDRESS = rb"(?!\.)(?:\.?[\w!#$%&'*+/=^`{|}~-]++|(?!))++@[\w-]++(?:\.[\w-]++|(?!))*+"
_MAILBOX = rb"(?:(?P<name>%b)<|\s*+)(?P<address>%b)(?(name)>)%b" % (_NAME, _ADDRESS, _SPACE)
# An encoded word that holds a quote, a `<` or a lone parenthesis hides it from some parsers.
_HARMLESS_ENCODED_WORD = rb'=\?(?:(?:[^?"<()\\]|\([^?"<()\\]*+\)|(?!))*+\?){3}='
_CONTROL = rb"[\x00-\x08\x0b-\x1f\x7f]"

_VALUE = rb".*+(?:\n[ \t].*+|(?!))*+"
_UP_TO_FROM = rb"(?:(?!(?i:from):)[!-9;-~]++:%b\n|(?!))*+(?i:from):(%b)" % (_VALUE, _VALUE)


def plain_sender(head: bytes) -> str:
    """Return the address in the first From of a header block, in lower case, or "" if parsers may differ over it.

    Some parsers stop at a line that is no header, and some end a line at a CR or a NUL.
    """
    field = None if b"\r" in head or b"\0" in head else re.match(_UP_TO_FROM, head)
    if not field or len(value := field[1]) > _LONGEST or re.search(_CONTROL, value):
        return ""
    if b"=?" in value and b"=?" in re.sub(_HARMLESS_ENCODED_WORD, b" ", value):
        return ""
    mailbox = re.fullmatch(_MAILBOX, value)
    return mailbox["address"].decode().lower() if mailbox else ""
