import json
import os
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from sklearn.metrics import roc_auc_score

from tests.helpers.support import mail, mails, run, write_mbox

pytestmark = pytest.mark.slow

FOLDERS = ("--ham", "ham.mbox", "--spam", "spam.mbox")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for label in ("ham", "spam"):
        write_mbox(tmp_path / f"{label}.mbox", mails(label, 20))
    monkeypatch.setenv("PYTHONPATH", os.getcwd())
    monkeypatch.chdir(tmp_path)
    return tmp_path


def figures(*args, **options):
    return json.loads(run("eval", *args, "--format", "json", **options).stdout)


def write_index(folder, labelled):
    for number, (_, raw) in enumerate(labelled):
        (folder / f"{number}.eml").write_bytes(raw)
    (folder / "index").write_text("".join(f"{label} {number}.eml\n" for number, (label, _) in enumerate(labelled)))


def scores(folder):
    return [line.split() for line in (folder / "scores").read_text().splitlines()]


def test_folders_are_mixed_and_the_figures_are_those_of_the_scores(folder, db):
    found = figures(*FOLDERS, "--scores", "scores")
    is_spam, log_odds = zip(*((label == "spam", float(score)) for label, score in scores(folder)), strict=True)
    assert 0 < sum(is_spam[:20]) < 20
    assert found["roc_error_percent"] == pytest.approx(100 - 100 * roc_auc_score(is_spam, log_odds))
    assert [sum(counts.values()) for counts in found["verdicts"].values()] == [20, 20]
    assert not db.exists()


def test_junk_within_a_tree_is_not_ham_and_the_inbox_is_not_spam(folder):
    (folder / "Mail").mkdir()
    write_mbox(folder / "Mail/Inbox", mails("ham", 3))
    write_mbox(folder / "Mail/Junk", mails("spam", 2))
    for spam in ("Mail/Junk", "Mail"):
        found = figures("--ham", "Mail", "--spam", spam)
        assert (found["ham"], found["spam"]) == (3, 2)


def test_text_has_every_table_and_admits_too_little_ham():
    text = " ".join(run("eval", *FOLDERS, "--delay", "5").stdout.decode().split())
    for expected in "5 messages later", "(1-ROCA)%", "missed at 0.1%", "TCR at 999", "called unsure", "2,995, not 20":
        assert expected in text


def test_an_index_keeps_its_order_unless_asked_for_dates(folder):
    labels = ["ham", "ham", "spam", "ham", "spam"]
    days = [b"05 Mar", b"04 Mar", b"never", b"02 Mar", b"01 Mar"]
    write_index(folder, [(y, mail(y, n).replace(b"04 Mar", days[n])) for n, y in enumerate(labels)])
    run("eval", "index", "--scores", "scores")
    assert [label for label, _ in scores(folder)] == labels
    done = run("eval", "index", "--scores", "scores", "--order", "date")
    assert [label for label, _ in scores(folder)] == ["spam", "ham", "ham", "ham", "spam"]
    assert b"no date in 1 message" in done.stderr


def test_models_and_score_files_side_by_side(folder):
    alone = figures(*FOLDERS, "--model", "poisson", "--folds", "4", "--scores", "scores")
    saved = "\ufeff# as an editor saved it\r\n\r\n" + (folder / "scores").read_text().upper().replace("\n", "\r\n")
    (folder / "saved").write_bytes(saved.encode())
    (folder / "chances").write_text("ham 0\n" * 19 + "ham 1\n" + "spam 0.9\n" * 10 + "spam 1.0\n" * 10)
    found = figures(
        *FOLDERS, "--folds=4", "--model=fieldwise", "--model=poisson", "--against=saved", "--against=chances"
    )
    poisson, from_file, chances = found["others"]
    assert found["name"] == "fieldwise"
    assert poisson | {"others": [], "conclusion": alone["conclusion"]} == alone
    assert from_file == poisson | {"name": "saved", "title": "saved", "is_ours": False}
    assert chances["roc_error_percent"] == pytest.approx(100 * 15 / 400)
    assert chances["verdicts"]["spam"] == {"ham": 0, "unsure": 10, "spam": 10}


