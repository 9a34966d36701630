"""What the reader makes of mail changes only on purpose.

If a vector here changes by design, raise READER and pin the new ones under that revision. A digest may never change.
"""

import hashlib
import json
from pathlib import Path

import pytest

from spamfilter.engine import digest
from spamfilter.features.extract import extract
from spamfilter.features.vector import READER
from tests.helpers.long_mail import MESSAGES

PINS = json.loads(Path(__file__).with_name("pins.json").read_text())


@pytest.mark.parametrize("name", MESSAGES)
def test_long_mail_keeps_its_digest_ids_and_repeats(name):
    raw = MESSAGES[name]().encode()
    pairs = sorted(zip(*extract(raw).vector, strict=True))
    assert digest(raw) == PINS["digests"][name]
    assert hashlib.sha256(str(pairs).encode()).hexdigest()[:16] == PINS[f"reader {READER}"][name]
