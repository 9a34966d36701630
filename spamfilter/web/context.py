"""What a request has: engines of its own, the user whose mail is shown, the history, and the way back after a form."""

from dataclasses import dataclass, field

from flask import current_app, g, request, url_for

from spamfilter.accounts.trouble import Trouble, troubles_of
from spamfilter.actions.listing import Listing
from spamfilter.actions.report import users
from spamfilter.actions.suspects import Suspects
from spamfilter.engine import Engine
from spamfilter.history.stats import Labelled
from spamfilter.models import DEFAULT_MODEL
from spamfilter.settings import Settings
from spamfilter.web.notices import Memory

MOST_USERS = 500  # that the list to choose from holds


@dataclass
class Site:
    """What all requests share."""

    settings: Settings
    is_demo: bool = False
    listing: Listing = field(default_factory=Listing)
    suspects: Suspects = field(default_factory=Suspects)
    memory: Memory = field(default_factory=Memory)


def site() -> Site:
    shared: Site = current_app.extensions["spamfilter"]
    return shared


def engine() -> Engine:
    """Return an engine with the default model. Only that one has users, and rules and lessons are the same in all."""
    settings = site().settings
    return _open(settings if settings.model == DEFAULT_MODEL else settings._replace(model=DEFAULT_MODEL, alpha=None))


def scoring_engine() -> Engine:
    """Return an engine with the model that judges the mail."""
    return _open(site().settings)


def _open(settings: Settings) -> Engine:
    engines: dict[str, Engine] = g.setdefault("engines", {})
    if settings.model not in engines:
        engines[settings.model] = Engine(settings)
    return engines[settings.model]


def close_engines(_: BaseException | None) -> None:
    for opened in g.pop("engines", {}).values():
        opened.close()


def all_mail() -> list[Labelled]:
    if "all_mail" not in g:
        g.all_mail = site().listing.read(engine())
    rows: list[Labelled] = g.all_mail
    return rows


def chosen_user() -> str:
    """Return the user whose mail is shown; empty for everyone's."""
    return request.values.get("user", "")


def known_users() -> list[str]:
    return sorted({*(row.user for row, _ in all_mail()), *users(engine()), chosen_user()} - {""})[:MOST_USERS]


def troubles() -> list[Trouble]:
    return [] if site().is_demo else troubles_of(engine().for_user(chosen_user()))


def link(endpoint: str, **values: object) -> str:
    """Link to a page, for the same user."""
    values = {"user": chosen_user(), **values}
    return url_for(endpoint, **{name: value for name, value in values.items() if value})  # type: ignore[arg-type]


def here() -> str:
    """Return the link that shows this screen again as it is now."""
    return str(g.get("here") or request.full_path.rstrip("?"))
