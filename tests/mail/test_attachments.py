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
from spamfilter.mail.budget import Budget
from spamfilter.mail.limits import MAX_EXPANDED_BYTES, MAX_PARTS
from spamfilter.mail.message import Message
from spamfilter.mail.mime import Walk
from tests.helpers.attachments import LINK, attached, docx, pdf, signed

CASES = Path(__file__).with_name("cases")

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


@pytest.mark.with_faults
@given(st.sampled_from([*FILES.values(), *SAMPLES]), st.integers(4, 600), st.binary(max_size=4), st.booleans())
def test_a_broken_file_costs_the_mail_nothing(file, at, noise, is_cut):
    assert Message(attached(file[:at] + noise + (b"" if is_cut else file[at + 4 :]))).text.startswith("See the file.")


def zipped(*names):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "<html>unread")
    return file.getvalue()


def extensions(raw):
    return [token.removeprefix("extension:") for token in tokens(raw)["parts"] if token.startswith("extension:")]


def test_a_zip_file_gives_its_names_and_is_not_unpacked():
    file = zipped("folder/", "folder/Offer.HTML", "a\\发票.exe").replace(b"unread", b"broken")
    found = tokens(attached(file))
    assert {"extension:html", "file:offer", "extension:exe", "file:发票"} <= set(found["parts"])
    assert (found["body"], found["signs"], "file:folder" in found["parts"]) == (["see", "the", "file"], [], False)


def test_names_that_declare_no_charset_take_the_default():
    file = zipped("abcd.exe").replace(b"abcd", "发票".encode("gbk"))
    assert "file:发票" in tokens(attached(file), default_charset="gb18030")["parts"]


def test_the_members_of_a_document_are_no_files_unless_it_is_named_as_an_archive():
    assert extensions(attached(docx())) == extensions(attached(b"x"))
    label = 'application/zip; name="a.ZIP"'
    assert "js" in extensions(attached(zipped("mimetype", "run.js"), label=label))


def read_patiently(raw):
    return Message(raw, budget=Budget(seconds=60))


def test_only_a_file_that_unpacks_past_the_limit_marks_the_mail():
    assert not read_patiently(attached(docx(MAX_EXPANDED_BYTES // 2))).budget.is_truncated()
    assert read_patiently(attached(docx(MAX_EXPANDED_BYTES + 1))).budget.is_truncated()


def test_many_small_files_are_all_read():
    message = read_patiently(attached(*[FILES["calendar"]] * 300))
    assert (message.text.count("overdue"), message.budget.is_truncated()) == (300, False)


def test_a_file_that_runs_out_of_time_gives_its_first_pages():
    Message(attached(FILES["pdf"]))
    message = Message(attached(pdf(pages=100_000)), budget=Budget(seconds=2))
    assert message.budget.is_truncated()
    assert 0 < message.text.count("overdue") < 100_000


def test_the_limit_on_parts_holds_for_all_signed_mail_together():
    envelope = signed(b"Content-Type: multipart/mixed; boundary=s\n\n" + b"--s\n\nword\n" * (MAX_PARTS * 2 // 5))
    assert not read_patiently(attached(envelope, envelope)).budget.is_truncated()
    message = read_patiently(attached(*[envelope] * 5))
    assert message.budget.is_truncated()
    assert message.text.count("word") < MAX_PARTS


def test_huge_links_in_a_small_file_are_cut():
    message = read_patiently(attached(*[docx(links=[LINK + "a" * 5_000_000])] * 3))
    assert [len(target) for target, _ in message.content.links] == [4096] * 3


ENCRYPTED = "/ID[<00><00>]/Encrypt<</Filter/{}/V 1/R 2/P -4/O<{zeros}>/U<{zeros}>>>"


@pytest.mark.parametrize(
    "file",
    [
        pytest.param(pdf(trailer=ENCRYPTED.format("Standard", zeros="0" * 64)), id="behind a password"),
        pytest.param(pdf(trailer=ENCRYPTED.format("Adobe.PubSec", zeros="0" * 64)), id="behind a certificate"),
        pytest.param(b"PK\3\4" + bytes(100), id="a part of some zip file"),
        pytest.param(b"\x1f\x8b\x08\0" + pdf()[:20], id="a PDF in a gzip file"),
    ],
)
def test_a_file_with_nothing_to_show_is_no_fault(file):
    message = Message(attached(file))
    assert (message.text.strip(), message.budget.is_truncated()) == ("See the file.", False)


def test_a_sloppy_line_in_a_calendar_is_read():
    message = Message(attached(b"BEGIN:VCALENDAR\r\nDESCRIPTION;QUOTED-PRINTABLE:bring boots\r\n"))
    assert ("bring boots" in message.text, message.budget.is_truncated()) == (True, False)


@pytest.mark.slow
def test_large_signed_mail_is_read_whole():
    message = read_patiently(attached(signed(attached(b"\x89PNG" + bytes(25_000_000), text="our holiday"))))
    assert ("our holiday" in message.text, message.budget.is_truncated()) == (True, False)


@pytest.mark.with_faults
@pytest.mark.parametrize(("sent", "is_read"), [(signal.SIGSTOP, False), (signal.SIGKILL, True)])
def test_a_helper_that_hangs_or_dies_is_replaced(sent, is_read, monkeypatch):
    monkeypatch.setattr(opener, "HUNG_SECONDS", 3)
    Message(raw := attached(FILES["pdf"]))
    os.kill(pid := opener.IDLE[-1].process.pid, sent)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
    message = Message(raw)
    assert ("overdue" in message.text, message.budget.is_truncated()) == (is_read, not is_read)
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
