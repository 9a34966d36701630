"""bogofilter's command line on this filter's store.

Callers read exit 1 as ham and 2 as unsure, which are what Python gives a crash and a usage error. So every failure,
of any kind, must leave through `main` as 3.
"""

import os
import sys
import syslog
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from spamfilter import __version__, scoring
from spamfilter.actions.status import advice
from spamfilter.compat.options import HELP, Options, asks_for_passthrough, parse
from spamfilter.counts import HAM, SPAM
from spamfilter.display import plural, printable
from spamfilter.engine import Engine
from spamfilter.errors import SettingsError, describe
from spamfilter.mail.files import STDIN
from spamfilter.mail.headers import Header
from spamfilter.mail.passthrough import Passthrough
from spamfilter.mail.sources import Reader, read_single
from spamfilter.mail.stamp import is_empty
from spamfilter.results import Score
from spamfilter.settings import load_settings
from spamfilter.store.records import Entry, Identity

if TYPE_CHECKING:
    from spamfilter.history.rows import Judgement

ERROR = 3
_EXIT_CODES = {"spam": 0, "ham": 1, "unsure": 2}
_HEADER = "X-Bogosity"
_REGISTERING = "snSN"


class Call:
    """One run of the command. With several messages, the exit code is that of the last, as in bogofilter."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._opened: Engine | None = None
        self._verdict = "unsure"

    def run(self) -> int:
        options = self._options
        if options.any_of("hV"):
            _print(HELP.rstrip() if "h" in options.flags else f"spamfilter-bogofilter version {__version__}")
            return 0
        if "p" in options.flags:
            self._pass_through()
        elif options.any_of(_REGISTERING):
            self._register(self._lessons())
        else:
            self._classify()
        return 0 if options.any_of("e" + _REGISTERING) else _EXIT_CODES[self._verdict]

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    @property
    def _engine(self) -> Engine:
        """The engine, opened on first use so that with -p a bad setting is met while the message is held safe."""
        self._opened = self._opened or Engine(load_settings(db=self._options.db))
        return self._opened

    def _paths(self) -> Iterable[str]:
        if "b" in self._options.flags:
            return (os.fsdecode(line.rstrip(b"\r\n")) for line in sys.stdin.buffer if line.strip())
        return self._options.paths or [self._options.input or STDIN]

    def _messages(self, path: str) -> Iterator[tuple[str, bytes | str]]:
        if "M" in self._options.flags or os.path.isdir(path):
            return ((mail.source, mail.raw) for mail in Reader(_warn).messages([path]))
        return iter([(path, read_single(path))])

    def _lessons(self) -> Iterator[bytes | str]:
        from spamfilter.accounts.roles import reader_options

        label = self._options.label
        reader = Reader(_warn, **reader_options(label)) if label else Reader(_warn)
        return (mail.raw for path in self._paths() for mail in reader.messages([path]))

    def _classify(self) -> None:
        flags = self._options.flags
        if not self._engine.known().ready:
            _warn(advice(self._engine))
        named = self._options.any_of("bB") and ("t" not in flags or "T" in flags)
        for path in self._paths():
            for source, raw in self._messages(path):
                if line := _report(self._noted(raw, scoring.score(self._engine, raw)), flags):
                    _print(f"{source} {line}" if named else line)

    def _noted(self, raw: bytes | str, score: Score) -> Score:
        """Log a verdict, and keep it for the exit code. An empty message is unsure: an error would end a batch."""
        if isinstance(raw, bytes) and is_empty(raw):
            score.verdict, score.probability = "unsure", 0.5
        self._verdict = score.verdict
        self._log(f"{_HEADER}: {_bogosity(score)}")
        return score

    def _pass_through(self) -> None:
        def judge(raw: bytes) -> list[Header]:
            if options.any_of(_REGISTERING):
                self._register([raw])
            if options.any_of("M" + _REGISTERING) or is_empty(raw):  # no delivery
                return [(_HEADER, _bogosity(self._noted(raw, scoring.score(self._engine, raw))))]
            score, records[:] = scoring.score_delivery(self._engine, raw, "bogofilter")
            return [(_HEADER, _bogosity(self._noted(raw, score)))]

        options = self._options
        records: list[Judgement] = []
        source = os.open(options.input, os.O_RDONLY) if options.input else 0
        passthrough = Passthrough(source, _create(options.output, source) if options.output else 1)
        (passthrough.mbox if "M" in options.flags else passthrough.message)(judge, _HEADER.encode())
        if records:
            scoring.record(self._engine, records, _warn)

    def _register(self, messages: Iterable[bytes | str]) -> None:
        from spamfilter.actions.correct import teach

        engine, flags, count = self._engine, self._options.flags, 0

        def lessons() -> Iterator[Entry | Identity]:
            nonlocal count
            for raw in messages:
                count += 1
                if label := self._options.label:  # a new label replaces the old, which is all that -Ns and -Sn ask
                    yield engine.entry(raw, label)
                elif (old := engine.learned([engine.identify(raw)])[0]) and old.label == (
                    SPAM if "S" in flags else HAM
                ):
                    yield Identity(old.digest)

        teach(engine, lessons(), description := "bogofilter -" + "".join(each for each in "SNsn" if each in flags))
        self._log(f"{description}: {plural(count, 'message')}")
        if "v" in flags:
            print(f"# {plural(count, 'message')}", file=sys.stderr)

    def _log(self, line: str) -> None:
        if "l" in self._options.flags:
            syslog.syslog(syslog.LOG_MAIL | syslog.LOG_INFO, line)


def _bogosity(score: Score) -> str:
    line = f"{score.verdict.title()}, tests=bogofilter, spamicity={score.probability:.6f}, version={__version__}"
    # KMail takes "yes" or "spam" anywhere in the header for the verdict, so neither may come here, nor a pattern.
    return line + ", truncated=true" * score.truncated + f", rule={score.rule.partition(' ')[0]}" * bool(score.rule)


def _report(score: Score, flags: str) -> str:
    letter = score.verdict[0].upper()
    if flags.count("T") > 1:
        return f"{score.probability:.16f}"
    if "T" in flags:
        return f"{letter} {score.probability:.6g}"
    if "t" in flags:
        return f"{letter} {score.probability:.6f}"
    return f"{_HEADER}: {_bogosity(score)}" if "v" in flags else ""


def _create(path: str, source: int) -> int:
    if os.path.isfile(path) and os.path.samestat(os.stat(path), os.fstat(source)):
        raise SettingsError(f"{path} is both the input and the output")
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)


def _print(line: str) -> None:
    """Write a line in one piece: Claws Mail reads each reply with a single call."""
    with open(1, "wb", closefd=False) as stdout:
        stdout.write(os.fsencode(line) + b"\n")


def _warn(text: str) -> None:
    with suppress(OSError):
        os.write(2, f"spamfilter-bogofilter: {printable(text)}\n".encode())


def _run(args: Sequence[str]) -> int:
    try:
        options = parse(args)
    except SettingsError:
        if asks_for_passthrough(args):
            Passthrough().copy()
        raise
    with closing(Call(options)) as call:
        return call.run()


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are small: threads cost more than they save
    try:
        code = _run(sys.argv[1:])
    except BaseException as error:
        _warn(describe(error))
        code = ERROR
    sys.exit(code)
