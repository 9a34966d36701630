"""`status`, `stats` and `doctor`."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from typing import Any

import click

from spamfilter.accounts.holding import held_lessons
from spamfilter.accounts.trouble import Trouble, troubles_of
from spamfilter.actions import report
from spamfilter.actions.identify import history_of
from spamfilter.actions.status import models_in_words, own_models
from spamfilter.actions.status import status as status_of
from spamfilter.cli import common
from spamfilter.cli.rows import json_line
from spamfilter.counts import Language, Totals
from spamfilter.display import plural, printable
from spamfilter.engine import Engine
from spamfilter.errors import SpamfilterError
from spamfilter.features.vector import READER, SCHEME
from spamfilter.history.stats import Period, in_words, trend
from spamfilter.presence import daemon_of
from spamfilter.reasons import language_in_words
from spamfilter.settings import config_path
from spamfilter.store.records import FORMAT

_USERS_SHOWN = 20
_BAR = 30  # columns


@click.command()
@common.format_option("text", "json")
@common.store_options
def status(output_format: str, **flags: Any) -> None:
    """Say whether the filter is ready, what it has learned, and where that is kept.

    \b
      spamfilter status
    """
    facts = _status_facts(engine := common.open_engine(**flags))
    if output_format == "json":
        click.echo(json_line(facts), nl=False)
    else:
        click.echo("\n".join(map(printable, _status_lines(facts, own_models(engine)))))


def _status_facts(engine: Engine) -> dict[str, Any]:
    learned, last_learned, lately = asdict(status_of(engine)), report.last_learned(engine), report.lately(engine)
    daemon = daemon_of(engine.location)
    return {
        "store": learned.pop("location"),
        "config": config_path(),
        "bytes": engine.site.size(),
        "format": FORMAT,
        "scheme": SCHEME,
        "reader": READER,
        "ready": engine.known().ready,
        **learned,
        "user": engine.user,
        "users": report.users(engine),
        "daemon": daemon and {"running": daemon.is_running, "addresses": daemon.addresses},
        "troubles": [trouble._asdict() for trouble in troubles_of(engine)],
        "held_lessons": [held._asdict() for held in held_lessons(engine)],
        "languages": [
            {"name": each.name, "ham": each.ham, "spam": each.spam, "spam_only": each.spam_only}
            for each in report.languages(engine)
        ],
        "keep": engine.settings.keep,
        "last_learned": common.local_time(last_learned).isoformat() if last_learned else None,
        "lately": lately._asdict() | {"since": common.local_time(lately.since).isoformat() if lately.since else None},
    }


def _trouble_lines(troubles: Sequence[Trouble]) -> list[str]:
    return ["Needs attention.", *(printable(str(trouble)) for trouble in troubles), ""] if troubles else []


def _status_lines(facts: dict[str, Any], own: dict[str, Totals]) -> Iterator[str]:
    yield from _trouble_lines([Trouble(**fields) for fields in facts["troubles"]])
    if not facts["ready"] and not facts["user"] and own:
        yield f"Each user has a model of their own: {models_in_words(own)}. `--user NAME` shows one."
    elif not facts["ready"]:
        yield f"Not ready: {facts['advice']}."
    elif facts["user"] and facts["user"] not in facts["users"]:
        yield f"No user {facts['user']} has taught this store, so their mail gets the site's verdicts."
    elif facts["daemon"] and not facts["daemon"]["running"]:
        yield "The store works, but the daemon that served it is not running; `spamfilter doctor` says more."
    elif not facts["troubles"]:
        yield f"Working, but {facts['advice']}." if facts["advice"] else "Ready."
    unlabelled = f", {facts['unlabelled']:,} unlabelled" if facts["unlabelled"] else ""
    yield f"Learned:   {facts['ham']:,} ham, {facts['spam']:,} spam{unlabelled}; {plural(facts['features'], 'feature')}"
    for at, language in enumerate(facts["languages"]):
        yield f"{'' if at else 'Languages:':11}{language_in_words(Language(**language))}"
    if facts["ready"]:
        listed = "; `spamfilter check --suspects` lists them" if facts["doubted"] else ""
        yield f"Doubted:   {plural(facts['doubted'], 'label')}{listed}"
    if facts["stale"]:
        yield f"Stale:     {plural(facts['stale'], 'message')} read by an older release; `sync` or `learn` rereads them"
    if facts["last_learned"]:
        yield f"Last time: {facts['last_learned'][:16].replace('T', ' ')}"
    if (lately := facts["lately"])["since"]:
        yield (
            f"Lately:    taught {plural(lately['learned'], 'message')} since {lately['since'][:10]}; corrected on "
            f"{lately['false_alarms']} ham that it called spam and {lately['misses']} spam that it let through"
        )
    elif facts["last_learned"]:
        yield f"Lately:    taught nothing in {report.LATELY_DAYS} days"
    if users := facts["users"]:
        more = f" and {len(users) - _USERS_SHOWN:,} more; --format json lists all" * (len(users) > _USERS_SHOWN)
        yield f"Users:     {', '.join(users[:_USERS_SHOWN])}{more}"
    if daemon := facts["daemon"]:
        yield f"Daemon:    {'running' if daemon['running'] else 'not running'} ({', '.join(daemon['addresses'])})"
    size = "" if facts["bytes"] is None else f" ({facts['bytes'] / 1e6:.1f} MB)"
    yield f"Store:     {facts['store']}{size}"
    yield f"Settings:  {facts['config']}"


@click.command()
@click.option("--weeks", "most", type=click.IntRange(1, 520), default=12, show_default=True, help="How far back.")
@click.option("--user", help="Only this user's mail.")
@common.format_option("text", "json")
@common.db_option
def stats(most: int, user: str | None, output_format: str, **flags: Any) -> None:
    """Say how much spam was caught and missed, and how much real mail was rescued, week by week.

    \b
      spamfilter stats
      spamfilter stats --user ann --format json

    It counts the verdicts in `history`. A mistake counts once it has been corrected.
    """
    history_of(engine := common.open_engine(**flags))
    site, users = report.weeks(engine, user, most)
    troubles = troubles_of(engine, user)
    if output_format == "json":
        facts = {"users": {name: _week_facts(each) for name, each in users.items()}}
        click.echo(json_line(_week_facts(site) | facts | {"troubles": [each._asdict() for each in troubles]}), nl=False)
        return
    click.echo("\n".join([*_trouble_lines(troubles), *_week_lines(site)]))
    for name, weeks in users.items() if user is None else ():
        click.echo("\n".join(["", f"For {printable(name)}:", *_week_lines(weeks)]))


def _week_facts(weeks: Sequence[Period]) -> dict[str, Any]:
    each = [
        asdict(week) | {"start": common.local_time(week.start).isoformat(), "caught": week.caught} for week in weeks
    ]
    return each[0] | {"trend": trend(weeks), "weeks": each}


def _week_lines(weeks: Sequence[Period]) -> Iterator[str]:
    yield from in_words(weeks)
    if not any(week.messages for week in weeks):
        return
    yield ""
    yield f"{'7 days from':11}{'mail':>8}{'caught':>8}{'missed':>8}{'rescued':>9}  # caught  o missed  ! rescued"
    longest = max(_BAR, *(week.mistaken_or_caught for week in weeks))
    for week in weeks:
        parts = ("#", week.caught), ("o", week.missed), ("!", week.rescued)
        bar = "".join(sign * max(round(count * _BAR / longest), count > 0) for sign, count in parts)
        numbers = f"{week.messages:8,}{week.caught:8,}{week.missed:8,}{week.rescued:9,}"
        yield f"{common.local_time(week.start):%Y-%m-%d} {numbers}  {bar}".rstrip()


@click.command()
@click.option(
    "--quiet-days",
    type=click.FloatRange(0, 10_000),
    default=3,
    show_default=True,
    help="Warn if no mail has been filtered for so long.",
)
@common.format_option("text", "jsonl")
@common.db_option
def doctor(quiet_days: float, output_format: str, **flags: Any) -> None:
    """Check that mail is being filtered and that lessons arrive, and say what to do if not.

    It exits with 0 if all is well, 1 after a warning and 2 after a problem, as monitors expect.

    \b
      spamfilter doctor
    """
    from spamfilter.actions.doctor import LEVELS, Finding, examine

    try:
        with closing(common.open_engine(**flags)) as engine:
            findings = list(examine(engine, quiet_days))
    except SpamfilterError as error:
        findings = [Finding("settings", "problem", str(error), "no command works until that is mended")]
    worst = max(LEVELS.index(finding.level) for finding in findings)
    if output_format == "jsonl":
        click.echo("".join(json_line(finding._asdict()) for finding in findings), nl=False)
        sys.exit(worst)
    troubled = dict.fromkeys(finding.topic for finding in findings if finding.level != "ok")
    click.echo(printable(f"Needs attention: {', '.join(troubled)}." if worst else "All is well."))
    for topic, level, text, remedy in findings:
        click.echo(printable(f"{level:8} {topic}: {text}."))
        if remedy:
            click.echo(printable(f"{'':8} {remedy[0].upper()}{remedy[1:]}."))
    sys.exit(worst)
