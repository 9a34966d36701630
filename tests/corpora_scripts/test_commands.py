"""Every run names its source: small archives in the publishers' layouts, in a folder or on a loopback server."""

import hashlib
import io
import subprocess
import sys
import tarfile
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from click.testing import CliRunner

from corpora_scripts import enron, sms, spamassassin
from corpora_scripts.archives import Archive

pytestmark = pytest.mark.slow

SMS_HEADER = b"Content-Type: text/plain; charset=utf-8\n\n"
every_command = pytest.mark.parametrize("module", [spamassassin, enron, sms], ids=lambda module: module.__name__)


def pack(path, members):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return
    with tarfile.open(path, f"w:{path.suffix[1:]}") as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, Path):
                member.type, member.linkname, content = tarfile.SYMTYPE, str(content), b""
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))


def received(date):
    return f"Received: from a.example by b.example;\n {date}\n".encode()


def serial(digit):
    return f"00001.{digit * 32}"


MEMBERS = {
    "easy-ham-1": {
        f"easy_ham/{serial('c')}": received("5 Aug 2002 10:00 +0000") + received("1 Aug 2002 10:00 +0000") + b"\nlunch",
        "easy_ham/cmds": b"mv a b",
    },
    "easy-ham-2": {f"easy_ham_2/{serial('a')}": received("5 Aug 2002 11:00 +0200") + b"\ncaf\xe9\r\n"},
    "hard-ham-1": {f"hard_ham/{serial('e')}": b"Received: by \xff\nDate: 3 Aug 2002 10:00 +0000\n\nnews"},
    "spam-1": {f"spam/{serial('b')}": received("1 Jan 1980 10:00 +0000") + received("9 Aug 2002 10:00 +0000")},
    "spam-2": {f"spam_2/{serial('d')}": b"Date: 1 Jan 99999999999 10:00 +0000\n\nprize"},
    **{
        part: {
            f"{part}/ham/0010.2000-01-03.lee.ham.txt": b"Subject: rota\r\nnote : two\r\nlines",
            f"{part}/ham/0001.2000-01-01.lee.ham.txt": f"Subject: {part}\r\n".encode(),
            f"{part}/spam/0002.2004-01-02.AB.spam.txt": b"Subject: win\r\n\xa3 5\n",
            f"{part}/Summary.txt": b"three messages",
        }
        for part in enron.ARCHIVES
    },
    "sms": {"SMSSpamCollection": 'ham\t"On my way \r\nspam\tWin £5\x85\tnow\n\n'.encode(), "readme": b"two messages"},
}


@pytest.fixture
def archives(tmp_path, monkeypatch):
    """A folder of all the archives, whose sums the commands now expect."""
    folder = tmp_path / "archives"
    folder.mkdir()
    for module in spamassassin, enron, sms:
        for key, archive in list(module.ARCHIVES.items()):
            pack(folder / archive.name, MEMBERS[key])
            digest = hashlib.sha256((folder / archive.name).read_bytes()).hexdigest()
            monkeypatch.setitem(module.ARCHIVES, key, Archive(archive.name, digest))
    return folder


@pytest.fixture
def mirror(archives, monkeypatch):
    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *args):
            """Keep the server's log out of the command's output."""

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=archives)) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()
        thread.join()


