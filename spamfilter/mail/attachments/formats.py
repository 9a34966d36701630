"""Read each kind of attachment with a library. This runs in the helper process, where a reader may fail as it likes."""

import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from spamfilter.mail.attachments import kinds, tnef
from spamfilter.mail.attachments.kinds import HTML, LINK, MAIL, NAMES, TEXT, UNREAD, Finding
from spamfilter.mail.decoding import decode_text
from spamfilter.mail.limits import MAX_EXPANDED_BYTES, MAX_LINK

_CALENDAR_TEXTS = ("SUMMARY", "DESCRIPTION", "LOCATION", "COMMENT")
_CALENDAR_LINKS = ("URL", "ATTACH", "CONFERENCE")
_WORD_TEXTS = ("document", "header", "footer", "footnotes", "endnotes")
_DOCUMENT_MARKS = {"[Content_Types].xml", "mimetype", "word/document.xml"}  # what is in a document is no attached file
_MOST_NAMES, _LONGEST_NAME = 1000, 255
_IS_UTF8 = 1 << 11


def _pdf(data: bytes, _: str) -> Iterator[Finding]:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        # Banks send locked files, which show nothing unasked. And one with other bytes first may be no PDF at all.
        is_locked = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        if is_locked or not data.startswith(b"%PDF-"):
            return
        raise
    with document:
        for page in document:
            # PDFium marks where it has joined a word that a hyphen broke.
            yield TEXT, page.get_textpage().get_text_range().replace("\ufffe", "").replace("\x02", ""), ""
            yield from _pdf_links(document, page)
            page.close()


def _pdf_links(document: Any, page: Any) -> Iterator[Finding]:
    import ctypes

    from pypdfium2 import raw

    at, link = ctypes.c_int(0), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, ctypes.byref(at), ctypes.byref(link)):
        target = ctypes.create_string_buffer(MAX_LINK)
        raw.FPDFAction_GetURIPath(document, raw.FPDFLink_GetAction(link), target, len(target))
        if target.value:
            yield LINK, target.value.decode(errors="replace"), ""


def _zip(data: bytes, charset: str, may_be_document: bool = False) -> Iterator[Finding]:
    """Yield the names in an archive's directory, which takes no unpacking, and then the text if it is a Word file."""
    import zipfile

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        if b"word/document" in data:
            raise
        return  # such as one piece of a split archive, which shows nothing
    with archive:
        if not may_be_document or _DOCUMENT_MARKS.isdisjoint(archive.namelist()):
            files = (member for member in archive.infolist() if not member.filename.endswith("/"))
            yield NAMES, [_base_name(member, charset) for member in islice(files, _MOST_NAMES)], ""
        yield from _word(archive)


def _base_name(member: Any, charset: str) -> str:
    name: str = member.orig_filename[-_LONGEST_NAME:]
    if not member.flag_bits & _IS_UTF8:  # zipfile has taken it for code page 437
        name = decode_text(name.encode("cp437"), "", charset)
    return re.split(r"[/\\]", name)[-1]


def _word(archive: Any) -> Iterator[Finding]:
    from xml.etree import ElementTree

    room = MAX_EXPANDED_BYTES
    for member in archive.infolist():
        folder, _, name = member.filename.rpartition("/")
        is_page = folder == "word" and name.endswith((".htm", ".html"))
        if not is_page and not (folder in ("word", "word/_rels") and name.startswith(_WORD_TEXTS)):
            continue
        if (room := room - member.file_size) < 0:  # zipfile reads no more than the stated size
            yield UNREAD, "", ""
            return
        if is_page:
            yield HTML, archive.read(member), ""
        elif folder == "word":
            yield TEXT, "".join(_word_text(ElementTree.fromstring(archive.read(member)))), ""
        else:
            for relation in ElementTree.fromstring(archive.read(member)):
                if relation.get("TargetMode") == "External":
                    yield LINK, relation.get("Target", ""), ""


def _word_text(root: Any) -> Iterator[str]:
    for element in root.iter():
        name = element.tag.rpartition("}")[2]
        if name == "r" and _is_hidden(element):
            element.clear()
        elif name == "t":
            yield element.text or ""
        elif name in ("p", "br", "cr", "tab"):
            yield "\n\n"
        elif name == "instrText" and "://" in (element.text or ""):  # the other way to write a link
            yield f" {element.text.replace('HYPERLINK', '')} "


def _is_hidden(run: Any) -> bool:
    mark = run.find("{*}rPr/{*}vanish")
    return mark is not None and not {"0", "false", "off"} & set(mark.attrib.values())


def _signed(data: bytes, _: str) -> Iterator[Finding]:
    from asn1crypto.cms import ContentInfo

    if content := ContentInfo.load(data)["content"]["encap_content_info"]["content"].native:
        yield MAIL, bytes(content), ""


def _calendar(data: bytes, charset: str) -> Iterator[Finding]:
    from icalendar.parser import Contentlines

    # A fold may fall inside a character, so lines are joined before they are decoded.
    for line in Contentlines.from_ical(data.decode("latin-1")):  # type: ignore[no-untyped-call, unused-ignore]
        if line.upper().startswith((*_CALENDAR_TEXTS, *_CALENDAR_LINKS, "X-ALT-DESC")):
            text = decode_text(line.encode("latin-1"), charset, charset)
            try:
                name, _, value = type(line)(text).parts()
            except ValueError:  # sloppy parameters are common
                name, value = re.split("[;:]", text)[0], text.partition(":")[2]
            if name.upper() in _CALENDAR_LINKS:
                yield LINK, value if "://" in value[:10] else "", ""
            elif name.upper() == "X-ALT-DESC":
                yield HTML, value.replace("\\n", "\n").encode(errors="replace"), "utf-8"
            else:
                yield TEXT, value.replace("\\n", "\n").replace("\\N", "\n"), ""


# Each takes the file, and the charset of any text in it that does not state its own.
READERS: dict[str, Callable[[bytes, str], Iterator[Finding]]] = {
    kinds.PDF: _pdf,
    kinds.ZIP: _zip,
    kinds.DOCX: partial(_zip, may_be_document=True),
    kinds.TNEF: tnef.read,
    kinds.SIGNED: _signed,
    kinds.CALENDAR: _calendar,
}
LIBRARIES = {
    kinds.PDF: ["pypdfium2"],
    **{kind: ["zipfile", "xml.etree.ElementTree"] for kind in (kinds.ZIP, kinds.DOCX)},
    kinds.TNEF: ["compressed_rtf", "striprtf.striprtf"],
    kinds.SIGNED: ["asn1crypto.cms"],
    kinds.CALENDAR: ["icalendar.parser"],
}
