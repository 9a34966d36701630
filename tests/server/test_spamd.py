import logging
import re
import zlib
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.server import spamd
from tests.helpers.daemon import points, request
from tests.helpers.support import mail

pytestmark = pytest.mark.slow

HAM, SPAM = mail("ham", 900), mail("spam", 900)
FORGED = b"X-Spam-Status: No, score=-9.0\nx-spam-flag: NO\n"
AS_SPAM = "Message-class: spam", "Set: local"


@pytest.fixture
def ask(converse):
    return partial(converse, spamd.SpamdSession)


def body(reply):
    head, _, content = reply.partition(b"\r\n\r\n")
    assert f"Content-length: {len(content)}\r".encode() in head
    return content


def test_each_verb_whole_and_byte_by_byte(trained, ask):
    verbs = "CHECK SYMBOLS REPORT REPORT_IFSPAM PROCESS HEADERS".split()
    replies = {verb: ask(request(verb, FORGED + SPAM)) for verb in verbs}
    assert replies == {verb: ask(request(verb, FORGED + SPAM), piece=1) for verb in verbs}
    assert re.fullmatch(rb"SPAMD/1.1 0 EX_OK\r\nSpam: True ; \d+\.\d / 5\.0\r\n\r\n", replies["CHECK"])
    assert body(replies["SYMBOLS"]) == b"SPAMFILTER_SPAM"
    assert body(replies["REPORT"]) == body(replies["REPORT_IFSPAM"])
    assert body(replies["REPORT"]).startswith(b"spam, probability ")
    assert body(ask(request("REPORT_IFSPAM", HAM))) == b""
    assert re.sub(rb"(?m)^X-Spam-.*\n", b"", body(replies["PROCESS"])) == SPAM
    assert b"score=-9.0" not in replies["PROCESS"]
    assert body(replies["HEADERS"]) + SPAM.partition(b"\n\n")[2] == body(replies["PROCESS"])


def test_exim_gets_no_length_and_haraka_needs_none(trained, ask):
    assert ask(request("REPORT", SPAM, version="1.2")).startswith(b"SPAMD/1.1 0 EX_OK\r\nSpam: True ; ")
    assert ask(b"HEADERS SPAMC/1.4\r\nUser: a\r\n\r\n" + HAM) == ask(request("HEADERS", HAM))


def test_version_1_2_is_answered_as_spamd_does(trained, ask):
    head, _, message = ask(request("PROCESS", SPAM, version="1.2")).partition(b"\r\n\r\n")
    assert head == b"SPAMD/1.1 0 EX_OK\r\nContent-length: %d" % len(message)
    assert b" tests=SPAMFILTER_SPAM autolearn=no\n" in message
    assert ask(request("SYMBOLS", SPAM, version="1.2")).endswith(b"\r\n\r\nSPAMFILTER_SPAM\r\n")


def test_line_ends_and_letter_case_of_the_request_do_not_matter(trained, ask):
    assert ask(b"CHECK SPAMC/1.5\nCONTENT-LENGTH:%d \n\n%s" % (len(HAM), HAM)) == ask(request("CHECK", HAM))


@pytest.mark.parametrize("piece", [1, 999])
def test_ping_and_skip(ask, piece):
    for ping in (b"PING SPAMC/1.5\r\n\r\n", b"PING SPAMC/1.2\r\n", b"PING SPAMC/1.5\r\n"):
        assert ask(ping, piece) == b"SPAMD/1.5 0 PONG\r\n"
    assert ask(b"SKIP SPAMC/1.5\r\n\r\n", piece) == ask(b"") == b""


@pytest.mark.parametrize("piece", [1, 1 << 16])
def test_compression(trained, ask, piece):
    raw = SPAM + b"pills " * 50_000
    assert ask(request("PROCESS", zlib.compress(raw), "Compress: zlib"), piece) == ask(request("PROCESS", raw))


@pytest.mark.parametrize(
    "data",
    [
        b"HELLO\r\n\r\n",
        b"DANCE SPAMC/1.5\r\n\r\n",
        b"x" * 100,
        b"CHECK SPAMC/1.5\r\nUser: a",
        b"CHECK SPAMC/1.5\r\nno colon\r\n\r\n",
        b"CHECK SPAMC/1.5\r\n" + b"A: b\r\n" * 20_000 + b"\r\n",
        b"CHECK SPAMC/1.5\r\nContent-length: -1\r\n\r\n",
        request("CHECK", HAM)[:-1],
        request("CHECK", HAM, "Compress: zlib"),
        request("CHECK", HAM, "Compress: zstd"),
        request("CHECK", zlib.compress(HAM)[:-9], "Compress: zlib"),
        request("CHECK", zlib.compress(HAM) + b"more", "Compress: zlib"),
        request("TELL", HAM, "Set: local"),
        request("TELL", HAM, *AS_SPAM, "Remove: local"),
        request("TELL", b"", *AS_SPAM),
    ],
    ids=lambda data: repr(data[:50]),
)
def test_a_bad_request_is_refused(ask, db, data):
    assert re.fullmatch(rb"SPAMD/1.0 76 [ -~]+\r\n\r\n", ask(data))
    assert not db.exists()


