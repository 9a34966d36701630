"""Keep other filters' verdicts out of the features. One that is learned hands the decision to that filter."""

import re

# No list of verdict headers is ever complete, so only the headers below are read at all.
SENDER_HEADERS = frozenset({"from", "reply-to", "return-path", "sender"})
ROUTE_HEADERS = frozenset({"received"})
WORDED_HEADERS = frozenset(
    """to cc organization x-mailer user-agent x-mimeole x-priority x-msmail-priority importance precedence list-id
    mailing-list x-mailing-list auto-submitted content-language x-accept-language x-originating-ip x-sender
    feedback-id content-type message-id""".split()
)
# Of these, only the presence and the place count.
NOTED_HEADERS = frozenset(
    """subject date bcc in-reply-to references mime-version content-transfer-encoding
    content-disposition dkim-signature thread-index thread-topic autocrypt list-unsubscribe list-unsubscribe-post
    keywords comments disposition-notification-to mail-followup-to resent-from resent-to""".split()
)

_WORDS = "spam junk bulk phish suspicious 垃圾 迷惑 спам".split()
_WORD = r"(?:(?<![^\W\d_])(?:spam|junk|bulk|phish(?:ing)?|suspicious|спам)(?![^\W\d_])|垃圾[邮郵]件|迷惑メール)"
_SCORE = r"(?:\s*+[(\[]\s*+(?:score\W{0,2})?[\d./%+-]{1,12}\s*+[)\]]\**+)?"
_DOUBT = r"(?:(?:suspect(?:ed)?|possibl[ey]|probabl[ey]|potential|likely|maybe)[\s_-]|疑似)?"
_INSIDE = r"[^\[\]{}<>【】]{0,20}?"
_TAG = rf"""(?ix)(?:
    [*]{{0,9}}[\[{{<【(]{{1,3}} {_INSIDE} {_WORD} {_INSIDE} [\]}}>】)]{{1,3}}[*]{{0,9}}
    | ([*#=!+~_-])\1{{0,9}}+ \s? {_DOUBT} {_WORD} [^*#=!+~]{{0,20}}? \1++ (?!\w*+\1\w)
    | ^{_DOUBT} {_WORD} (?:[\s_-](?:e?mail|message|detected|alert))? {_SCORE} (?=\??:|\s-\s|\?)\??
    ) {_SCORE} (?::|\s-\s)?"""


def without_tags(subject: str) -> str:
    """Remove marks such as `[SPAM]`, `***SPAM(7.4)***` and `Spam:`."""
    lowered = subject.lower()
    for word in _WORDS:
        if word in lowered:
            return re.sub(_TAG, " ", subject)
    return subject
