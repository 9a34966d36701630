"""What `sync` prints of a pass."""

import click

from spamfilter.accounts.job import Event, Job, Report
from spamfilter.accounts.survey import Survey
from spamfilter.cli import common
from spamfilter.counts import CAUTIOUS, ENOUGH
from spamfilter.display import fit, plural, printable
from spamfilter.samples import warn_of_samples

_ANSWERED = {"accept": "Accepted", "drop": "Dropped"}


def show_event(event: Event, dry_run: bool) -> None:
    """Print a line for a drag or a filing, and in a dry run for every lesson."""
    if dry_run or not event.inferred:
        line = f"{event.action:4}  {fit(event.folder, 12)}  {fit(event.sender, 24)}  {fit(event.subject, 34)}"
        click.echo(line.rstrip())


def too_old(report: Report) -> str:
    return f"Left out the {plural(report.too_old, 'oldest message')}, since the server limits how much is downloaded."


def show_roles(found: Survey) -> None:
    roles = found.roles | {listing.folder: "sent" for listing in found.sent}
    for role in dict.fromkeys(roles.values()):
        titles = [folder.title for folder, its_role in roles.items() if its_role == role]
        click.echo(printable(f"{role.capitalize()}: {', '.join(titles)}"))


def counted(report: Report, job: Job) -> str:
    learned, filed = ("would learn", "would file") if job.dry_run else ("learned", "filed")
    parts = [f"{learned} {report.done['ham']:,} ham and {report.done['spam']:,} spam"]
    parts += [f"{filed} {report.done['file']:,} into Junk"] * job.move
    parts += [f"{filed} {report.done['unsure']:,} as unsure"] * bool(report.done["unsure"])
    back = "would bring" if job.dry_run else "brought"
    parts += [f"{back} {report.done['back']:,} back to the inbox"] * bool(report.done["back"])
    parts += [f"{report.waiting:,} in the grace period"] * bool(report.waiting)
    return f"{plural(report.fetched, 'message')} new or moved: {', '.join(parts)}."


def sum_up(report: Report, job: Job, heading: str = "") -> None:
    for sentence in report.renamed:
        click.echo(printable(heading + sentence))
    if report.first or report.renamed or job.dry_run:
        show_roles(report.found)
    click.echo(printable(heading + counted(report, job)))
    if job.answer:
        verb = f"Would {job.answer}" if job.dry_run else _ANSWERED[job.answer]
        click.echo(printable(f"{heading}{verb} {plural(report.answered, 'held lesson')}."))
    if report.held:
        click.echo(printable(f"{heading}Lessons held: {report.held.text}; {report.held.remedy}."))
    if report.too_old:
        click.echo(too_old(report))
    if report.sent:
        click.echo(f"Noted whom you wrote to in {plural(report.sent, 'sent message')}; their mail is not junked.")
    if report.first and not job.dry_run:
        warn_of_samples(job.engine, common.warn)
        if (known := job.engine.known()).ready and min(known.ham, known.spam) < ENOUGH:
            click.echo(CAUTIOUS)
    if not job.dry_run:
        common.hint(job.engine)