@pytest.mark.parametrize(
    ("args", "code", "cause"),
    [
        (["--ham", "ham.mbox"], 2, "both --ham and --spam"),
        (["index", *FOLDERS], 2, "either an INDEX"),
        (["--ham", "-", "--spam", "-"], 2, "standard input"),
        (["--ham", "ham.mbox", "--spam", "nowhere"], 1, "nowhere: no such"),
        (["--ham", "ham.mbox", "--spam", "-"], 1, "there is no spam"),
        (["ham.mbox"], 1, "line 1"),
        ([*FOLDERS, "--folds", "2", "--feedback", "mistakes"], 2, "--folds"),
        ([*FOLDERS, "--delay", "2", "--feedback", "mistakes"], 2, "--delay"),
        ([*FOLDERS, "--budget", "nan"], 2, "--budget"),
        ([*FOLDERS, "--plot", "roc.gif"], 2, ".png or .svg"),
        ([*FOLDERS, "--scores", "s", "--model", "tan", "--model", "lda"], 2, "one --model"),
        ([*FOLDERS, "--scores", "./ham.mbox"], 2, "overwritten"),
        (["no-index", "--report", "nowhere/r.html"], 1, "nowhere/r.html"),
        ([*FOLDERS, "--against", "ham.mbox"], 1, "ham.mbox, line 1"),
        ([*FOLDERS, "--against", "short", "--scores", "s"], 1, "short scores 1 ham and 1 spam"),
    ],
)
def test_refusals_name_the_cause_and_leave_no_file(folder, args, code, cause):
    (folder / "short").write_text("ham -1\nspam 1\n")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert cause in run("eval", *args, code=code).stderr.decode()
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_missing_extra_is_found_before_any_mail_is_read(folder):
    (folder / "matplotlib.py").write_text("raise ModuleNotFoundError('matplotlib')")
    assert b".[report]" in run("eval", "no-index", "--plot", "roc.png", code=1).stderr


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def test_the_report_is_offline_and_mail_text_stays_text(folder):
    subject = '发票 </summary><script>alert(1)</script><img src="x"> {{ 7*7 }} $\\frac$'
    misfiled = re.sub(rb"Subject: .*", lambda _: f"Subject: {subject}\x1b\u202e".encode(), mail("spam", 77))
    (folder / "别的 $^$").write_text("ham -1\n" * 21 + "spam 3\n" * 20)
    options = ["--folds", "3", "--report", "r.html", "--plot", "roc.SVG", "--against", "别的 $^$"]
    done = run("eval", *FOLDERS, "--ham", "-", *options, stdin=misfiled)

    page = Page(folder / "r.html")
    assert b"Warning" not in done.stderr
    assert subject in page.text
    assert not {"\x1b", "\u202e"} & set(page.text)
    assert not {"script", "a", "link"} & {tag for tag, _ in page.tags}
    pictures = {attrs["alt"]: attrs["src"][:18] for tag, attrs in page.tags if tag == "img"}
    titles = ["ROC", "Reliability", "Cost against threshold", "Fisher projection"]
    assert pictures == dict.fromkeys(titles, "data:image/svg+xml")
    assert "path" in {tag for tag, _ in page.tags}  # an edge of the network
    assert ElementTree.parse(folder / "roc.SVG").getroot().tag.endswith("svg")


@pytest.mark.parametrize("spam", [mail("spam", 0), mail("ham", 0)], ids=["distinct", "the same"])
def test_a_report_on_two_messages(folder, spam):
    write_index(folder, [("ham", mail("ham", 0)), ("spam", spam)])
    done = run("eval", "index", "--report", "r.html", "--plot", "roc.png")
    assert b"Warning" not in done.stderr
    assert (b"both ham and spam" in done.stderr) == (spam == mail("ham", 0))
    assert "Learning curve" in Page(folder / "r.html").text
    assert (folder / "roc.png").read_bytes().startswith(b"\x89PNG")


def test_it_writes_over_an_earlier_output_but_not_over_mail(tmp_path):
    ham, spam = (write_mbox(tmp_path / name, mails(name, 5)) for name in ("ham", "spam"))
    other, before = write_mbox(tmp_path / "other", mails("ham", 1)), ham.read_bytes()
    for _ in range(2):
        run("eval", "--ham", ham, "--spam", spam, "--scores", tmp_path / "scores")
    assert b"overwritten" in run("eval", "--ham", other, "--spam", spam, "--scores", ham, code=2).stderr
    assert ham.read_bytes() == before
