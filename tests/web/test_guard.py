import re
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest

from tests.helpers.stores import cli
from tests.helpers.web import web

pytestmark = pytest.mark.slow


@pytest.fixture
def ask():
    def send(path, form=None, **headers):
        connection = HTTPConnection("127.0.0.1", parts.port)
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        connection.request("POST" if form else "GET", path, form and urlencode(form), headers)
        response = connection.getresponse()
        return response.status, response.headers, response.read().decode()

    with web() as link:
        parts = urlsplit(link)
        send.entry, send.origin = f"/?{parts.query}", f"http://{parts.netloc}"
        send.cookie = send(send.entry)[1]["Set-Cookie"].partition(";")[0]
        yield send


def test_every_page_needs_the_secret_and_our_own_host(ask):
    for path in ("/", "/overview", "/rules", "/lessons"):
        status, headers, _ = ask(path, Cookie=ask.cookie)
        assert (status, headers["Content-Security-Policy"][:18]) == (200, "default-src 'none'")
        assert [ask(path + query)[0] for query in ("", "?key=wrong", "?key=%E5%BA%97")] == [403] * 3
        assert ask(path, Cookie=ask.cookie, Host="127.0.0.1.example.net")[0] == 400
    assert ask(ask.entry, Host="example.net")[0] == 400
    assert ask("/", Cookie=ask.cookie, Host="localhost:9999")[0] == 200


def test_only_the_page_itself_may_post(ask):
    token = re.search('name="token" value="(.*?)"', ask("/rules", Cookie=ask.cookie)[2])[1]
    form = {"do": "block", "pattern": "a@example.org", "token": token, "back": "//example.net"}
    assert ask("/rule", form)[0] == 403
    assert ask("/rule", form | {"token": ""}, Cookie=ask.cookie)[0] == 403
    for origin in ("http://example.net", "http://127.0.0.1:1", "null"):
        assert ask("/rule", form, Cookie=ask.cookie, Origin=origin)[0] == 403
    assert "no rules" in cli("rules")
    status, headers, _ = ask("/rule", form, Cookie=ask.cookie, Origin=ask.origin)
    assert (status, headers["Location"], cli("rules")) == (303, "/", "block a@example.org\n")


def test_odd_requests_and_a_broken_store_get_a_page_that_says_so(ask, db):
    paths = f"/?before={10**30}", "/?view=x", "/mail/zzzzzzzzzzz", "/lessons?first=-1&user=%00%ff", "/rules?first=x"
    assert [ask(path, Cookie=ask.cookie)[0] for path in paths] == [200, 404, 404, 200, 200]
    db.write_bytes(b"nonsense" * 99)
    assert "is not a spamfilter store" in ask("/lessons", Cookie=ask.cookie)[2]
