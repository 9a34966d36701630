"""Read bogofilter's command line."""

import getopt
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from spamfilter.counts import HAM, SPAM, Label
from spamfilter.errors import SettingsError

HELP = """\
Usage: spamfilter-bogofilter [OPTIONS] < MESSAGE

spamfilter, called the way bogofilter is. Exits 0 for spam, 1 for ham, 2 for unsure and 3 on an error.

  spamfilter-bogofilter -e -p < message.eml
  spamfilter-bogofilter -s -B ~/Maildir/.Junk

  -p, --passthrough           Copy the message, with an X-Bogosity header.
  -e, --ham-true              Exit 0 for every verdict.
  -v, --verbosity             Print the X-Bogosity line, or how many messages were registered.
  -t, --terse                 Print S, H or U and the probability.
  -T, --fixed-terse-format    The same, in the form meant for scripts. -TT prints the probability alone.
  -s, --register-spam         Learn as spam.
  -n, --register-ham          Learn as ham.
  -S, --unregister-spam       Forget it, if it was learned as spam.
  -N, --unregister-nonspam    Forget it, if it was learned as ham.
  -I, --input-file FILE       Read FILE instead of standard input.
  -O, --output-file FILE      With -p, write FILE instead of standard output.
  -M, --classify-mbox         The input is an mbox.
  -b, --classify-stdin        Read the names of files and folders from standard input.
  -B, --classify-files PATH...
                              Read the files and folders named.
  -d, --bogofilter-dir DIR    Use the store DIR/store.db.
  -l, --use-syslog            Log each result to syslog too.
  -V, --version               Print the version.
  -h, --help                  Print this.

-u, -q, -C and --unicode are accepted and change nothing.
"""

# The letter that stands for each long name. A name that takes a value ends in "=".
_LETTERS = {
    "passthrough": "p",
    "ham-true": "e",
    "verbosity": "v",
    "terse": "t",
    "fixed-terse-format": "T",
    "register-spam": "s",
    "register-ham": "n",
    "unregister-spam": "S",
    "unregister-nonspam": "N",
    "input-file=": "I",
    "output-file=": "O",
    "classify-mbox": "M",
    "classify-stdin": "b",
    "classify-files": "B",
    "bogofilter-dir=": "d",
    "use-syslog": "l",
    "version": "V",
    "help": "h",
    "update-as-scored": "u",
    "quiet": "q",
    "no-config-file": "C",
}
_SHORT = "".join(letter + ":" * name.endswith("=") for name, letter in _LETTERS.items())
_LONG = {f"--{name.rstrip('=')}": letter for name, letter in _LETTERS.items()}
_CONFLICTS = ("sn", "SN", "sS", "nN", "bB", "bI", "BI", "pb", "pB")
_CUTOFFS = ("o", "spam-cutoff", "ham-cutoff")


class Options(NamedTuple):
    flags: str  # a letter for each option given, repeats included
    paths: list[str]
    input: str | None
    output: str | None
    db: str | None

    @property
    def label(self) -> Label | None:
        """The label to learn, if any."""
        return SPAM if "s" in self.flags else HAM if "n" in self.flags else None

    def any_of(self, letters: str) -> bool:
        return any(letter in self.flags for letter in letters)


def parse(args: Sequence[str]) -> Options:
    args = [part for arg in args for part in (arg.split("=", 1) if arg.startswith("--classify-files=") else [arg])]
    try:
        pairs, paths = getopt.gnu_getopt(args, _SHORT, [*_LETTERS, "unicode="])
    except getopt.GetoptError as error:
        raise SettingsError(_explain(error)) from error
    given = [(_LONG.get(name, name[1:]), value) for name, value in pairs if name != "--unicode"]
    flags, values = "".join(letter for letter, _ in given), dict(given)
    for pair in _CONFLICTS:
        if set(pair) <= set(flags):
            raise SettingsError(f"-{pair[0]} and -{pair[1]} cannot be used together")
    if paths and "B" not in flags:
        raise SettingsError(f"unexpected argument {paths[0]!r}; name files with -I or -B")
    if "B" in flags and not paths:
        raise SettingsError("-B needs a file or folder")
    if "O" in flags and "p" not in flags:
        raise SettingsError("-O needs -p")
    return Options(flags, paths, values.get("I"), values.get("O"), _store(values.get("d")))


def asks_for_passthrough(args: Sequence[str]) -> bool:
    """Tell whether a command line that cannot be parsed expects the message back."""
    return any(re.match(r"--pass|-[^-dIO]*p", arg) for arg in args)


def _store(folder: str | None) -> str | None:
    if not folder and not os.environ.get("SPAMFILTER_DB"):
        folder = os.environ.get("BOGOFILTER_DIR")
    return os.path.join(folder, "store.db") if folder else None


def _explain(error: getopt.GetoptError) -> str:
    if "not recognized" not in error.msg:
        return error.msg
    name = f"-{error.opt}" if len(error.opt) == 1 else f"--{error.opt}"
    instead = "set cost_ratio and unsure_above instead" if error.opt in _CUTOFFS else "-h lists the options that are"
    return f"{name} is not supported; {instead}"
