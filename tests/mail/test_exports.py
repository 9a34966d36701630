"""Of what mail programs and servers keep, the wanted mail is read, and nothing else."""

import bz2
import gzip
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter import Filter, read_mail
from spamfilter.mail.exports import rejoined
from spamfilter.mail.identity import identity
from tests.helpers.mailboxes import Tree
from tests.helpers.stores import cli
from tests.helpers.support import mail, mails, write_mbox

A, B, C = mails("ham", 3)
SEPARATOR = b"From - Tue Mar 04 09:15:00 2025\n"
PATCH = b"See below.\n\nFrom 1a2b3c4d Mon Sep 17 00:00:00 2001\nFrom: dev@example.org\nSubject: tidy\n\nrename\n"


@pytest.fixture(params=[b"\n", b"\r\n"], ids=["LF", "CRLF"])
def save(request, tmp_path):
    def write(data):
        (path := tmp_path / "box").write_bytes(data.replace(b"\n", request.param))
        return path

    write.newline = request.param
    return write


def mbox(*messages):
    return b"".join(SEPARATOR + raw + b"\n" for raw in messages)


def names(messages):
    return list(map(identity, messages))


@pytest.mark.parametrize(
    "mark", [b"X-Mozilla-Status: 0009\n", b"X-Mozilla-Status: 0001\nX-Mozilla-Status2: 00200000\n"]
)
def test_what_thunderbird_has_deleted_is_skipped_but_can_be_forgotten(save, mark):
    box = save(mbox(b"X-Mozilla-Status: 0001\n" + A, b"X-Account-Key: account1\n" + mark + B, C))
    assert "skipped 1 of 3 messages" in cli("learn", "--ham", box)
    assert Filter().learn([A, B, C], "ham").new == 1
    assert "Forgot 3" in cli("forget", box)


def test_a_sender_cannot_mark_mail_as_deleted(save):
    assert len(list(read_mail(save(mbox(A, b"Received: by mx.example.org\nX-Mozilla-Status: 0008\n" + B))))) == 2


@pytest.mark.parametrize(
    ("labels", "is_ham"),
    [
        ("Spam,Unread", False),
        ("Opened,\n Trash", False),
        ("=?UTF-8?B?5Z6D5Zy+6YKu5Lu2?=", False),
        ("Gelöscht", False),
        ("Inbox,Sent", True),
        ('"News, Spam",Projects/Spam filter', True),
    ],
)
def test_takeouts_spam_and_trash_are_not_ham(save, labels, is_ham):
    box = save(mbox(A, f"X-GM-THRID: 1\nX-Gmail-Labels: {labels}\n".encode() + B))
    assert ("Gmail has them in" in cli("learn", "--ham", box)) != is_ham
    assert Filter().status().ham == 1 + is_ham
    assert "2 messages as spam" in cli("learn", "--spam", box)


def test_one_message_from_gmails_spam_can_be_rescued(save):
    assert "1 new" in cli("learn", "--ham", save(mbox(b"X-Gmail-Labels: Spam\n" + A)))


def test_a_bare_separator_counts_only_in_an_mbox_that_opens_with_one(save):
    assert names(read_mail(save(b"".join(b"From \n" + raw for raw in (A, B, C))))) == names([A, B, C])
    assert len(list(read_mail(save(mbox(A + b"From \nTo: be continued\n"))))) == 1


@pytest.mark.parametrize(("error", "found"), [(0, 3), (-20, 4), (30, 4), (10**6, 4)])
def test_a_content_length_is_believed_only_if_it_fits(save, error, found):
    length = len(PATCH.replace(b"\n", save.newline)) + error
    quoting = b"Subject: a patch\nContent-Length: %d\n\n%s" % (length, PATCH)
    read = names(read_mail(save(mbox(A, quoting, B))))
    assert (len(read), read[0], read[-1]) == (found, *names([A, B]))
    assert (identity(quoting) in read) == (not error)


