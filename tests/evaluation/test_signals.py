import random

import numpy as np

from spamfilter.evaluation import signals
from spamfilter.evaluation.examples import Example, prepare
from spamfilter.features.extract import extract
from tests.helpers.support import mails


def test_the_projection_parts_the_classes_with_spam_to_the_right():
    projection = signals.project(prepare((y == "spam", raw, None) for y in ("ham", "spam") for raw in mails(y, 20)))
    assert projection.positions[projection.is_spam].min() > projection.positions[~projection.is_spam].max()


def test_the_network_finds_a_token_that_depends_on_the_label_only_through_another():
    chance, examples = random.Random(1), []
    for number in range(1500):
        is_spam = number % 2 == 1
        prize = is_spam != (chance.random() < 0.2)
        claim = prize != (chance.random() < 0.2)
        raw = f"Subject: {'prize' * prize}\n\n{'claim' * claim}\n".encode()
        examples.append(Example(is_spam, str(number), extract(raw).vector, reread=lambda raw=raw: raw))

    network = signals.dependencies(examples, "utf-8")

    assert [signal.token for signal in network.signals] == ["prize", "claim"]
    assert network.links == [(0, 1), (1, 2)]
    assert np.allclose(network.signals[0][2:], (0.2, 0.8), atol=0.05)
