from hypothesis import strategies as st

_PIECES = [
    *b"""\n|\n\n|\r\n|\r| |\t|:|;|=|"|--|--b|--b--|--c|From |>From |Subject: |From: a@b.example|\xff|\xef\xbb\xbf|\0
    |Content-Type: multipart/mixed; boundary=b\n|Content-Type: multipart/digest; boundary="c"\n
    |Content-Type: message/rfc822\n|Content-Type: text/html|Content-Type: text/plain|; charset=|utf-16|utf-7|gb2312
    |iso-2022-jp|hz-gb-2312|idna|; name*0*=|; name*=|utf-8''%e4|; delsp=yes|Content-Transfer-Encoding: base64\n
    |Content-Transfer-Encoding: quoted-printable\n|=?utf-8?b?|=?x?q?|?=|QQ|=4|\x1b$B|+2AA-|<|>|</|<!--|-->|<a href="
    |<p hidden>|<style>|<meta charset=|&#|&#x110000;|&#xd800;|http://|1.2.3.4|\xe4\xb8\xad|\xcc\x81""".replace(
        b"\n    |", b"|"
    ).split(b"|")
]

# Bytes made mostly of the pieces that steer a parser.
mail_like = st.lists(st.sampled_from(_PIECES) | st.binary(max_size=4), max_size=60).map(b"".join)
