"""Made-up mail, and the command line as a user runs it."""

import json
import random
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMON = "the a to and of you for is this we your on with it in have be at from our will can".split()
WORDS = {
    "ham": """meeting agenda draft review lunch garden tomorrow notes budget train weekend photos dinner thanks schedule
        patch release library recipe school question minutes report holiday 会议 周末 报告 同学 晚饭""".split(),
    "spam": """winner prize casino pills loan cheap offer click urgent bitcoin discount guaranteed bonus viagra free
        million claim lottery profit unsubscribe limited cash replica deal 发票 优惠 中奖 贷款 赌场""".split(),
}
HOSTS = {"ham": ["example.org", "lists.example.org"], "spam": ["deals.example.net", "win.example.com"]}
MAILERS = {"ham": "User-Agent: Mutt", "spam": "X-Mailer: Bulk Sender"}


def mail(label, number):
    """Return a message that depends on its arguments alone, and plainly is ham or spam."""
    chance = random.Random(f"{label}{number}")
    host = chance.choice(HOSTS[label])
    subject = " ".join(chance.sample(WORDS[label][:24], 3))
    lines = [" ".join(chance.choices(WORDS[label] + COMMON, k=10)) for _ in range(5)]
    return (
        f"From: sender{number % 7}@{host}\nTo: reader@example.org\nSubject: {subject}\n"
        f"Date: Tue, 04 Mar 2025 09:00:00 +0000\nMessage-ID: <{label[0]}{number}@{host}>\n{MAILERS[label]}\n"
        "Content-Type: text/plain; charset=utf-8\n\n" + "\n".join(lines) + "\n"
    ).encode()


def sent_by(raw, sender, *headers):
    """Return one of those messages with another From, and with further headers on top."""
    return "".join(f"{line}\n" for line in (*headers, f"From: {sender}")).encode() + raw.partition(b"\n")[2]


def mails(label, count, first=0):
    return [mail(label, number) for number in range(first, first + count)]


def write_mbox(path, messages):
    separator = b"From sender@example.com Tue Mar  4 09:00:00 2025\n"
    path.write_bytes(b"".join(separator + raw.replace(b"\nFrom ", b"\n>From ") + b"\n" for raw in messages))
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result


@contextmanager
def clock_ahead(monkeypatch, days):
    """Set this process's clock ahead for a while."""
    seconds, real = days * 86_400, time.time_ns
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: real() + seconds * 10**9)
        patch.setattr(time, "time", lambda: real() / 1e9 + seconds)
        yield


def command(*args):
    return [sys.executable, "-m", "spamfilter", *map(str, args)]


def run(*args, stdin=b"", code=0, **options):
    """Run `spamfilter`, and insist on the exit code and on no traceback."""
    done = subprocess.run(command(*args), input=stdin, capture_output=True, timeout=120, **options)
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    assert done.returncode == code, done.stderr.decode()
    return done


def json_lines(*args, **options):
    return [json.loads(line) for line in run(*args, "--format", "jsonl", **options).stdout.splitlines()]


def doubtful(spamfilter, number, sender="someone@else.example"):
    """Return a message that this filter is unsure of: spam, with as much of a real mail as that takes."""
    words = mail("ham", number).partition(b"\n\n")[2].split() * 2
    novel = b" ".join(b"x%c%c%d" % (first, second, number) for first in b"abcdef" for second in b"abcdef")
    head = f"From: {sender}\nSubject: note\nMessage-ID: <d{number}@else.example>\n\n".encode()
    spam = mail("spam", number).partition(b"\n\n")[2].split()
    drafts = (
        head + b" ".join([*spam[:kept], *words[:added], novel]) + b"\n" for kept in (50, 20, 8) for added in range(50)
    )
    return next(raw for raw in drafts if 0.5 < spamfilter.score(raw).log_odds < 4)
