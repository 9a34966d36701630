import sys
from typing import IO, Any

import click

from spamfilter.actions import senders
from spamfilter.cli import common
from spamfilter.cli.rows import json_line
from spamfilter.display import in_own_script, plural, printable
from spamfilter.errors import SourceError, SpamfilterError
from spamfilter.policy.patterns import ALLOW, BLOCK, read_rules
from spamfilter.policy.typed import cautions, parse_senders

_LONGEST_LIST = 16 << 20  # bytes
_options = common.together(common.db_option, click.option("--user", help="For this user's mail alone."))
_patterns = click.argument("patterns", nargs=-1, required=True, metavar="PATTERN...")


@click.group(invoke_without_command=True)
@_options
@click.pass_context
def command(context: click.Context, /, **flags: Any) -> None:
    """Always allow, or always block, an address or a domain.

    \b
      spamfilter rules allow ann@example.org @example.net
      spamfilter rules block @deals.example.com --user bob@example.org
      spamfilter rules import ~/.spamassassin/user_prefs

    A PATTERN is an address, as a mail program copies it if you like, or a domain with its subdomains. A user's rule
    beats the site's, and then the more exact pattern wins. Mail that fails DMARC is not allowed by a rule.
    `spamfilter undo` takes a change back.
    """
    given = {name: value for name, value in flags.items() if value is not None}
    context.default_map = dict.fromkeys(command.commands, given)  # people put the options before the verb too
    if not context.invoked_subcommand:
        context.invoke(list_rules, **flags)


@command.command()
@_patterns
@_options
def allow(patterns: tuple[str, ...], **flags: Any) -> None:
    """Call mail from these senders ham."""
    _set(ALLOW, patterns, flags)


@command.command()
@_patterns
@_options
def block(patterns: tuple[str, ...], **flags: Any) -> None:
    """Call mail from these senders spam."""
    _set(BLOCK, patterns, flags)


@command.command()
@_patterns
@_options
def remove(patterns: tuple[str, ...], **flags: Any) -> None:
    """Remove the rules that have these patterns."""
    rules = senders.rules(engine := common.open_engine(**flags))
    # A domain may have become a public suffix since its rule was made.
    parsed = [each for text in patterns for each in ([text] if text in rules else parse_senders(text, None))]
    if missing := [in_own_script(pattern) for pattern in parsed if pattern not in rules]:
        raise SpamfilterError(f"there is no rule for {missing[0]}{_whose(flags)}; `spamfilter rules list` shows them")
    senders.change_rules(engine, dict.fromkeys(parsed), " ".join(["rules remove", *parsed]))
    for pattern in parsed:
        click.echo(f"Removed the rule to {rules[pattern].action} {in_own_script(pattern)}{_whose(flags)}.")


@command.command("list")
@common.format_option("text", "jsonl")
@_options
def list_rules(output_format: str, **flags: Any) -> None:
    """Print the site's rules, or one user's, in the form that `import` reads."""
    engine = common.open_engine(**flags)
    rules = senders.rules(engine)
    for pattern in sorted(rules, key=lambda pattern: pattern.split("@")[::-1]):
        action, time = rules[pattern]
        fields = {"action": action, "pattern": pattern, "user": flags["user"] or ""}
        line = json_line(fields | {"time": common.local_time(time).isoformat()})
        click.echo(line if output_format == "jsonl" else f"{action} {pattern}\n", nl=False)
    if not flags["user"] and (users := senders.users_with_rules(engine)):
        common.warn(f"these users have rules of their own, which --user shows: {', '.join(users)}")
    elif not rules:
        common.warn(f"there are no rules{_whose(flags)}; `spamfilter rules allow ADDRESS` makes one")


@command.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--allow", "bare_action", flag_value=ALLOW, help="Allow the patterns that stand alone on a line.")
@click.option("--block", "bare_action", flag_value=BLOCK, help="Block them.")
@_options
def import_rules(file: IO[bytes], bare_action: str | None, **flags: Any) -> None:
    """Add the rules in a file, or in - for standard input.

    A line is `allow PATTERN`, `block PATTERN`, or one of SpamAssassin's, such as `welcomelist_from *@example.org`.
    """
    data = file.read(_LONGEST_LIST + 1)
    if len(data) > _LONGEST_LIST or b"\0" in data:
        raise SourceError(f"{file.name} must be text in UTF-8, of at most {_LONGEST_LIST >> 20} MiB")
    found = read_rules(data.decode("utf-8-sig", "surrogateescape").splitlines(), bare_action)
    for problem in found.problems:
        common.warn(f"skipped {problem}")
    if not found.rules:
        raise SourceError(f"found no rules in {file.name}")
    run = senders.change_rules(common.open_engine(**flags), found.rules, f"rules import {file.name}")
    others = f" Passed over {plural(found.other_lines, 'line')} of other settings." if found.other_lines else ""
    click.echo(f"Read {plural(len(found.rules), 'rule')}{_whose(flags)}: {run.rules if run else 0:,} changed.{others}")
    if found.loosened:
        common.warn(f"{plural(found.loosened, 'line')} asked for proof of the sender; here only DMARC must not fail")
    sys.exit(bool(found.problems))


def _set(action: str, patterns: tuple[str, ...], flags: dict[str, Any]) -> None:
    parsed = [pattern for text in patterns for pattern in parse_senders(text, action)]
    engine = common.open_engine(**flags)
    if senders.is_new_user(engine):
        common.warn(f"no mail has come for {engine.user} yet; to the milter, a user is a whole address in lower case")
    run = senders.change_rules(engine, dict.fromkeys(parsed, action), " ".join(["rules", action, *parsed]))
    for pattern in parsed:
        whom = f"{pattern[1:]} and its subdomains" if pattern.startswith("@") else pattern
        verdict = "ham" if action == ALLOW else "spam"
        click.echo(f"Mail from {in_own_script(whom)}{_whose(flags)} is {'now' if run else 'already'} {verdict}.")
    for caution in cautions(parsed):
        common.warn(caution)


def _whose(flags: dict[str, Any]) -> str:
    return f" for {printable(flags['user'])}" if flags["user"] else ""
