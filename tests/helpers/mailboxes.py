"""A user's hands on a Maildir tree and on an IMAP account, alike enough for one test to run on both."""

import os
import shutil
import subprocess
import time
from datetime import UTC, datetime
from itertools import count

from spamfilter.accounts.imap import Imap
from spamfilter.accounts.job import Job
from spamfilter.accounts.login import parse_url
from spamfilter.accounts.maildir import Maildir
from spamfilter.accounts.notmuch import Notmuch
from spamfilter.accounts.placement import DAY
from spamfilter.accounts.sync import sync
from spamfilter.engine import Engine, digest
from spamfilter.settings import load_settings
from tests.helpers.stores import cli


class Mailbox:
    junk, trash = "Junk", "Trash"

    def __init__(self):
        self.engine, self.warnings, self.days = Engine(load_settings()), [], 0

    def sync(self, after_days=0, choices=None, account=None, **options):
        """Make a pass in this process, by a clock that the test moves on."""
        self.days += after_days
        account = account or self.account()
        try:
            return sync(Job(self.engine, account, choices or {}, **options), lambda: time.time() + self.days * DAY)
        finally:
            account.close()

    def save(self):
        """Make it a saved account, whose spam `sync` files."""
        login = ["--password-command", "printenv SPAMFILTER_IMAP_PASSWORD"] * (len(self.arguments) > 1)
        cli("setup", *self.arguments, *login, "--yes", "--no-service")
        return self

    def label(self, raw):
        entry = self.engine.ledger.labels([digest(raw)]).get(digest(raw))
        return entry and entry.label

    def basis(self, raw):
        return self.engine.ledger.labels([digest(raw)])[digest(raw)].basis

    def move_all(self, source, messages, target):
        for raw in messages:
            self.move(source, raw, target)

    def rebuild(self, old, new):
        """Rename a folder as a program does that makes a new one, moves the mail, and deletes the old."""
        self.create(new)
        self.move_all(old, self.messages(old), new)
        self.delete(old)

    def counts(self):
        return self.engine.ledger.state().totals[:2]

    def holds(self, folder, raw):
        return self.messages(folder).count(raw)


class Tree(Mailbox):
    """Maildir++, or with `verbatim` a directory for each folder."""

    def __init__(self, root, verbatim=False):
        super().__init__()
        self.root, self._verbatim, self._numbers = root, verbatim, count()
        self.arguments, self._deleted = [root], []
        for folder in ("INBOX", self.junk, self.trash):
            self.create(folder)

    def account(self):
        return Maildir(str(self.root), self.warnings.append)

    def path(self, folder):
        if self._verbatim:
            return self.root / folder
        return self.root if folder == "INBOX" else self.root / f".{folder.replace('/', '.')}"

    def create(self, folder):
        for box in ("cur", "new", "tmp"):
            (self.path(folder) / box).mkdir(parents=True, exist_ok=True)

    def rename(self, old, new):
        self.path(new).parent.mkdir(exist_ok=True)
        self.path(old).rename(self.path(new))

    def delete(self, folder):
        """Keep its inode taken, as it would be for long on a busy disk."""
        self._deleted.append(os.open(self.path(folder), os.O_RDONLY))
        shutil.rmtree(self.path(folder))

    def deliver(self, folder, *messages, read=False, days_old=0):
        for raw in messages:
            name = f"1700000000.M{next(self._numbers)}.host"
            file = self.path(folder) / (f"cur/{name}:2,S" if read else f"new/{name}")
            file.write_bytes(raw)
            os.utime(file, (time.time() - days_old * DAY,) * 2)

    def files(self, folder):
        return [file for box in ("new", "cur") for file in sorted((self.path(folder) / box).iterdir())]

    def messages(self, folder, unread=False):
        hidden = set("TS" if unread else "T")
        return [file.read_bytes() for file in self.files(folder) if hidden.isdisjoint(file.name.partition(":2,")[2])]

    def flag(self, folder, raw, flag):
        file = self._file(folder, raw)
        file.rename(self.path(folder) / "cur" / f"{file.name}{'' if ':2,' in file.name else ':2,'}{flag}")

    def copy(self, source, raw, target):
        file = self._file(source, raw)
        name = f"1700000000.M{next(self._numbers)}.host{''.join(file.name.partition(':')[1:])}"
        (self.path(target) / file.parent.name / name).write_bytes(raw)

    def move(self, source, raw, target):
        file = self._file(source, raw)
        file.rename(self.path(target) / file.parent.name / file.name)

    def remove(self, folder, raw):
        self._file(folder, raw).unlink()

    def _file(self, folder, raw):
        return next(file for file in self.files(folder) if file.read_bytes() == raw)


