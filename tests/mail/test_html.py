import pytest

from spamfilter.mail.html import Page


@pytest.mark.parametrize(
    ("source", "shown", "hidden"),
    [
        ("a < b and 1<2", "a < b and 1<2", ""),
        ('<p title="a>b">one</P><script>if (a<b) two</SCRIPT>three', "one three", ""),
        ("<title>tab</title>page", "page", "tab"),
        ('fr<span style="DISPLAY: none">xx<b>y</b></span>ee', "free", "xx y"),
        ("<div hidden>a<div>b</div>c</div>d", "d", "a b c"),
        ('<input type="hidden">a<div aria-hidden="true" class="a hidden b">b</div>', "a b", ""),
        ('<td style="font-size:0px">a<p style="font-size:14px">b</p></td>c', "b c", "a"),
        ('<p style="font-size:0.9em;opacity:0.5">a</p>', "a", ""),
        ("<p hidden>a<p>b", "b", "a"),
        ("<div><span hidden>a</div>b", "b", "a"),
        ("a<!-->b<!--[if mso]>c<![endif]-->d", "abd", ""),
        ('<a href="never closed>text', "text", ""),
        ("&#0000000065;&#x42;&amp;&copy &#" + "9" * 5000, "AB&© \ufffd" + "9" * 4902, ""),
    ],
)
def test_what_shows_and_what_is_hidden(source, shown, hidden):
    page = Page(source)
    assert (page.text.split(), page.hidden.split()) == (shown.split(), hidden.split())


def test_links_keep_the_text_shown_for_them():
    page = Page("<A HREF='http://a.example/?x=1&amp;y'>my <b>bank</b></a> <img src=http://b.example/i.gif>")
    assert page.links == [("http://a.example/?x=1&y", "my bank"), ("http://b.example/i.gif", "")]