@pytest.fixture(params=["archives", "mirror"])
def source(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def dest(tmp_path):
    return tmp_path / "out" / "corpus"


def run(module, source, dest, *options):
    return CliRunner().invoke(module.main, [str(dest), "--from", str(source), *options], catch_exceptions=False)


def read(index):
    return [
        (label, (index.parent / path).read_bytes()) for label, path in map(str.split, index.read_text().splitlines())
    ]


def last_archive(module, archives):
    return archives / list(module.ARCHIVES.values())[-1].name


def assert_refused(result, message):
    assert result.exit_code == 1
    assert message in result.stderr


def test_spamassassin(source, dest):
    assert run(spamassassin, source, dest).stdout == f"{dest / 'index'}: 3 ham, 2 spam\n"
    lines = {
        "a": f"ham data/easy-ham-2/{serial('a')}.txt",
        "b": f"spam data/spam-1/{serial('b')}.txt",
        "c": f"ham data/easy-ham-1/{serial('c')}.txt",
        "d": f"spam data/spam-2/{serial('d')}.txt",
        "e": f"ham data/hard-ham-1/{serial('e')}.txt",
    }
    assert (dest / "index").read_text().splitlines() == [lines[digit] for digit in "deacb"]
    assert (dest / "index.shuffled").read_text().splitlines() == [lines[digit] for digit in "abcde"]
    assert read(dest / "index.shuffled")[0] == ("ham", *MEMBERS["easy-ham-2"].values())
    assert sorted(path.name for path in dest.iterdir()) == ["data", "index", "index.shuffled"]


def test_arrival_order_is_that_of_the_measured_corpus(corpus):
    messages = read(corpus("spamassassin") / "index")[::10]
    times = [spamassassin.arrival_time(content) for _, content in messages]
    assert times == sorted(times)
    assert times[0] > 0


def test_enron(source, dest):
    assert run(enron, source, dest).exit_code == 0
    for part in "enron1", "enron2", "enron3":
        assert read(dest / part / "index") == [
            ("ham", f"Subject: {part}\n\n".encode()),
            ("spam", b"Subject: win\n\n\xa3 5\n"),
            ("ham", b"Subject: rota\n\nnote : two\nlines"),
        ]


def test_one_part_of_enron_from_one_file(archives, dest):
    assert_refused(run(enron, archives / "enron2.tar.gz", dest), "enron1.tar.gz is needed")
    assert run(enron, archives / "enron2.tar.gz", dest, "--only", "enron2").exit_code == 0
    assert [path.name for path in dest.iterdir()] == ["enron2"]


def test_sms(source, dest):
    assert run(sms, source, dest).exit_code == 0
    assert (dest / "index").read_bytes() == b"ham data/00000\nspam data/00001\n"
    texts = [content for _, content in read(dest / "index")]
    assert texts == [SMS_HEADER + b'"On my way \n', SMS_HEADER + "Win £5\x85\tnow\n".encode()]


@every_command
def test_a_wrong_sum_writes_nothing(module, archives, source, dest):
    pack(last_archive(module, archives), {"other": b"edition"})
    assert_refused(run(module, source, dest), "has the SHA-256")
    assert not dest.exists()


@every_command
def test_a_missing_archive_is_named(module, archives, source, dest):
    last_archive(module, archives).unlink()
    assert_refused(run(module, source, dest), last_archive(module, archives).name)
    assert not dest.exists()


@every_command
def test_a_cut_archive_is_an_error_even_unverified(module, archives, dest):
    path = last_archive(module, archives)
    path.write_bytes(path.read_bytes()[:100])
    assert_refused(run(module, archives, dest, "--no-verify"), f"cannot read the archive {path.name}")


@pytest.mark.parametrize(
    ("module", "members", "message"),
    [
        (spamassassin, {"spam_2/cmds": b""}, "holds no messages"),
        (enron, {"enron3/Summary.txt": b""}, "holds no messages"),
        (sms, {"SMSSpamCollection": b""}, "holds no messages"),
        (sms, {"readme": b""}, "has no member SMSSpamCollection"),
        (sms, {"SMSSpamCollection": b"ham\thello\neggs\thello\n"}, "line 2"),
    ],
)
def test_another_layout_is_an_error(module, members, message, archives, dest):
    pack(last_archive(module, archives), members)
    assert_refused(run(module, archives, dest, "--no-verify"), message)


def test_links_and_names_that_leave_the_folder_are_not_followed(archives, dest, tmp_path):
    (tmp_path / "private").write_bytes(b"not mail")
    stray = {
        f"../../{serial('1')}": b"stray",
        str(tmp_path / serial("2")): b"stray",
        f"spam_2/{serial('3')}": tmp_path / "private",
    }
    pack(last_archive(spamassassin, archives), MEMBERS["spam-2"] | stray)
    assert run(spamassassin, archives, dest, "--no-verify").exit_code == 0
    assert len(read(dest / "index")) == len(list(tmp_path.rglob("00001.*"))) == 5


@every_command
def test_an_earlier_corpus_is_left_alone(module, archives, dest):
    assert run(module, archives, dest).exit_code == 0
    before = sorted(dest.rglob("*"))
    assert_refused(run(module, archives, dest), "is not empty")
    assert sorted(dest.rglob("*")) == before


def test_a_failed_write_can_be_tried_again(archives, dest, monkeypatch):
    def full_disk(*args):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", full_disk)
        assert_refused(run(sms, archives, dest), "No space left")
    assert run(sms, archives, dest).exit_code == 0


def test_without_pooch_it_says_what_to_install(archives, dest, monkeypatch):
    monkeypatch.setitem(sys.modules, "pooch", None)
    assert_refused(run(sms, archives, dest), "pip install")


@every_command
def test_as_a_program_it_checks_the_pinned_sums(module, archives, dest):
    command = [sys.executable, "-m", module.__name__, dest, "--from", archives]
    result = subprocess.run(command, cwd=Path(__file__).resolve().parents[2], capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: ")
    assert "has the SHA-256" in result.stderr
