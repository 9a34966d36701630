"""A mail server's users: what one's mistakes do to another's mail, and how long a pass over them all takes."""

import os
import pwd
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from itertools import permutations
from pathlib import Path

import click

from benchmarks.accounts import write_maildir
from benchmarks.common import Benchmark, grid, heading, table
from benchmarks.corpora import Corpora, Labelled, corpora_argument
from benchmarks.habits import Seen, share
from benchmarks.load import message
from benchmarks.programs import SPAMFILTER, installed, run, use_default_settings
from spamfilter import scoring
from spamfilter.actions import correct
from spamfilter.counts import DELIBERATE, HAM, INFERRED, SPAM, Label
from spamfilter.engine import Engine
from spamfilter.settings import Settings
from spamfilter.store import IN_MEMORY

SAVED, NEXT = 1000, 1500  # of each user's messages: those that are learned, and those then scored
# What the other user junks besides: so many of their own real mails, and so many of the kind that this user gets.
MISTAKES = {
    "Nothing": (0, 0),
    "1,000 of their own real mails": (1000, 0),
    "20 that both get": (0, 20),
    "200 that both get": (0, 200),
}
_TENTHS: dict[Label, int] = {HAM: 9, SPAM: 1}
_DOVECOT = """
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/log
protocols = none
ssl = no
first_valid_uid = 1
mail_location = maildir:~/Maildir
passdb {{
  driver = static
  args = deny=y
}}
userdb {{
  driver = static
  args = uid={uid} gid={gid} home={root}/home/%u allow_all_users=yes
}}
"""


def _after_mistakes(
    ours: Sequence[Labelled], theirs: Sequence[Labelled], mistakes: tuple[int, int], is_shared: bool
) -> Seen:
    site = Engine(Settings(db=IN_MEMORY))
    user, other = (site, site) if is_shared else (site.for_user("user"), site.for_user("other"))
    for engine, mail in ((user, ours), (other, theirs)):
        correct.teach(engine, [engine.entry(m.raw, SPAM if m.is_spam else HAM, INFERRED) for m in mail[:SAVED]], "sync")
    junked = [each for each in theirs[SAVED:] if not each.is_spam][: mistakes[0]]
    junked += [each for each in ours[SAVED + NEXT :] if not each.is_spam][: mistakes[1]]
    correct.teach(other, [other.entry(each.raw, SPAM, DELIBERATE) for each in junked], "sync")
    return Counter((each.is_spam, scoring.score(user, each.raw).verdict) for each in ours[SAVED : SAVED + NEXT])


@click.group()
def main() -> None:
    """Measure a server of several users.

    \b
      python -m benchmarks.server sharing corpora
      sudo python -m benchmarks.server sweep
    """


@main.command(cls=Benchmark)
@corpora_argument
def sharing(corpora: Corpora) -> None:
    """Compare one model for all users with one for each."""
    heading(
        "One model, or one each",
        f"Each Enron corpus is a user, paired with each other. Both have {SAVED:,} messages learned. The other then "
        f"drags real mail into Junk, and the first user's next {NEXT:,} are scored.",
    )
    pairs = list(permutations([corpus.messages for name, corpus in corpora.items() if name.startswith("enron")], 2))

    def row(title: str) -> list[str]:
        seen = grid(
            lambda is_shared, pair: _after_mistakes(pair[0], pair[1], MISTAKES[title], is_shared), (True, False), pairs
        )
        sums = [sum(each, Seen()) for each in seen]
        return [title, *(cell for each in sums for cell in (f"{share(each, False):.2%}", f"{share(each, True):.1%}"))]

    table(
        ["The other junks", "Shared: ham lost", "Spam caught", "One each: ham lost", "Spam caught"], map(row, MISTAKES)
    )


@main.command(cls=Benchmark)
@click.option("--users", type=click.IntRange(1), default=50, show_default=True)
@click.option("--messages", type=click.IntRange(10), default=2000, show_default=True, help="In each mailbox.")
def sweep(users: int, messages: int) -> None:
    """Time `sync dovecot:` on made-up mail, with a Dovecot that listens on no port. It needs root."""
    heading("A pass over every mailbox", f"{users} users with {messages:,} messages each, a tenth of them in Junk.")
    owner = pwd.getpwnam("nobody")
    with tempfile.TemporaryDirectory() as name:
        (root := Path(name)).chmod(0o755)
        use_default_settings(root)
        ham, spam = ([message(label, n) for n in range(messages * tenths // 10)] for label, tenths in _TENTHS.items())
        for number in range(users):
            write_maildir(write_maildir(root / f"home/user{number}/Maildir", ham, "S") / ".Junk", spam)
        run(["chown", "-R", f"{owner.pw_uid}:{owner.pw_gid}", root / "home"])
        (config := root / "dovecot.conf").write_text(_DOVECOT.format(root=root, uid=owner.pw_uid, gid=owner.pw_gid))
        os.environ["CONFIG_FILE"] = str(config)

        def row(title: str) -> list[str]:
            done = run(
                [installed("time"), "-f", "%e %M", *SPAMFILTER, "sync", "dovecot:", "--move", "--db", root / "store.db"]
            )
            seconds, kib = done.stderr.split()[-2:]
            return [
                title,
                seconds.decode(),
                f"{int(kib) / 1000:.0f}",
                f"{(root / 'store.db').stat().st_size / 1e6:.0f}",
            ]

        with subprocess.Popen([installed("dovecot"), "-F", "-c", config]) as dovecot:
            try:
                while dovecot.poll() is None and not (root / "run/auth-userdb").exists():
                    time.sleep(0.05)
                table(["Pass", "Seconds", "Largest process, MB", "Store, MB"], map(row, ["The first", "Nothing new"]))
            finally:
                dovecot.terminate()


if __name__ == "__main__":
    main()
