"""The SpamAssassin public corpus: raw mail, in order of arrival and shuffled."""

import re
from datetime import UTC, datetime
from email.parser import BytesHeaderParser
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path

from corpora_scripts.archives import Archive, Source, tar_members
from corpora_scripts.command import corpus_command
from corpora_scripts.corpus import Message, require_messages, require_vacant, write_corpus

PUBLISHER = "https://spamassassin.apache.org/old/publiccorpus/"
ARCHIVES = {
    "easy-ham-1": Archive(
        "20030228_easy_ham.tar.bz2", "2b7b65904bcfcc31d2b5f51946f2d261370b257402cbbd62930b46ab83367438"
    ),
    "easy-ham-2": Archive(
        "20030228_easy_ham_2.tar.bz2", "b4bd3dc5ae5b40f38e99a0e41ad7d16b428b56e818e3a6ffa07330d62004dd38"
    ),
    "hard-ham-1": Archive(
        "20030228_hard_ham.tar.bz2", "ce2ce67880643dbde65ea7f85bffbfe4417349c4bd80b6b0de56262ae6b0a9c9"
    ),
    "spam-1": Archive("20030228_spam.tar.bz2", "c08debc32413804949a866be45ef78195cec2cbafd1da744ed76cdb860589743"),
    "spam-2": Archive("20050311_spam_2.tar.bz2", "44280a0e28bf7645b2279e8e42659271ad82c6f40bf8d364dbda7f1df344a765"),
}

# A serial number and an MD5. The `cmds` file in each archive is not mail.
_MEMBER = re.compile(r"[^/]+/([0-9]{5}\.[0-9a-f]{32})")
# The mail was collected in 2001 and 2002, so a date far from those is forged or from a wrong clock.
_EARLIEST, _LATEST = (datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in (2001, 2004))


def read_group(group: str, path: Path) -> list[Message]:
    label = "spam" if group.startswith("spam") else "ham"
    matches = ((_MEMBER.fullmatch(name), content) for name, content in tar_members(path))
    messages = [Message(label, f"data/{group}/{match[1]}.txt", content) for match, content in matches if match]
    require_messages(messages, path.name)
    return messages


def arrival_time(content: bytes) -> float:
    """The first plausible date in a Received header, else in Date, else 0."""
    headers = BytesHeaderParser().parsebytes(content)
    dates = [str(received).rpartition(";")[2] for received in headers.get_all("Received", [])]
    times = map(_timestamp, [*dates, str(headers.get("Date", ""))])
    return next((time for time in times if _EARLIEST <= time < _LATEST), 0)


def _timestamp(date: str) -> float:
    try:
        parsed = parsedate_tz(date.strip())
        return mktime_tz(parsed) if parsed else 0
    except (ValueError, OverflowError, IndexError):
        return 0


@corpus_command(PUBLISHER)
def main(source: Source, dest: Path) -> None:
    """Write the SpamAssassin public corpus to DEST, with `index` in order of arrival, and `index.shuffled`."""
    require_vacant(dest)
    messages = [message for group, archive in ARCHIVES.items() for message in read_group(group, source.fetch(archive))]
    by_arrival = sorted(messages, key=lambda message: (arrival_time(message.content), message.path))
    by_md5 = sorted(messages, key=lambda message: (message.path.split(".")[1], message.path))
    write_corpus(dest, {"index": by_arrival, "index.shuffled": by_md5})


if __name__ == "__main__":
    main()
