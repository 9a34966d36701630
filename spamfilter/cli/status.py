import time
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

from spamfilter import language_notes
from spamfilter.accounts.holding import HeldLessons, held_lessons
from spamfilter.cli import common
from spamfilter.cli.rows import json_line
from spamfilter.counts import Language
from spamfilter.display import plural, printable
from spamfilter.engine import Engine
from spamfilter.features.vector import READER, SCHEME
from spamfilter.presence import daemon_of
from spamfilter.settings import config_path
from spamfilter.store.records import FORMAT

_LATELY_DAYS = 30
_USERS_SHOWN = 20


@click.command()
@common.format_option("text", "json")
@common.store_options
def command(output_format: str, **flags: Any) -> None:
    """Say whether the filter is ready, what it has learned, and where that is kept.

    \b
      spamfilter status
    """
    facts = _facts(common.open_engine(**flags))
    if output_format == "json":
        click.echo(json_line(facts), nl=False)
    else:
        click.echo("\n".join(map(printable, _lines(facts))))


def _facts(engine: Engine) -> dict[str, Any]:
    status, upkeep = asdict(engine.status()), engine.upkeep
    since, last_learned = (time.time() - _LATELY_DAYS * 86400) * 1e6, upkeep.last_learned()
    runs = [run for run in upkeep.runs() if run.time > since and not run.undone]
    daemon = daemon_of(engine.location)
    return {
        "store": status.pop("location"),
        "config": config_path(),
        "bytes": upkeep.size(),
        "format": FORMAT,
        "scheme": SCHEME,
        "reader": READER,
        "ready": engine.known().ready,
        **status,
        "user": engine.ledger.store.user,
        "users": upkeep.users(),
        "daemon": daemon and {"running": daemon.is_running, "addresses": daemon.addresses},
        "held_lessons": [held._asdict() for held in held_lessons(engine)],
        "languages": [
            {"name": each.name, "ham": each.ham, "spam": each.spam, "spam_only": each.spam_only}
            for each in language_notes.listed(engine.count_source.state())
        ],
        "keep": engine.settings.keep,
        "last_learned": common.local_time(last_learned).isoformat() if last_learned else None,
        "lately": {
            "since": common.local_time(runs[-1].time).isoformat() if runs else None,
            "learned": sum(run.new + run.relabelled for run in runs),
            "relabelled": sum(run.relabelled for run in runs),
            "false_alarms": sum(run.false_alarms for run in runs),
            "misses": sum(run.misses for run in runs),
        },
    }


def _lines(facts: dict[str, Any]) -> Iterator[str]:
    if not facts["ready"]:
        yield f"Not ready: {facts['advice']}."
    elif facts["user"] and facts["user"] not in facts["users"]:
        yield f"No user {facts['user']} has taught this store, so their mail gets the site's verdicts."
    elif facts["daemon"] and not facts["daemon"]["running"]:
        yield "The store works, but the daemon that served it is not running; `spamfilter doctor` says more."
    else:
        yield f"Working, but {facts['advice']}." if facts["advice"] else "Ready."
    for held in (HeldLessons(**fields) for fields in facts["held_lessons"]):
        yield f"Held:      {held.text}; {held.remedy}"
    unlabelled = f", {facts['unlabelled']:,} unlabelled" if facts["unlabelled"] else ""
    yield f"Learned:   {facts['ham']:,} ham, {facts['spam']:,} spam{unlabelled}; {plural(facts['features'], 'feature')}"
    for at, language in enumerate(facts["languages"]):
        yield f"{'' if at else 'Languages:':11}{language_notes.in_words(Language(**language))}"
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
        yield f"Lately:    taught nothing in {_LATELY_DAYS} days"
    if users := facts["users"]:
        more = f" and {len(users) - _USERS_SHOWN:,} more; --format json lists all" * (len(users) > _USERS_SHOWN)
        yield f"Users:     {', '.join(users[:_USERS_SHOWN])}{more}"
    if daemon := facts["daemon"]:
        yield f"Daemon:    {'running' if daemon['running'] else 'not running'} ({', '.join(daemon['addresses'])})"
    size = "" if facts["bytes"] is None else f" ({facts['bytes'] / 1e6:.1f} MB)"
    yield f"Store:     {facts['store']}{size}"
    yield f"Settings:  {facts['config']}"
