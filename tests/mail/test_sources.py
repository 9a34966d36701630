import bz2
import gzip
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter import SourceError, read_mail
from spamfilter.mail import mbox, sources
from spamfilter.mail.identity import identity
from spamfilter.mail.index import read_index
from tests.helpers.support import mail, mails, write_mbox

MESSAGES = mails("ham", 12)


def names(messages):
    return [identity(raw) for raw in messages]


def split(data, size):
    splitter = mbox.Splitter()
    return [raw for at in range(0, len(data), size) for raw in splitter.feed(data[at : at + size])] + splitter.close()


@pytest.mark.parametrize(
    "separator",
    [
        b"From a@example.org Tue Mar  4 09:00:00 2025\n",
        b"From a at example.org  Tue Mar  4 09:00:00 2025\n",
        b"From a@example.org Tue, 04 Mar 2025 09:00:00 +0000\n",
        b"From a@example.org 2025-03-04 09:00\n",
        b"From \r\n",
        b"From - \n",
    ],
)
@given(size=st.sampled_from([1, 2, 7, 100, 1025, 1 << 20]))
def test_an_mbox_splits_the_same_however_it_arrives(separator, size):
    messages = [raw + b"\nFrom 10:30 we walk.\nNote: bring boots\n" for raw in MESSAGES[:4]]
    data = b"".join(separator + raw + b"\n" for raw in messages)
    assert names(split(data, size)) == names(messages)


def test_a_message_comes_out_at_the_next_separator():
    separator = b"From a@example.org Tue Mar  4 09:00:00 2025\n"
    assert names(mbox.Splitter().feed(separator + MESSAGES[0] + b"\n" + separator)) == names(MESSAGES[:1])


def test_a_message_past_the_limit_is_cut_and_the_next_is_whole(monkeypatch, tmp_path):
    monkeypatch.setattr(mbox, "MAX_MESSAGE_BYTES", 5000)
    data = write_mbox(tmp_path / "box", [MESSAGES[0] + b"filler\n" * 9000, MESSAGES[1]]).read_bytes()
    large, after = split(data, 500)
    assert 5000 < len(large) < 8000
    assert identity(after) == identity(MESSAGES[1])


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".BZ2", bz2), (".xz", lzma)])
def test_compressed_files(suffix, module, tmp_path):
    packed = module.compress(write_mbox(tmp_path / "box", MESSAGES).read_bytes())
    (path := tmp_path / f"box{suffix}").write_bytes(packed)
    assert names(read_mail(path)) == names(MESSAGES)
    path.write_bytes(packed[:-20])
    with pytest.raises(SourceError, match=path.name):
        list(read_mail(path))


def test_a_maildir_is_read_without_its_subfolders(tmp_path):
    for number, folder in enumerate(["cur", "new", "tmp", ".Junk/cur", "Junk/cur"]):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "1").write_bytes(MESSAGES[number])
    assert names(read_mail(tmp_path)) == names(MESSAGES[:2])


def test_a_folder_is_read_in_natural_order_past_what_is_not_mail(tmp_path):
    (folder := tmp_path / "mh").mkdir()
    for number, raw in enumerate(MESSAGES):
        (folder / str(number)).write_bytes(raw)
    (folder / "5.png").write_bytes(b"\x89PNG")
    with pytest.warns(UserWarning, match=r"5\.png"):
        assert list(read_mail(folder)) == MESSAGES


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (mail("ham", 1).decode().encode("utf-16"), "UTF-16"),
        (gzip.compress(b"x", mtime=0), "compressed"),
        (b"!BDN", "Outlook"),
        (b"\xcf\xad\x12\xfe", "Outlook Express"),
        (b"2 M1e C6b330000\n\x01\x02N          00000000000000DF\nFrom: a@example.org\n", "dbox"),
        (b"BABYL OPTIONS: -*- rmail -*-\nVersion: 5\n", "Babyl"),
        (b"*mbx*\r\n5f0000000000002\r\n", "mbx"),
        (b" 4-Mar-2025 09:00:00 +0000,20;000000000001\nFrom: a@example.org\n", "Tenex"),
        (bytes(12) + (0x53162).to_bytes(4, "little") + bytes(99), "wordlist"),
        (b"$100 3 0 20250304\n.MSG_COUNT 9 7 20250304\nagenda 0 2 20250304\n", "wordlist"),
        (b"From a\rTo: b\r\rtext", "CR alone"),
    ],
)
def test_other_files_are_refused_with_the_cause(content, cause, tmp_path):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(SourceError, match=cause):
        list(read_mail(tmp_path / "file"))


@pytest.mark.parametrize("size", [1, 3, 7, 1 << 20])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_an_mmdf_mailbox_splits_the_same_however_it_arrives(size, newline, monkeypatch, tmp_path):
    monkeypatch.setattr(sources, "_CHUNK_BYTES", size)
    messages = [raw + b"\nFrom a@example.org Tue Mar  4 09:00:00 2025\nTo: b\n" for raw in MESSAGES[:3]]
    data = b"".join(b"\1\1\1\1\n%s\1\1\1\1\n" % raw for raw in messages).replace(b"\n", newline)
    for saved in (data, data.rstrip(), data.rstrip(b"\1\r\n")):
        (tmp_path / "box").write_bytes(saved)
        assert names(read_mail(tmp_path / "box")) == names(messages)
    with pytest.raises(SourceError, match="MMDF"):
        sources.read_single(str(tmp_path / "box"))


def test_a_missing_path_and_an_empty_folder_are_named(tmp_path):
    (tmp_path / "empty").mkdir()
    for name in ("missing", "empty"):
        with pytest.raises(SourceError, match=name):
            list(read_mail(tmp_path / name))


def test_an_index_as_people_save_it(tmp_path):
    (tmp_path / "a b").write_bytes(MESSAGES[0])
    (index := tmp_path / "index").write_bytes(b"\xef\xbb\xbfHAM a b\r\n\r\n  spam\t./a b \r\n")
    assert [entry.is_spam for entry in read_index(str(index))] == [False, True]
    for line, cause in (("junk a b", "line 1: expected"), ("ham gone", "line 1: no such file"), ("", "no messages")):
        index.write_text(line)
        with pytest.raises(SourceError, match=cause):
            read_index(str(index))


@given(st.lists(st.sampled_from([b"F", b"From ", b"rom", b" ", b"\n", b">", b"x"])).map(b"".join), st.integers(0, 5))
def test_skipping_ahead_passes_no_from_line(data, start):
    assert mbox.find_from(data, ord("\n"), start) == data.find(b"\nFrom ", start)
