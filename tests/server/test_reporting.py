"""The daemon's history and metrics."""

import json
from http.client import HTTPConnection

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.helpers.daemon import ANY_PORT, negotiation, request, serving, transaction
from tests.helpers.stores import cli
from tests.helpers.support import eventually, mail, mails, sent_by, write_mbox

pytestmark = pytest.mark.slow

HAM, SPAM = mail("ham", 900), mail("spam", 900)


def scraped(daemon):
    connection = HTTPConnection("127.0.0.1", daemon.port("metrics"))
    connection.request("GET", "/metrics")
    families = text_string_to_metric_families(connection.getresponse().read().decode())
    return {" ".join([each.name, *each.labels.values()]): each.value for family in families for each in family.samples}


def test_every_verdict_is_recorded_by_the_time_it_stops(on_each_backend):
    with serving() as daemon:
        for raw in mails("ham", 30, 900):
            daemon.send(request("CHECK", raw, "User: ann"))
        daemon.send(negotiation() + transaction(SPAM), "milter")
    rows = [json.loads(line) for line in cli("history", "--format", "jsonl").splitlines()]
    expected = [("milter", "reader@example.org", "spam"), *[("spamd", "ann", "ham")] * 30]
    assert [(row["route"], row["user"], row["verdict"]) for row in rows] == expected


def test_a_new_rule_applies_at_once(on_each_backend):
    asked = request("SYMBOLS", sent_by(HAM, "ads@shop.example"), "User: ann")
    with serving() as daemon:
        assert daemon.send(asked).endswith(b"SPAMFILTER_HAM")
        cli("rules", "block", "@shop.example", "--user", "ann")
        assert daemon.send(asked).endswith(b"Spam: True ; 5.0 / 5.0\r\n\r\nSPAMFILTER_SPAM,SPAMFILTER_BLOCK")


def test_a_history_that_cannot_be_written_gives_one_warning(trained, db):
    db.with_name("store.db.history").mkdir()
    with serving("--metrics", ANY_PORT) as daemon:
        eventually(
            lambda: (
                b"Spam: True" in daemon.send(request("CHECK", SPAM))
                and scraped(daemon)["spamfilter_failures_total history"] > 5
            )
        )
        assert daemon.log.count("the history cannot be written") == 1


def test_metrics_are_summed_over_the_workers(trained, db):
    with serving("--metrics", ANY_PORT, "--allow-tell") as daemon:
        daemon.send(b"nonsense\r\n\r\n", "metrics")
        for raw in [HAM] * 20 + [SPAM] * 10:
            daemon.send(request("CHECK", raw))
        daemon.send(request("TELL", SPAM, "Message-class: spam", "Set: local"))
        scraped(daemon)
        db.write_bytes(b"nonsense" * 99)
        daemon.send(request("CHECK", HAM))
        counts = scraped(daemon)
    names = "verdicts_total ham", "verdicts_total spam", "lessons_total spam", "failures_total scan"
    assert [counts[f"spamfilter_{name}"] for name in (*names, "scan_seconds_count")] == [20, 10, 1, 1, 30]


def test_lessons_are_counted_whoever_teaches_them(on_each_backend, tmp_path):
    def lessons():
        return [scraped(daemon)[f"spamfilter_lessons_total {label}"] for label in ("ham", "spam", "forget")]

    with serving("--metrics", ANY_PORT) as daemon:
        assert lessons() == [0, 0, 0]
        on_each_backend.learn([*mails("ham", 3, 900), mail("ham", 1)], "ham")
        on_each_backend.forget(HAM)
        assert lessons() == [3, 0, 1]
        cli("learn", "--spam", write_mbox(tmp_path / "box", mails("spam", 2, 900)), "--user", "ann")
        assert lessons() == [3, 2, 1]
