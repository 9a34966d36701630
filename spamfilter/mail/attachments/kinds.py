"""Tell what kind of file an attachment is, and name what can be found in one."""

import io
import re
from typing import Any

PDF, TNEF, SIGNED, CALENDAR, IMAGE = "pdf", "tnef", "signed", "calendar", "image"
ZIP, DOCX = "zip", "docx"  # a zip file that is named so, and one that may be a document

# What is found, its value, and a note. Only HTML and FILE have a note.
Finding = tuple[str, Any, str]
TEXT = "text"
LINK = "link"
HTML = "html"  # bytes, and their charset
FILE = "file"  # bytes, and their name
NAMES = "names"  # a list of the names of the files in an archive
MAIL = "mail"  # the bytes of a MIME part
UNREAD = "unread"  # something was not read: the error that a reader raised, or "" if it was past a limit
DONE = "done"  # the last finding in any file: the seconds that it took

SNIFFED_BYTES = 1024

_SIGNED_DATA = bytes.fromhex("06092a864886f70d010702")  # the object identifier that opens it
_IMAGES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8")
_MARKUP_TYPES = ("image/svg+xml", "application/xhtml+xml")
_MARKUP_NAME = r"(?i)\.(?:[sx]?html?|xht|svg|hta)[\s.]*+$"
_MARKUP = (
    rb"(?is)(?:<\?xml[^>]*+>\s*+|<!--.*?-->\s*+|(?!))*+"
    rb"<(?:!doctype\s++)?(?:html|head|body|script|svg|meta|div|p|form)[\s>]"
)


def kind_of(head: bytes, name: str, content_type: str) -> str:
    """Judge by the first bytes, since senders label files as they like. Return "" for a kind that is not read."""
    if head.startswith(_IMAGES) or (head.startswith(b"RIFF") and head[8:12] == b"WEBP"):
        return IMAGE
    if head.startswith(b"PK\3\4"):
        return ZIP if name.lower().endswith(".zip") else DOCX
    if head.startswith(b"\x78\x9f\x3e\x22"):
        return TNEF
    if head.startswith(b"\x30") and _SIGNED_DATA in head[:20]:
        return "" if content_type.endswith("-signature") else SIGNED
    text = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if text[:15].upper() == b"BEGIN:VCALENDAR":
        return CALENDAR
    if text.startswith(b"%PDF-"):
        return PDF
    if content_type in _MARKUP_TYPES or re.search(_MARKUP_NAME, name[-100:]) or re.match(_MARKUP, text):
        return HTML
    return PDF if b"%PDF-" in head and not content_type.startswith("text/") else ""


def image_size(head: bytes) -> tuple[int, int]:
    """Return the width and height that an image states, or 0 if it is broken."""
    import imagesize

    try:
        width, height = imagesize.get(io.BytesIO(head))
    except Exception:  # it raises all kinds on broken files
        return 0, 0
    return max(0, int(width)), max(0, int(height))