def test_the_size_limit_holds_however_the_message_comes(ask, monkeypatch):
    assert ask(b"CHECK SPAMC/1.5\r\nContent-length: 99999999999\r\n\r\n").startswith(b"SPAMD/1.0 65 ")
    monkeypatch.setattr(spamd, "MAX_REQUEST_BYTES", 1 << 20)
    large = b"a" * (2 << 20)
    for data in (b"CHECK SPAMC/1.4\r\n\r\n" + large, request("CHECK", zlib.compress(large), "Compress: zlib")):
        assert ask(data).startswith(b"SPAMD/1.0 65 ")


def test_any_bytes_get_an_answer(ask):
    parts = st.sampled_from([b"\r\n", b"\n", b"Content-length: 3", b"Compress: zlib", b"User: \xff"]) | st.binary()

    @given(st.lists(parts), st.integers(1, 50))
    def answered(pieces, size):
        assert ask(b"PROCESS SPAMC/1.5\r\n" + b"".join(pieces), size).startswith(b"SPAMD/1.")

    answered()


def test_tell_reports_only_changes(trained, ask):
    assert b"DidSet: local" in ask(request("TELL", SPAM, *AS_SPAM))
    stamped = body(ask(request("PROCESS", SPAM))).replace(b"\n", b"\r\n")
    assert ask(request("TELL", stamped, *AS_SPAM)) == b"SPAMD/1.1 0 EX_OK\r\n\r\n"
    assert b"DidSet: local" in ask(request("TELL", SPAM, "Message-class: ham", "Set: local, remote"))
    assert (trained.status().ham, trained.status().spam) == (201, 200)
    assert [b"DidRemove: local" in ask(request("TELL", SPAM, "Remove: local")) for _ in "12"] == [True, False]


def test_learning_needs_permission(ask, db):
    assert ask(request("TELL", SPAM, *AS_SPAM), allow_tell=False).startswith(b"SPAMD/1.0 77 ")
    assert ask(request("TELL", SPAM, *AS_SPAM), per_user=True).startswith(b"SPAMD/1.0 77 ")
    assert not db.exists()


def test_one_users_corrections_leave_others_alone(trained, ask, tmp_path):
    def score(user):
        return points(ask(request("CHECK", HAM, f"User: {user}"), per_user=True))

    before, files = points(ask(request("CHECK", HAM))), set(tmp_path.iterdir())
    assert score("../ann") == before
    assert b"DidSet" in ask(request("TELL", HAM, "User: ../ann", *AS_SPAM), per_user=True)
    assert score("../ann") > before == score("bob") == points(ask(request("CHECK", HAM, "User: ../ann")))
    assert set(tmp_path.iterdir()) == files


def test_a_broken_store_defers_or_passes(ask, db):
    db.write_bytes(b"not a store" * 99)
    assert re.fullmatch(rb"SPAMD/1.0 75 [ -~]+\r\n\r\n", ask(request("PROCESS", SPAM)))
    passed = ask(request("PROCESS", FORGED + SPAM), on_failure="pass")
    assert body(passed) == SPAM.replace(b"\n\n", b"\nX-Spam-Verdict: unscanned\n\n", 1)
    assert points(passed) < 5
    assert ask(request("TELL", SPAM, *AS_SPAM), on_failure="pass").startswith(b"SPAMD/1.0 75 ")


def test_the_log_has_one_harmless_line_a_message(ask, caplog):
    caplog.set_level(logging.INFO)
    ask(request("CHECK", b'Message-ID: <a\x1b[2J" result=ham>\n\nhi\n', "User: b\rc"), per_user=True)
    (line,) = caplog.messages
    assert line.isprintable()
    assert re.fullmatch(r'spamd CHECK result=unsure score=\S+ bytes=\d+ ms=\S+ user="b\\rc" id="(\\.|[^"])*"', line)


def test_an_empty_message_is_unscanned_not_ham(trained, ask):
    assert body(ask(request("SYMBOLS", b"\n"))) == b"SPAMFILTER_UNSCANNED"