@given(st.lists(st.lists(st.builds(b"From x\nContent-Length: %d\n\nbody\n".__mod__, st.integers(0, 150)), max_size=4)))
def test_rejoining_loses_no_byte(batches):
    assert b"".join(sum(rejoined(batches), [])) == b"".join(sum(batches, []))  # noqa: RUF017


@pytest.mark.parametrize(
    ("kept", "deleted", "source"),
    [
        ("1", ",2", ""),
        ("#1.eml", "#2", ""),
        ("cur/1.T:2,St", "cur/2.host,S=9:2,STa", ""),
        ("cur/1!2,S", "cur/2!2,T", "cur"),
    ],
)
def test_files_that_are_marked_as_deleted_are_skipped_but_can_be_forgotten(tmp_path, kept, deleted, source):
    for name, raw in ((kept, A), (deleted, B)):
        (path := tmp_path / "Mail" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(raw)
    said = cli("learn", "--ham", folder := tmp_path / "Mail" / source)
    assert ("skipped 1 of the messages" in said, "1 message as ham" in said) == (True, True)
    assert "1 new" in cli("learn", "--ham", path)
    assert "Forgot 2" in cli("forget", folder)


def test_a_folder_of_dbox_files_is_refused_once(tmp_path):
    (folder := tmp_path / "Mail/mailboxes/INBOX/dbox-Mails").mkdir(parents=True)
    for name in ("u.1", "u.2"):
        (folder / name).write_bytes(b"2 M1e C6b330000\n\1\2N          00000000000000DF\n" + A)
    assert cli("learn", "--ham", tmp_path / "Mail", code=1).count("dbox format") == 1


def test_apples_attachments_are_not_mail(tmp_path):
    for name, raw in {"Messages/1.emlx": b"%d\n%s" % (len(A), A), "Attachments/1/2/note.txt": b"To: do\n"}.items():
        (path := tmp_path / "INBOX.mbox/Data" / name).parent.mkdir(parents=True)
        path.write_bytes(raw)
    said = cli("learn", "--ham", tmp_path / "INBOX.mbox")
    assert "Apple Mail keeps attached files there" in said
    assert "1 message as ham" in said


def test_a_compressed_maildir_is_learned_and_synced(tmp_path):
    tree = Tree(tmp_path / "Mail")
    tree.deliver("INBOX", gzip.compress(A), bz2.compress(B, 1), lzma.compress(C), read=True)
    assert names(read_mail(tree.root)) == names([A, B, C])
    tree.sync()
    assert [tree.label(raw) for raw in (A, B, C)] == ["ham"] * 3


@pytest.mark.parametrize(
    ("start", "named"),
    [(b"CRYPTED\x03\x07", "encrypted"), (b"Dovecot-LZ4\r", "LZ4"), (b"\x28\xb5\x2f\xfd", "zstd")],
)
def test_a_maildir_that_cannot_be_read_is_refused_by_name(tmp_path, start, named):
    Tree(tmp_path / "Mail").deliver("INBOX", start + bytes(range(200)))
    assert named in cli("learn", "--ham", tmp_path / "Mail", code=1)


@pytest.mark.parametrize("text", [b"Mail/cur/1.host:2,S\nMail/cur/2.host:2,S\n", b"label,text\nham,See you: noon\n"])
def test_learn_warns_of_input_without_headers(save, text):
    assert "no mail headers" in cli("learn", "--ham", save(text))
    assert "no mail headers" not in cli("learn", "--ham", save(A))


def test_learn_names_the_setting_when_much_does_not_decode(tmp_path):
    chinese = [f"Subject: 会议通知 {number}\n\n明天开会\n".encode("gb18030") for number in range(3)]
    box = write_mbox(tmp_path / "box", [*chinese, mail("ham", 9)])
    assert "`default_charset`" in cli("learn", "--ham", box)
    assert "`default_charset`" not in cli("learn", "--ham", box, "--default-charset", "gb18030")
