"""Read many messages a stage at a time, which is quicker by an eighth: each stage's code stays in the processor."""

from collections.abc import Iterable, Iterator
from time import thread_time

from spamfilter.features.extract import Features
from spamfilter.mail.message import Message

_GROUP_STEPS = 4_000_000  # of the budgets of the messages that are held together, which bounds their memory


def read_together(contents: Iterable[bytes | str], default_charset: str) -> Iterator[tuple[Message, Features]]:
    """Yield each message with its features, just as if it had been read alone."""
    group, steps = [], 0
    for content in contents:
        group.append((message := Message(content, default_charset), thread_time()))
        if (steps := steps + message.budget.spent()) >= _GROUP_STEPS:
            yield from _with_features(group)
            group, steps = [], 0
    yield from _with_features(group)


def _with_features(group: list[tuple[Message, float]]) -> list[tuple[Message, Features]]:
    found = []
    for message, set_aside in group:
        message.budget.excuse(thread_time() - set_aside)
        found.append((message, Features(message)))
    return found
