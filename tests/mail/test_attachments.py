import base64
import io
import os
import signal
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter import tokens
from spamfilter.mail.attachments import opener
from spamfilter.mail.limits import MAX_ATTACHMENTS, MAX_EXPANDED_BYTES, MAX_PAGES
from spamfilter.mail.message import Message
from spamfilter.mail.mime import Walk

CASES = Path(__file__).with_name("cases")
LINK = "https://pay.example.net/now"


def attached(*files, label="application/octet-stream", text="See the file."):
    head = f"--b\nContent-Type: {label}; name=file\nContent-Transfer-Encoding: base64\n\n".encode()
    parts = b"".join(head + base64.encodebytes(file) for file in files)
    return f"Content-Type: multipart/mixed; boundary=b\n\n--b\n\n{text}\n".encode() + parts + b"--b--\n"


def pdf(pages=1):
    drawing = "BT /F 12 Tf 20 20 Td (overdue invoice) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {pages}/Kids[{'3 0 R ' * pages}]>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Contents 4 0 R"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
        f"/Annots[<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI({LINK})>>>>]>>",
        f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream",
    ]
    numbered = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{numbered}trailer<</Root 1 0 R>>\n%%EOF".encode()


def docx(padding=0):
    runs = "<r><t>over</t></r><r><rPr><vanish/></rPr><t>filler</t></r><r><t>due invoice</t></r>"
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", f"<document><p>{runs}</p></document>" + " " * padding)
        archive.writestr("word/_rels/document.xml.rels", f'<all><one TargetMode="External" Target="{LINK}"/></all>')
    return file.getvalue()


FILES = {
    "pdf": pdf(),
    "docx": docx(),
    "svg": f'<svg><a xlink:href="{LINK}"><text>overdue invoice</text></a></svg>'.encode(),
    "html": f'<!DOCTYPE html><p hidden>filler</p><a href="{LINK}">overdue invoice</a>'.encode(),
    "calendar": f"BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nSUMMARY:over\r\n due invoice\r\nURL:{LINK}\r\n".encode(),
}
# The files of the sample mail that is in formats too intricate to write here.
SAMPLES = [Walk((CASES / name).read_bytes()).parts[-1].decoded() for name in ("tnef.eml", "smime_opaque.eml")]


@pytest.mark.parametrize("label", ["application/octet-stream", "image/png"])
@pytest.mark.parametrize("kind", FILES)
def test_words_and_links_are_found_under_any_label(kind, label):
    found = tokens(attached(FILES[kind], label=label))
    assert found["body"] == ["see", "the", "file", "overdue", "invoice"]
    assert "pay.example.net" in found["url"]


@given(st.sampled_from([*FILES.values(), *SAMPLES]), st.integers(4, 600), st.binary(max_size=4), st.booleans())
def test_a_broken_file_costs_the_mail_nothing(file, at, noise, is_cut):
    assert Message(attached(file[:at] + noise + (b"" if is_cut else file[at + 4 :]))).text.startswith("See the file.")


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        pytest.param(lambda n: [pdf(n)], MAX_PAGES, id="pages"),
        pytest.param(lambda n: [FILES["calendar"]] * n, MAX_ATTACHMENTS, id="files"),
        pytest.param(lambda n: [docx(n)], MAX_EXPANDED_BYTES, id="expansion"),
    ],
)
def test_only_files_past_a_limit_mark_the_mail(make, limit, monkeypatch):
    monkeypatch.setattr(opener, "MAX_ATTACHMENT_SECONDS", 60)
    assert not Message(attached(*make(limit // 2))).truncated
    assert Message(attached(*make(limit + 1))).truncated


@pytest.mark.parametrize(("sent", "is_read"), [(signal.SIGSTOP, False), (signal.SIGKILL, True)])
def test_a_helper_that_hangs_or_dies_is_replaced(sent, is_read):
    Message(raw := attached(FILES["pdf"]))
    os.kill(pid := opener._IDLE[-1].process.pid, sent)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
    message = Message(raw)
    assert ("overdue" in message.text, message.truncated) == (is_read, not is_read)
    assert "overdue" in Message(raw).text


def test_mail_that_is_only_an_image_gives_its_size():
    header = b"IHDR" + struct.pack(">IIBBBBB", 600, 300, 8, 2, 0, 0, 0)
    png = b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header))
    assert tokens(attached(png, text=""))["signs"] == ["only-image", "image-size:512x256"]
    assert not tokens(attached(png, text="Here is the photo of the garden that you asked me for last week."))["signs"]


def test_the_helper_starts_without_the_rest_of_the_filter():
    program = "import sys, spamfilter.mail.attachments.helper; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.split()
    assert b"spamfilter.mail.attachments.formats" in loaded
    assert b"spamfilter.features" not in loaded
