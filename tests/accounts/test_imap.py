import re
import subprocess
from contextlib import contextmanager

import pytest
from imapclient import IMAPClient

from spamfilter.accounts import imap
from spamfilter.accounts.roles import Role
from tests.helpers.dovecot import PASSWORD
from tests.helpers.support import command, eventually, free_port, mail, mails, run

pytestmark = pytest.mark.slow

HAM, SPAM = mail("ham", 1000), mail("spam", 1000)
NO_MOVE, NO_UIDPLUS = "IMAP4rev1 ID UIDPLUS", "IMAP4rev1 ID"


class Killed(BaseException):
    pass


def campaign(number):
    """A spam in words that the filter has not met."""
    words = " ".join(f"zorb{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(120))
    return (
        f"From: prince@palace.example\nTo: reader@example.org\nSubject: inheritance awaits beneficiary\n"
        f"Message-ID: <{number}@palace.example>\n\n{words} {number}\n"
    ).encode()


@contextmanager
def watching(box, *options):
    process = subprocess.Popen(command("sync", *box.arguments, "--watch", *options), stderr=subprocess.PIPE)
    try:
        yield process
    finally:
        process.terminate()
        errors = process.communicate(timeout=30)[1]
    assert process.returncode == 0 and b"Traceback" not in errors, errors.decode()


def file_until_killed(box, at_command, **options):
    def kill(*_, **__):
        raise Killed

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
        patch.setattr(IMAPClient, at_command, kill)
        box.sync(move=True, **options)


def test_a_spam_dragged_to_junk_is_learned_and_its_next_copy_is_filed(hosted, trained):
    hosted.deliver("INBOX", campaign(1))
    run("sync", *hosted.arguments, "--move")
    assert hosted.messages("INBOX") == [campaign(1)]
    hosted.move("INBOX", campaign(1), hosted.junk)
    hosted.deliver("INBOX", campaign(2), HAM)
    output = run("sync", *hosted.arguments, "--move").stdout.decode()
    assert "learned 0 ham and 1 spam, filed 1 into Junk" in output
    assert hosted.messages(hosted.junk, unread=True) == [campaign(1), campaign(2)]
    assert hosted.messages("INBOX", unread=True) == [HAM]


def test_it_names_itself_first_and_without_move_only_looks(hosted):
    hosted.deliver("INBOX", HAM)
    hosted.sync()
    hosted.sync()
    first, second = hosted.server.sessions(hosted.user)
    assert first.index(" ID (") < first.index(" EXAMINE ")
    assert not re.search(r" (SELECT|STORE|EXPUNGE|CLOSE|COPY|MOVE)\b", first)
    assert "BODY.PEEK[]" in first and "FETCH" not in second


@pytest.mark.parametrize("capabilities", ["", NO_MOVE, NO_UIDPLUS])
def test_filing_never_expunges_other_mail(host, trained, capabilities):
    box = host(capabilities)
    box.deliver("INBOX", HAM, SPAM)
    box.flag("INBOX", HAM, "T")
    box.sync(move=True)
    box.sync(move=True)
    assert (box.messages("INBOX"), box.messages(box.junk, unread=True)) == ([], [SPAM])
    box.client.select_folder("INBOX")
    assert box.client.search("DELETED") == ([1, 2] if capabilities == NO_UIDPLUS else [1])
    assert (" UID MOVE " in "".join(box.server.sessions(box.user))) == (not capabilities)
    assert box.label(SPAM) is None


@pytest.mark.parametrize("rescued", [False, True])
def test_a_move_killed_after_its_copy_is_finished_not_repeated(host, trained, rescued):
    box = host(NO_MOVE)
    box.deliver("INBOX", SPAM)
    file_until_killed(box, "add_flags")
    assert (box.holds("INBOX", SPAM), box.holds(box.junk, SPAM)) == (1, 1)
    if rescued:
        box.move(box.junk, SPAM, "INBOX")
    box.sync(move=True)
    box.sync(move=True)
    state = box.holds("INBOX", SPAM), box.holds(box.junk, SPAM), box.label(SPAM)
    assert state == ((2, 0, "ham") if rescued else (0, 1, None))


def test_the_original_stays_if_its_copy_has_gone_with_its_folder(host, trained):
    box, choices = host(NO_MOVE), {Role.JUNK: ["Held", "Quarantine"]}
    for folder in choices[Role.JUNK]:
        box.create(folder)
    box.deliver("INBOX", SPAM)
    file_until_killed(box, "add_flags", choices=choices)
    box.sync(choices=choices)
    box.client.delete_folder("Held")
    box.sync(move=True, choices=choices)
    assert box.messages("INBOX") == [SPAM]


def test_the_original_stays_if_it_was_never_copied_and_cannot_be_read(host, trained, monkeypatch):
    box = host(NO_MOVE)
    box.deliver("INBOX", SPAM)
    file_until_killed(box, "copy")
    box.flag("INBOX", SPAM, "S")
    monkeypatch.setattr(imap.Imap, "fetch", lambda *_: iter(()))
    box.sync(move=True, afresh=True)
    assert box.messages("INBOX") == [SPAM]


def test_a_changed_uidvalidity_teaches_nothing_and_confuses_nothing(hosted, trained):
    hosted.deliver("INBOX", SPAM)
    hosted.sync(move=True)
    hosted.sync(move=True)
    before = hosted.client.folder_status(hosted.junk)[b"UIDVALIDITY"]
    hosted.client.delete_folder(hosted.junk)
    hosted.deliver(hosted.junk, mail("spam", 1001), SPAM)  # another message now has the old UID
    assert hosted.client.folder_status(hosted.junk)[b"UIDVALIDITY"] != before
    assert hosted.sync(move=True).fetched == 2
    assert (hosted.label(SPAM), hosted.label(mail("spam", 1001))) == (None, "spam")


def test_a_chinese_junk_folder_is_found_by_name(hosted):
    hosted.create("垃圾邮件")
    hosted.deliver("垃圾邮件", SPAM)
    assert "Junk: Unwanted, 垃圾邮件" in run("sync", *hosted.arguments).stdout.decode()
    assert hosted.label(SPAM) == "spam"


def test_large_folders_and_messages_are_taken_in_parts(hosted, monkeypatch):
    for name, value in {"SEARCH_BATCH": 3, "FETCH_BATCH": 5, "FETCH_BYTES": 1500, "MAX_MESSAGE_BYTES": 2000}.items():
        monkeypatch.setattr(imap, name, value)
    hosted.deliver("INBOX", *mails("ham", 7), HAM + b"more words\n" * 1000, read=True)
    hosted.sync()
    assert hosted.counts() == (8, 0)
    assert "BODY.PEEK[]<0.2001>" in hosted.server.sessions(hosted.user)[0]


def test_a_download_goes_on_after_the_server_hangs_up(hosted, monkeypatch):
    monkeypatch.setattr(imap, "FETCH_BATCH", 2)
    hosted.deliver("INBOX", *mails("ham", 4), read=True)
    kicks = iter([hosted.server.kick])
    hosted.sync(advance=lambda _: next(kicks, lambda _: None)(hosted.user))
    assert (hosted.counts(), len(hosted.server.sessions(hosted.user))) == ((4, 0), 2)


def test_watch_is_woken_by_idle_and_outlives_a_lost_connection(hosted, trained):
    def idling(sessions):
        logs = hosted.server.sessions(hosted.user)
        return len(logs) == sessions and logs[-1].rstrip().endswith("IDLE")

    with watching(hosted, "--move", "--interval", 3600):
        eventually(lambda: idling(1))
        hosted.deliver("INBOX", SPAM)
        eventually(lambda: hosted.holds(hosted.junk, SPAM))
        hosted.server.kick(hosted.user)
        hosted.client = hosted.server.connect(hosted.user)
        eventually(lambda: idling(2))
        hosted.deliver("INBOX", mail("spam", 1001))
        eventually(lambda: hosted.holds(hosted.junk, mail("spam", 1001)))


@pytest.mark.parametrize("kind", ["maildir", "no idle"])
def test_watch_follows_a_rescue_by_polling(kind, host, tree):
    box = tree if kind == "maildir" else host(NO_MOVE)
    box.deliver(box.junk, HAM)
    with watching(box, "--interval", 1):
        eventually(lambda: box.label(HAM) == "spam")
        box.move(box.junk, HAM, "INBOX")
        eventually(lambda: box.label(HAM) == "ham")


def test_xoauth2_takes_its_token_from_a_command(hosted):
    hosted.deliver(hosted.junk, SPAM)
    refused = run("sync", *hosted.arguments, "--oauth2", code=1)
    assert b"login was refused" in refused.stderr
    run("sync", *hosted.arguments, "--oauth2", "--password-command", f"echo {hosted.server.token(hosted.user)}")
    assert hosted.label(SPAM) == "spam"


def test_a_password_may_be_any_text_in_a_file_saved_on_windows(dovecot, tmp_path):
    server = dovecot()
    (tmp_path / "password").write_bytes("\ufeffpässwort 密码\r\nsecond line\r\n".encode())
    url = f"imap://{server.add_user('pässwort 密码').replace('@', '%40')}@127.0.0.1:{server.plain_port}"
    run("sync", url, "--ca-file", server.certificate, "--password-command", f"cat {tmp_path}/password")


def test_tls_is_verified_and_never_left_out(hosted, dovecot):
    server = hosted.server
    for arguments in (
        [hosted.url],
        [f"imap://{hosted.user}@127.0.0.1:{server.plain_port}"],
        [hosted.url.replace("127.0.0.1", "localhost"), "--ca-file", server.certificate],
    ):
        assert b"certificate is not trusted" in run("sync", *arguments, code=1).stderr
    assert b"no STARTTLS" in run("sync", f"imap://me@127.0.0.1:{dovecot(tls=False).plain_port}", code=1).stderr


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["imaps://me:hunter2@127.0.0.1:{port}"], "a password in the URL"),
        (["imaps://me:hunter2/x@127.0.0.1:{port}"], "is written as"),
        (["imaps://127.0.0.1:{port}"], "is written as"),
        (["pop3://me@127.0.0.1:{port}"], "is written as"),
        (["imaps://me@127.0.0.1:{port}/INBOX"], "whole account"),
        (["imaps://me@127.0.0.1:{port}"], "no password"),
        (["imaps://me@127.0.0.1:{port}", "--password-command", "exit 3"], "exited with 3"),
        (["imaps://me@127.0.0.1:{port}", "--password-command", "echo hunter2"], "refused"),
        (["imaps://me@127.0.0.1:{port}", "--password-command", "echo hunter2", "--ca-file", __file__], "PEM"),
    ],
)
def test_a_bad_login_is_explained_without_the_password(arguments, complaint):
    errors = run("sync", *(argument.format(port=free_port()) for argument in arguments), code=1).stderr.decode()
    assert complaint in errors and "hunter2" not in errors


def test_the_password_is_not_stored(hosted, db):
    hosted.deliver(hosted.junk, SPAM)
    run("sync", *hosted.arguments)
    assert PASSWORD.split()[-1].encode() not in run("log").stdout
    assert b"cret" not in db.read_bytes()


def test_workers_read_a_backlog_and_leave_the_connection_usable(hosted, trained):
    for folder, label in (("INBOX", "ham"), (hosted.junk, "spam")):
        backlog = (raw + b"filler text\n" * 6000 for raw in mails(label, 20, first=2000))
        hosted.deliver(folder, *backlog, read=True, days_old=30)
    hosted.deliver("INBOX", SPAM)
    output = run("sync", *hosted.arguments, "--move", "--jobs", 2).stdout.decode()
    assert "learned 20 ham and 20 spam, filed 1 into Junk" in output
