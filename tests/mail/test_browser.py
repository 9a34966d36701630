"""The HTML reader against Chromium. Losing a word that the browser shows is the worse mistake, so none may be lost."""

import random
import re

import pytest

from spamfilter.mail.budget import Budget
from spamfilter.mail.content import charset_label
from spamfilter.mail.decoding import decode_text
from spamfilter.mail.html.page import Page
from spamfilter.mail.index import read_index
from spamfilter.mail.mime import Walk
from spamfilter.mail.sources import read_single
from tests.helpers.long_mail import words

pytestmark = pytest.mark.slow

# A text is seen if it has a size, lies on the page, is not clipped or faded away, and differs from what is behind it.
SEEN_TEXTS = """() => {
  const channels = colour => [...colour.match(/[\\d.]+/g).map(Number), 1];
  function isSeen(node) {
    const range = new Range(), own = getComputedStyle(node.parentElement), ink = channels(own.color);
    range.selectNodeContents(node);
    let {left, top, right, bottom} = range.getBoundingClientRect(), opacity = ink[3], behind;
    for (let box = node.parentElement; box; box = box.parentElement) {
      const style = getComputedStyle(box), edges = box.getBoundingClientRect();
      opacity *= style.opacity;
      if (style.overflow != 'visible' && style.display != 'inline') {
        [top, bottom] = [Math.max(top, edges.top), Math.min(bottom, edges.bottom)];
        [left, right] = [Math.max(left, edges.left), Math.min(right, edges.right)];
      }
      if (style.backgroundImage != 'none') behind ??= [999, 999, 999];
      if (channels(style.backgroundColor)[3] >= 0.5) behind ??= channels(style.backgroundColor);
    }
    const contrast = Math.max(...[0, 1, 2].map(at => Math.abs(ink[at] - (behind ?? [255, 255, 255])[at])));
    return own.visibility == 'visible' && parseFloat(own.fontSize) >= 3 && opacity >= 0.1 && contrast > 16
      && right - Math.max(left, 0) >= 2 && bottom - Math.max(top, 0) >= 3;
  }
  const nodes = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), seen = [];
  while (nodes.nextNode()) if (isSeen(nodes.currentNode)) seen.push(nodes.currentNode.data);
  return [seen.join(' '), document.body.innerText];
}"""
HIDING = """display:none visibility:hidden font-size:0 font-size:1px opacity:0 color:#fff color:transparent
    color:rgba(0,0,0,0) background:#000 height:0;overflow:hidden max-height:0;overflow:hidden
    position:absolute;left:-9999px display:none!important transform:scale(0)""".split()
SHOWING = """display:block display:inline visibility:visible font-size:14px font-size:2em opacity:.9 color:#000
    color:navy color:inherit background:#00f background:none height:0 overflow:hidden display:block!important
    font-size:medium color:#ggg display:nothing margin-left:-5px""".split()
SELECTORS = """.a .b .c p span div>p .a_.b .a.b #x div_span p+p [lang] [lang=en] b,.c * p:first-child span:not(.a)
    .a:hover td""".split()
MEDIA = ["{}"] * 6 + ["@media print{{{}}}", "@media screen{{{}}}", "@media (max-width:400px){{{}}}"]
TAGS = [*(f"<{name} {{}}>{{}}</{name}>" for name in ("div", "p", "span", "b", "font")), "<p {}>{}"]
TAGS += ["<table><tr><td {}>{}</td></tr></table>"]
ATTRIBUTES = ["", "", "class=a", "class=b", "class='a b'", "class=c", "id=x", "lang=en", "color=white", "bgcolor=black"]


def generated_page(seed):
    chance, fresh = random.Random(seed), iter(words(200).split())

    def style():
        return chance.choice(HIDING if chance.random() < 0.4 else SHOWING)

    def element(depth):
        inner = "".join(element(depth + 1) for _ in range(chance.randrange(3) if depth < 3 else 0))
        attributes = chance.choice(ATTRIBUTES) + (f' style="{style()}"' if chance.random() < 0.4 else "")
        return chance.choice(TAGS).format(attributes, f" {next(fresh)} {inner} {next(fresh)} ")

    rules = (f"{chance.choice(SELECTORS).replace('_', ' ')}{{{style()}}}" for _ in range(chance.randrange(5)))
    sheet = "".join(chance.choice(MEDIA).format(rule) for rule in rules)
    return f"{chance.choice(['', '<!DOCTYPE html>'])}<style>{sheet}</style><body>{element(0)}{element(0)}{element(0)}"


def whole_words(text):
    return set(re.findall(r"(?<!\S)[A-Za-z]{4,20}(?!\S)", text))


@pytest.fixture(scope="module")
def seen_in(chromium):
    """Return a function from HTML to the words that Chromium shows. It runs no script and fetches nothing."""
    context = chromium.new_context(java_script_enabled=False, offline=True)
    context.route("**/*", lambda route: route.abort())
    tab = context.new_page()

    def seen(source):
        tab.set_content(re.sub("(?i)http-equiv", "no-refresh", source), wait_until="domcontentloaded")
        return set.intersection(*map(whole_words, tab.evaluate(SEEN_TEXTS)))

    yield seen
    context.unroute_all(behavior="wait")
    context.close()


def test_generated_pages_lose_no_word_and_keep_few_hidden_ones(seen_in):
    hidden = kept = 0
    for source in map(generated_page, range(400)):
        seen, read = seen_in(source), whole_words(Page(source, Budget()).text)
        assert seen <= read, source
        hidden += len(set(re.findall(r" (w[a-z]{4}) ", source)) - seen)
        kept += len(read - seen)
    assert kept < hidden / 4


def test_recent_mail_loses_no_word(seen_in, corpus):
    pages = 0
    for _, path in read_index(str(corpus("recent") / "index")):
        for part in Walk(read_single(path)).parts:
            if part.content_type == "text/html":
                source, pages = decode_text(part.content, charset_label(part), "utf-8"), pages + 1
                read = Page(source, Budget()).text
                assert not [word for word in seen_in(source) if word not in read], path
    assert pages > 200
