import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.mail.budget import Budget
from spamfilter.mail.html import values
from spamfilter.mail.html.page import Page


@pytest.mark.parametrize(
    ("source", "shown", "hidden"),
    [
        ("a < b and 1<2", "a < b and 1<2", ""),
        ('<p title="a>b">one</P><script>if (a<b) two</SCRIPT>three', "one three", ""),
        ("<title>tab</title>page", "page", ""),
        ('fr<span style="DISPLAY: none">xx<b>y</b></span>ee', "free", "xx y"),
        ("<div hidden>a<div>b</div>c</div>d", "d", "a b c"),
        ('<input type="hidden">a<div aria-hidden="true" class="a hidden b">b</div>', "a b", ""),
        ('<table><td style="font-size:0px">a<p style="font-size:14px">b</p></table>c', "b c", "a"),
        ("<style>.x{display:none} p .x{display:inline}</style><i class=x>a</i><p><i class=x>b</i>", "b", "a"),
        ("<style>i{display:none!important}</style><i style='display:inline'>a</i>b", "b", "a"),
        ("<style>p{display:none} @media (max-width:500px){p{display:block}}</style><p>phone", "phone", ""),
        ("<body bgcolor=navy><font color=#000081>a</font> <font color=white>b</font>", "b", "a"),
        ('<p style="color:#fff;background:url(dark.png)">a</p>', "a", ""),
        ('<p style="position:absolute;clip:rect(0,0,0,0)">a</p><p style="text-indent:-9999px">b</p>c', "c", "a b"),
        ('<p style="font-size:0.9em;opacity:0.5">a</p>', "a", ""),
        ("<p / HIDDEN/>a<p hiddex hidde hiddens>b", "b", "a"),
        ("<p style='color:red' STYLE='display:none'>a</p><p title='style=opacity:0'>b", "a b", ""),
        ("<body text=white><body text=black bgcolor=#FFFFFE>a<p style='color:#00000F'>b", "b", "a"),
        ("<p><font color=white>a<p>b</font>c", "c", "a b"),
        ("<style>#x .y>b{opacity:0}</style><p id=x><u><i class='z y'><b>a</b></i></u><p class=y><b>b</b>", "b", "a"),
        ("<style>p{color:#fff} @media (max-width:500px){p{color:inherit}}</style><p>phone", "phone", ""),
        ("<p hidden>a<p>b", "b", "a"),
        ("<div><span hidden>a</div>b", "b", "a"),
        ("a<!-->b<!--[if mso]>c<![endif]-->d", "abd", ""),
        ('<a href="never closed>text', "text", ""),
        ("&#0000000065;&#x42;&amp;&copy &#" + "9" * 5000, "AB&© \ufffd" + "9" * 4902, ""),
    ],
)
def test_what_shows_and_what_is_hidden(source, shown, hidden):
    page = Page(source, Budget())
    assert (page.text.split(), page.hidden_words) == (shown.split(), len(hidden.split()))


def test_links_keep_the_text_shown_for_them():
    page = Page("<A HREF='http://a.example/?x=1&amp;y'>my <b>bank</b></a> <img src=http://b.example/i.gif>", Budget())
    assert page.links == [("http://a.example/?x=1&y", "my bank"), ("http://b.example/i.gif", "")]


def test_a_link_that_is_reopened_in_the_next_paragraph_is_still_one_link():
    page = Page("<p><a href=http://a.example/>my <p>bank</a> <a href=http://b.example/>other</a>", Budget())
    assert page.links == [("http://a.example/", "my bank"), ("http://b.example/", "other")]


@given(st.sampled_from(["color", "background-color"]), st.tuples(*[st.integers(0, 255)] * 3))
def test_a_colour_is_the_same_in_hexadecimal(name, channels):
    assert values.read(f"{name}:#{bytes(channels).hex().upper()}") == values.read(f"{name}:rgb{channels}")
