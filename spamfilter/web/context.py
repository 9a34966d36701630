"""What a request has: an engine of its own, the user whose mail is shown, and the way back after a form."""

import time
from dataclasses import dataclass, field
from itertools import islice

from flask import current_app, g, request, session, url_for

from spamfilter.accounts.trouble import Trouble, troubles_of
from spamfilter.actions.report import users
from spamfilter.engine import Engine
from spamfilter.history.history import Query
from spamfilter.history.rows import now
from spamfilter.settings import Settings

MOST_USERS = 500  # that the list to choose from holds


@dataclass
class Site:
    """What all requests share."""

    settings: Settings
    is_demo: bool = False
    users: set[str] = field(default_factory=set)  # whom the history has named,
    users_until: int = 0  # up to this time


def site() -> Site:
    shared: Site = current_app.extensions["spamfilter"]
    return shared


def engine() -> Engine:
    if "engine" not in g:
        g.engine = Engine(site().settings)
    opened: Engine = g.engine
    return opened


def close_engine(_: BaseException | None) -> None:
    if opened := g.pop("engine", None):
        opened.close()


def chosen_user() -> str:
    """Return the user whose mail is shown; empty for everyone's mail, and for the site's rules and lessons."""
    return request.values.get("user", "")


def known_users() -> list[str]:
    shared, until = site(), now() - 60_000_000  # a row may be written a little after its time
    shared.users |= {row.user for row in engine().history.search(Query(since=shared.users_until))}
    shared.users_until = until
    return list(islice(sorted({*shared.users, *users(engine()), chosen_user()} - {""}), MOST_USERS))


def troubles() -> list[Trouble]:
    return [] if site().is_demo else troubles_of(engine().for_user(chosen_user()))


def link(endpoint: str, **values: object) -> str:
    """Link to a page, for the same user."""
    values = {"user": chosen_user(), **values}
    return url_for(endpoint, **{name: value for name, value in values.items() if value})  # type: ignore[arg-type]


def take_notice() -> object:
    """Return what the last form did, once, and only while that is news."""
    when, notice = session.pop("notice", (0, None))
    return notice if time.time() - when < 60 else None
