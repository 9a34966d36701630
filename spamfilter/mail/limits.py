"""How much of one message is read. Past a limit it is scored on what was read, marked as truncated, and never ham."""

MAX_MESSAGE_BYTES = 64 << 20
MAX_HEADER_BYTES = 1 << 20  # of all parts together
MAX_SOURCE_BYTES = 16 << 20  # of all text parts together, HTML markup and white space included
MAX_TEXT = 2 << 20  # characters that the reader is shown; a run of white space is at most two
MAX_PARTS = 2000
MAX_DEPTH = 40

MAX_TAGS = 200_000
MAX_STYLE_PIECES = 30_000  # rules, selectors and different declarations
MAX_STYLE_STEPS = 10_000_000  # comparisons of a selector with an element, and declarations applied

MAX_ATTACHMENTS = 100  # that are opened
MAX_ATTACHMENT_DEPTH = 3  # a PDF in a winmail.dat in a signed message
MAX_ATTACHMENT_SECONDS = 3.0  # for all of them together
MAX_ATTACHMENT_MEMORY = 1 << 30
MAX_EXPANDED_BYTES = 64 << 20  # of one compressed file
MAX_PAGES = 1000


class Room:
    """What one message has left of the limits that its HTML parts share. Below zero, a limit has been passed."""

    def __init__(self) -> None:
        self.tags, self.style_pieces, self.style_steps = MAX_TAGS, MAX_STYLE_PIECES, MAX_STYLE_STEPS

    def is_used_up(self) -> bool:
        return self.tags < 0 or self.style_pieces < 0 or self.style_steps < 0
