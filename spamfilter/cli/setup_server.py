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
from spamfilter.errors import SettingsError
from spamfilter.settings import config_path
from spamfilter.setup import postfix
from spamfilter.setup.server_plan import Wishes, plan, server_config, text_of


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
    for sentence in set_up_server.apply(planned, changes, common.warn):
        say(sentence)
    say("Done. `spamfilter doctor` checks that all is working, and `spamfilter setup --server --undo` takes it back.")
    if os.path.abspath(config_path()) != str(server_config()):
        say(f"You have settings of your own, so for the server's, set SPAMFILTER_CONFIG={server_config()}.")


def _undo(ask: Questions) -> None:
    _show(changes := set_up_server.changes_to_undo())
    if not ask.dare("Do that, and stop what setup started?"):
        say("Nothing was changed. To do it, answer yes or add --yes.")
        return
    set_up_server.undo(changes, common.warn)
    say("Done. The store, the daemon's user and the users' folders stay.")


def _show(changes: Changes) -> None:
    for path, text in changes.files.items():
        present = text_of(path)
        click.echo(
            printable(f"It would {'remove' if text is None else 'write' if present is None else 'change'} {path}:")
        )
        lines = list(unified_diff((present or "").splitlines(), (text or "").splitlines(), lineterm=""))[2:]
        click.echo("".join(f"  {printable(line)}\n" for line in lines if not line.startswith("@@")))
    if changes.milters != (present_milters := postfix.milters()):
        click.echo("It would change in Postfix:")
        for sign, milters in (("-", present_milters), ("+", changes.milters)):
            click.echo(printable(f"  {sign}{postfix.MILTERS} = {' '.join(milters)}"))
        click.echo()
