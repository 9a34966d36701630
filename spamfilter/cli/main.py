"""Find the subcommand, and turn every expected failure into one line on stderr."""

import atexit
import gc
import io
import os
import sys
from functools import partial
from importlib import import_module

import click

from spamfilter import __version__
from spamfilter.cli.common import warn
from spamfilter.cli.help import GROUPS, list_in_groups, list_options
from spamfilter.errors import SpamfilterError, describe
from spamfilter.features import bag

COMMANDS = [*" ".join(GROUPS.values()).split(), "token"]  # the last is only for `setup` to save
# Modules with several commands, each under its own name. Any other is `command` in the module of its name.
_SHARED = {
    "learn": "learn forget",
    "explain": "explain tokens",
    "report": "status stats doctor",
    "log": "log undo redo",
    "maintain": "check prune backup restore",
}
_BUILD = "interpreted" if bag.__file__.endswith(".py") else "compiled"


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        home = next((module for module, names in _SHARED.items() if cmd_name in names.split()), None)
        module = import_module(f"spamfilter.cli.{home or cmd_name}")
        command: click.Command = getattr(module, cmd_name if home else "command")
        command.name = cmd_name
        command.format_options = partial(list_options, command)  # type: ignore[method-assign]
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        list_in_groups(self, ctx, formatter)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, list(args))
        except click.UsageError:
            if "filter" not in args:
                raise
            # Leave the flags to `filter`, which passes the message on when one is wrong.
            at = args.index("filter")
            return super().parse_args(ctx, ["filter", *args[:at], *args[at + 1 :]])

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except KeyboardInterrupt:
            sys.exit(130)
        except BrokenPipeError:
            _stop_writing()
            sys.exit(141)
        except SpamfilterError as error:
            warn(str(error))
            sys.exit(1)
        except OSError as error:
            warn(describe(error))
            _stop_writing()
            sys.exit(1)


def _stop_writing() -> None:
    """Keep Python's last flush of stdout from failing again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message=f"%(prog)s %(version)s ({_BUILD})")
@click.option("--db", hidden=True)
def cli(db: str | None) -> None:
    """A spam filter that learns from your mail, and can unlearn.

    \b
      spamfilter setup
      spamfilter score inbox.mbox
      spamfilter learn --spam inbox.mbox --row 6

    Real mail is called ham, and what the filter has learned is kept in its store. A SOURCE is a mailbox, a message, a
    folder of them, a table, or imaps://USER@HOST/FOLDER. None, or -, is standard input.
    """
    if db:  # people put it before the subcommand too
        os.environ["SPAMFILTER_DB"] = db


def main() -> None:
    # The matrices here are small: threads cost more to start than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A batch of mail is many objects but no cycles, so looking for cycles often is wasted.
    gc.set_threshold(100_000)
    gc.freeze()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    atexit.register(gc.freeze)  # spares the last, full collection
    cli(prog_name="spamfilter")
