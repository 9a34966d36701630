import csv
import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter import Filter, read_mail
from spamfilter.mail.tables import Columns, read_table
from spamfilter.mail.texts import Texts
from tests.helpers.stores import cli
from tests.helpers.support import json_lines, mail, mails, run

ROWS = [("ham", "See you, then"), ("spam", 'Win; "now",\n恭喜中奖'), ("ham", "plain")]
BODIES = [(label, raw.decode().partition("\n\n")[2]) for label in ("ham", "spam") for raw in mails(label, 40)]


def table(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


CLEAN = table([("label", "text"), *ROWS], lineterminator="\n")
OBJECTS = [{"Text": text, "label": label} for label, text in ROWS]
FORMS = {
    "clean.csv": CLEAN.encode(),
    "crlf.CSV": CLEAN.replace("\n", "\r\n").encode(),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "excel.csv": table(
        [
            ["\ufeffsep=;"],
            ["Text, and labels", ""],
            [],
            ["", " TEXT ", "Label"],
            *([n, t, f" {c.upper()}"] for n, (c, t) in enumerate(ROWS)),
            ["", "", ""],
        ],
        delimiter=";",
    ).encode(),
    "numbers.tsv": table([("label", "text"), *((int(c == "spam"), t) for c, t in ROWS)], delimiter="\t").encode(),
    "lines.jsonl": "\r\n\r\n".join(json.dumps({"Label": c == "spam", "text": t}) for c, t in ROWS).encode("utf-8-sig"),
    "no header.csv": ("\ufeff\n" + table(ROWS)).encode(),
    "no header, label last.csv": table([(t, int(c == "spam")) for c, t in ROWS], delimiter=";").encode(),
    "no header.tsv": table(ROWS, delimiter="\t").encode(),
    "array.json": json.dumps(OBJECTS, indent=2).encode("utf-8-sig"),
    "array.jsonl": json.dumps(OBJECTS).encode(),
    "lines.json": "\n".join(map(json.dumps, OBJECTS)).encode(),
    "wrapped.json.gz": gzip.compress(json.dumps({"version": 1, "data": OBJECTS}).encode()),
    "arrays.json": json.dumps(ROWS).encode(),
    "arrays with a header.json": json.dumps([("label", "text"), *ROWS]).encode(),
}


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.filterwarnings("error")
def test_every_form_gives_the_same_rows(save, name):
    path = save(name, FORMS[name])
    assert [(("ham", "spam")[row.is_spam], row.text) for row in Texts().rows(str(path), True)] == ROWS
    assert list(read_mail(path)) == [text for _, text in ROWS]


@given(st.lists(st.text('a ,;\t"\n|', min_size=1).map("x{}".format), max_size=5), st.sampled_from(",;\t|"))
def test_what_a_spreadsheet_writes_is_read_back(texts, delimiter):
    file = io.StringIO(table([("text", "label"), *((t, 1) for t in texts)], delimiter=delimiter), newline=None)
    assert [row.text for row in read_table(file, "t", "csv", Columns(), True, print)] == texts


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("step", [1, -1], ids=["label first", "label last"])
@given(texts=st.lists(st.sampled_from(['"late', 'fine"', '"so" it is', 'a "b', "text", "c, d"]), min_size=1))
def test_a_stray_quote_in_tsv_swallows_no_row(texts, header, step):
    rows = [("label", "text")] * header + [("ham", text) for text in texts]
    file = io.StringIO("".join("\t".join(row[::step]) + "\n" for row in rows))
    assert [row.text for row in read_table(file, "t", "tsv", Columns(), True, pytest.fail)] == texts


@pytest.mark.parametrize(
    ("name", "content", "texts", "said"),
    [
        ("a.csv", "label,text,,\nham,a,,\nspam,b, c,\nham,d,,e", ["a", "b, c", "d,,e"], "row 3 and 1 more: the text"),
        ("a.csv", "text,Unnamed: 1,label\na,b,ham", ["a,b"], "joined"),
        ("a.tsv", "label\ttext\nham\ta\tb", ["a\tb"], "joined"),
        ("a.csv", "ham,a\nspam,b, c", ["a", "b, c"], "joined"),
        ("a.csv", "text,label,\na,ham,b", ["a"], "row 2: words in a column with no name were left out"),
        ("a.csv", "7,ham,a,b,0\n8,spam,c,d,1", ["a\n\nb", "c\n\nd"], "column 2, and the text from 3 and 4"),
        ("a.csv", 'label,text\nham,"a\nspam,b"', ["a\nspam,b"], "row 2: quotation marks join"),
        ("a.tsv", 'label\ttext\nyes\t"a\nno\tb"', ["a\nno\tb"], "row 2: quotation marks join"),
        ("a.tsv", 'text\n"a\nb"', ["a\nb"], "row 2: quotation marks join"),
    ],
)
def test_what_is_in_doubt_is_named(save, name, content, texts, said):
    with pytest.warns(UserWarning, match=said):
        assert list(read_mail(save(name, content))) == texts


def test_learn_and_eval_warn_once(save):
    path = save("a.csv", table([("label", "text", ""), *BODIES, ("spam", "Win", " now")]))
    assert cli("learn", "--corpus", path).count("row 82: the text goes on") == 1
    assert run("eval", path).stderr.count(b"row 82: the text goes on") == 1


def test_labelled_texts_are_told_from_an_index_under_any_name(save):
    assert "2 new" in cli("learn", "--corpus", save("SMSSpamCollection", "ham\tSee you at six\nspam\tWin\n"))
    assert "no such file" in cli("learn", "--corpus", save("index", "ham\tOld mail/a b c\n"), code=1)
    save("a b c", mail("ham", 1))
    cli("learn", "--corpus", save("index", "ham\ta b c\n"))
    assert Filter().learn(mail("ham", 1), "ham").known == 1


def test_tsv_with_no_quoting_and_a_single_column(save):
    texts = ['"Hello" she said', '"never closed', "plain, too"]
    assert list(read_mail(save("a.tsv", "label\ttext\n" + "".join(f"ham\t{text}\n" for text in texts)))) == texts
    assert list(read_mail(save("a.csv", "text\none, two\n"))) == ["one, two"]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.csv", "label,text\nham,a\n\nmaybe,b", "row 4: the label 'maybe' is unknown"),
        ("a.csv", "label,text\n,a", "row 2: there is no label"),
        ("a.csv", "A title\nv1,v2\nham,a", "Its columns: 'v1', 'v2'"),
        ("a.csv", "label,text,Text\nham,a,b", "two columns named 'text'"),
        ("a.csv", "text,label\na,b,ham", "row 2: it has more cells"),
        ("a.csv", "ham,a\nhm,b", "With no header, one column must hold only labels"),
        ("a.csv", "0,1,a\n1,0,b", "With no header, one column must hold only labels"),
        ("a.tsv", "ham,a\nspam,b", "Its columns: 'ham,a'"),
        ("a.csv", "0,1\nham,a", "Its columns: '0', '1'"),
        ("a.json", '[{"text": "a", "label": 0},\n{"text": ', "line 2: it is not a JSON array"),
        ("a.json", '[{"text": "a", "label": 0}, 7]', "row 2: it is not a JSON object"),
        pytest.param("a.json", "[" * 100_000, "nested too deeply", id="deep"),
        ("a.csv", 'label,text\nham,"a\nspam,b', "row 2: a quotation mark"),
        ("a.csv", "label,text\nham,a\nspam,发票".encode("gbk"), "line 3: this is not utf-8; give its --encoding"),
        ("a.csv", CLEAN.encode("utf-16"), "--encoding"),
        ("a.jsonl", '{"text": "a", "label": 0}\n[1]', "line 2: it is not a JSON object"),
        ("a.jsonl", '{"body": "a", "label": 0}', "--text-column. Its columns: 'body', 'label'"),
        ("a.csv", "", "no mail in"),
    ],
)
def test_a_fault_is_named_before_anything_is_learned(save, db, name, content, said):
    assert said in cli("learn", "--corpus", save(name, content), code=1)
    assert not db.exists()


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16"])
def test_other_columns_and_encodings(save, encoding):
    path = save("a.txt", "Kind,Subject,Body\nspam,发票,优惠\n".encode(encoding))
    columns = "--label-column", "kind", "--text-column", "subject", "--text-column", "body"
    cli("learn", "--corpus", path, "--table", "csv", "--encoding", encoding, *columns)
    assert Filter().learn("发票\n\n优惠", "spam").known == 1
    text = save("text.csv", "From: 发票\n".encode(encoding))
    assert json_lines("tokens", "--text", "--encoding", encoding, text)[0]["tokens"]["body"] == ["from", "发票"]


