"""`setup --server`: show what would change, ask, and do it."""

import os
from difflib import unified_diff
from typing import Any

import click

from spamfilter.actions import set_up_server
from spamfilter.actions.set_up_server import Changes
from spamfilter.cli import common
from spamfilter.cli.questions import Questions, say
from spamfilter.display import printable
from spamfilter.errors import SettingsError, SpamfilterError
from spamfilter.settings import config_path
from spamfilter.setup import postfix
from spamfilter.setup.config_file import text_of
from spamfilter.setup.server_plan import Wishes, plan, server_config


def run(ask: Questions, undo: bool, **wishes: Any) -> None:
    if os.geteuid():
        raise SettingsError("only root can set up a mail server")
    _undo(ask) if undo else _set_up(Wishes(**wishes), ask)


def _set_up(wishes: Wishes, ask: Questions) -> None:
    changes = set_up_server.changes_for(planned := plan(wishes))
    _show(changes)
    say(*[f"It would add the system user {planned.user}."] * (not set_up_server.has_user(planned)))
    say(
        f"It would give {os.path.dirname(planned.store)} to {planned.user}, learn from every mailbox, start the daemon "
        "and the timer, and reload Dovecot and Postfix. The timer also files unread spam of the last 14 days."
    )
    for line in postfix.passing_by(planned.address):
        common.warn(f"mail from outside would miss the milter, since master.cf has `{line}`; add $smtpd_milters there")
    if not ask.dare("Do all that?"):
        say("Nothing was changed. To do it, answer yes or add --yes.")
        return
    failures: list[str] = []
    for sentence in set_up_server.apply(planned, changes, failures.append):
        say(sentence)
    if failures:
        raise SpamfilterError(f"it is set up, but {'; and '.join(failures)}")
    say("Done. `spamfilter doctor` checks that all is working, and `spamfilter setup --server --undo` takes it back.")
    if os.path.abspath(config_path()) != str(server_config()):
        say(f"You have settings of your own, so for the server's, set SPAMFILTER_CONFIG={server_config()}.")


def _undo(ask: Questions) -> None:
    _show(changes := set_up_server.changes_to_undo())
    if not ask.dare("Do that, and stop what setup started?"):
        say("Nothing was changed. To do it, answer yes or add --yes.")
        return
    set_up_server.undo(changes, common.warn)
    say("Done. The store and its settings, the daemon's user and the users' folders stay.")


def _show(changes: Changes) -> None:
    for path, text in changes.files.items():
        present = text_of(path)
        click.echo(
            printable(f"It would {'remove' if text is None else 'write' if present is None else 'change'} {path}:")
        )
        lines = list(unified_diff((present or "").splitlines(), (text or "").splitlines(), lineterm=""))[2:]
        click.echo("".join(f"  {printable(line)}\n" for line in lines if not line.startswith("@@")))
    for name, value in changes.postfix.items():
        click.echo("It would change in Postfix:")
        click.echo(f"  -{name} = {printable(postfix.setting(name, expanded=False))}\n  +{name} = {printable(value)}\n")
