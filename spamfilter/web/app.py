"""Put the page together, and serve it on loopback."""

import gc
import secrets
import socket
from collections.abc import Callable
from contextlib import closing, suppress

from flask import Flask, render_template
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from spamfilter.display import in_own_script, plural, printable
from spamfilter.engine import Engine
from spamfilter.errors import SpamfilterError, describe
from spamfilter.web import context, texts
from spamfilter.web.forms import forms
from spamfilter.web.guard import guard
from spamfilter.web.pages import pages

_LARGEST_FORM = 1 << 18


def make_app(site: context.Site, secret: str, port: int, warn: Callable[[str], object]) -> Flask:
    app = Flask(__name__)
    app.extensions["spamfilter"] = site
    app.jinja_options = {"finalize": texts.as_text, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals.update(
        link=context.link,
        chosen_user=context.chosen_user,
        known_users=context.known_users,
        troubles=context.troubles,
        here=context.here,
        take_notice=site.memory.take_notice,
        showing=secrets.token_hex,
        plural=plural,
        is_demo=site.is_demo,
    )
    app.jinja_env.filters.update(
        when=texts.when,
        subject=texts.subject,
        sender_name=texts.sender_name,
        plain=texts.plain,
        anchor=texts.anchor,
        printable=printable,
        own_script=in_own_script,
        number="{:,}".format,
        sentence=lambda text: text[:1].upper() + text[1:],
    )
    guard(app, secret, port)
    app.register_blueprint(pages)
    app.register_blueprint(forms)
    app.teardown_request(context.close_engines)

    @app.errorhandler(Exception)
    def explain(error: Exception) -> tuple[str, int]:
        if isinstance(error, HTTPException):
            return render_template("error.html", title=error.name, text=error.description), error.code or 500
        if not isinstance(error, SpamfilterError):
            warn(describe(error))
        return render_template("error.html", title="That did not work", text=describe(error)), 500

    return app


def serve(
    site: context.Site, listener: socket.socket, announce: Callable[[str], object], warn: Callable[[str], object]
) -> None:
    """Serve until interrupted. `announce` is given the link."""
    secret, port = secrets.token_urlsafe(24), listener.getsockname()[1]
    app = make_app(site, secret, port, warn)
    server = create_server(app, sockets=[listener], ident="", max_request_body_size=_LARGEST_FORM, threads=8)
    with suppress(SpamfilterError), closing(Engine(site.settings)) as engine:  # the first screen reports any error
        site.listing.read(engine)
    gc.freeze()  # or each full collection would walk through all those rows
    announce(f"http://127.0.0.1:{port}/?key={secret}")
    with closing(site.suspects):
        server.run()