def test_options_that_would_do_nothing_are_refused(save):
    message = save("a.eml", mail("ham", 1))
    assert "--default-charset" in cli("score", "--encoding", "gbk", message, code=1)
    assert "no columns" in cli("score", "--id-column", "id", message, code=1)
    assert "no encoding" in cli("score", "--encoding", "base64", "--text", message, code=2)


def test_rows_with_the_other_label_are_not_learned(save):
    assert "skipped 2 of the rows" in cli("learn", "--spam", save("a.csv", CLEAN))
    assert (Filter().status().ham, Filter().status().spam) == (0, 1)


def test_score_carries_an_id_through_a_pipe(trained):
    piped = table([("ID", "text"), ("=1", BODIES[0][1]), ("007", BODIES[-1][1])]).encode()
    flags = "score", "--table", "csv", "--id-column", "id"
    rows = json_lines(*flags, stdin=piped)
    assert [(row["id"], row["log_odds"]) for row in rows] == [
        ("=1", trained.score(BODIES[0][1]).log_odds),
        ("007", trained.score(BODIES[-1][1]).log_odds),
    ]
    lines = run(*flags, "--format", "tsv", stdin=piped).stdout.splitlines()
    assert [line.split(b"\t")[-1] for line in lines] == [b"id", b"'=1", b"007"]


def test_eval_campaigns_and_forget_take_a_table(save, tmp_path):
    path = save("a.csv", table([("label", "text"), *BODIES]))
    done = run("eval", path, "--report", tmp_path / "report.html")
    assert (done.stdout.startswith(b"spamfilter caught "), b"shuffled" in done.stderr) == (True, True)
    assert "80 messages" in cli("campaigns", path)
    cli("learn", "--corpus", path)
    assert "Forgot 80" in cli("forget", path)
