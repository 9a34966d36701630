"""How much of one message is read. Past a limit it is scored on what was read and marked as truncated."""

MAX_MESSAGE_BYTES = 64 << 20
MAX_HEADER_BYTES = 1 << 20  # of all parts together
MAX_TEXT_BYTES = 2 << 20  # of all text parts together, HTML markup included
MAX_PARTS = 2000
MAX_DEPTH = 40
