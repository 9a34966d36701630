"""Only the browser that opened the printed link may see the page, and only the page itself may post to it."""

import hmac
import re
import secrets
from urllib.parse import urlencode

from flask import Flask, abort, redirect, request, session
from werkzeug import Response

# Any port will do, since a tunnel may end at another. Any other name could have been pointed here by its owner.
_OWN_HOST = r"(?i)(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guard(app: Flask, secret: str, port: int) -> None:
    app.secret_key, form_token = secrets.token_bytes(32), secrets.token_urlsafe(24)
    app.config.update(SESSION_COOKIE_NAME=f"spamfilter-{port}", SESSION_COOKIE_SAMESITE="Lax")
    app.jinja_env.globals["form_token"] = form_token

    @app.before_request
    def admit() -> Response | None:
        if not re.fullmatch(_OWN_HOST, request.headers.get("Host", "")):
            abort(400, "This page answers only at 127.0.0.1 or localhost.")
        if request.endpoint == "static":
            return None
        if request.method == "GET" and _same(request.args.get("key", ""), secret):
            session["admitted"] = True
            rest = urlencode([pair for pair in request.args.items(multi=True) if pair[0] != "key"])
            return redirect(f"/{request.path.lstrip('/')}{'?' * bool(rest)}{rest}")
        if not session.get("admitted"):
            abort(403, "Open the link that `spamfilter web` printed. It makes a new one each time it starts.")
        if request.method not in ("GET", "HEAD"):
            is_own = request.headers.get("Origin", own := f"http://{request.headers['Host']}") == own
            if not is_own or not _same(request.form.get("token", ""), form_token):
                abort(403, "That form did not come from this page, so nothing was changed. Reload, and try again.")
        return None

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