class Indexed(Tree):
    """A tree that is synced through notmuch."""

    unsure = ""  # the tag

    def __init__(self, root):
        super().__init__(root, verbatim=True)
        self._config = root.parent / "notmuch-config"
        self._config.write_text(f"[database]\npath={root}\n")
        self.arguments = [f"notmuch:{self._config}"]

    def account(self):
        subprocess.run(["notmuch", f"--config={self._config}", "new"], check=True, capture_output=True)
        return Notmuch(f"notmuch:{self._config}", self.warnings.append, self.unsure)

    def notmuch(self, *arguments):
        return subprocess.check_output(["notmuch", f"--config={self._config}", *arguments], text=True).strip()


class Hosted(Mailbox):
    junk, trash = "Unwanted", "Shredder"  # known by their special-use flags alone

    def __init__(self, server):
        super().__init__()
        self.server, self.user = server, server.add_user()
        self.client = server.connect(self.user)
        self.client.select_folder("INBOX")  # makes the home folder, without which no session is logged
        self.url = f"imaps://{self.user}@127.0.0.1:{server.port}"
        self.arguments = [self.url, "--ca-file", server.certificate]

    def account(self):
        return Imap(parse_url(self.url)._replace(ca_file=str(self.server.certificate)), self.warnings.append)

    def create(self, folder):
        if not self.client.folder_exists(_name(folder)):
            self.client.create_folder(_name(folder))

    def rename(self, old, new):
        self.client.select_folder("INBOX")
        self.client.rename_folder(_name(old), _name(new))

    def delete(self, folder):
        self.client.select_folder("INBOX")
        self.client.delete_folder(_name(folder))

    def deliver(self, folder, *messages, read=False, days_old=0):
        arrived = datetime.fromtimestamp(time.time() - days_old * DAY, UTC)
        for raw in messages:
            self.client.append(_name(folder), raw, [b"\\Seen"] * read, arrived)

    def messages(self, folder, unread=False):
        return list(self._bodies(folder, "UNDELETED" + " UNSEEN" * unread).values())

    def flag(self, folder, raw, flag):
        self.client.add_flags(self.uids(folder, raw), [{"S": b"\\Seen", "T": b"\\Deleted"}[flag]])

    def copy(self, source, raw, target):
        self.client.copy(self.uids(source, raw), _name(target))

    def move(self, source, raw, target):
        self.copy(source, raw, target)
        self.remove(source, raw)

    def remove(self, folder, raw):
        uid = self.uids(folder, raw)
        self.client.add_flags(uid, [b"\\Deleted"])
        self.client.expunge(uid)

    def _bodies(self, folder, criteria):
        self.client.select_folder(_name(folder))
        fetched = self.client.fetch(self.client.search(criteria), ["BODY.PEEK[]"])
        return {uid: data[b"BODY[]"].replace(b"\r\n", b"\n") for uid, data in fetched.items()}

    def uids(self, folder, raw):
        return [next(uid for uid, body in self._bodies(folder, "UNDELETED").items() if body == raw)]


def _name(folder):
    return folder.replace("/", ".")
