import random
import runpy
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import spamfilter
from spamfilter._primitives.loops import sort
from spamfilter._primitives.table import Table
from tests.helpers.stores import words

word = st.integers(0, 20) | st.integers(0, 2**64 - 1)


@given(st.lists(st.tuples(st.booleans(), st.lists(st.tuples(word, word)))))
def test_a_table_is_a_dict_of_sums(batches):
    table, expected = Table(1), {}
    for replacing, pairs in batches:
        keys, amounts = words(key for key, _ in pairs), words(amount for _, amount in pairs)
        if replacing:
            table.put(keys, amounts)
        else:
            table.add_all(keys, amounts, len(keys))
        for key, amount in pairs:
            expected[key] = amount if replacing else (expected.get(key, 0) + amount) % 2**64
    assert list(zip(table.ids(), table.get(table.ids()), strict=True)) == list(expected.items())
    assert sorted(table.nonzero_ids()) == sorted(key for key, total in expected.items() if total)
    assert table.small_sums(9) == bytes(min(total, 9) for total in expected.values())
    assert list(table.get(words([21]))) == [expected.get(21, 0)]


def test_a_table_large_enough_to_look_ahead():
    chance, table = random.Random(0), Table()
    keys = words(chance.choices([chance.getrandbits(64) for _ in range(30_000)], k=40_000))
    for batch in (keys, keys[:1], keys[:0], keys[:20]):
        table.add_each(batch, 1)
    expected = Counter(keys + keys[:1] + keys[:20])
    assert list(table.get(keys)) == [expected[key] for key in keys]
    assert list(table.ids()) == list(expected)


@given(st.lists(word))
def test_sorting(numbers):
    sort(keys := words(numbers))
    assert list(keys) == sorted(numbers)


@pytest.mark.parametrize("bits", [1, 9, 33, 64])
def test_sorting_many_keys_that_share_their_first_bytes(bits):
    chance = random.Random(bits)
    numbers = [chance.getrandbits(bits) for _ in range(20_000)]
    sort(keys := words(numbers))
    assert list(keys) == sorted(numbers)


@pytest.mark.parametrize("size", [5, 500])
def test_a_cleared_table_is_empty_whether_or_not_it_had_grown(size):
    table = Table(16)
    table.add_each(words(range(size)), 1)
    table.clear()
    table.add_each(words([3, 999]), 2)
    assert (list(table.ids()), list(table.get(words([2, 3])))) == ([3, 999], [0, 2])


def test_clearing_after_an_interruption_leaves_nothing_behind():
    class Interrupting(list):
        def __getitem__(self, at):
            if at == 70:
                raise KeyboardInterrupt
            return super().__getitem__(at)

    table = runpy.run_path(str(Path(spamfilter.__file__).parent / "_primitives/table.py"))["Table"]()  # interpreted
    with pytest.raises(KeyboardInterrupt):
        table.add_each(Interrupting(range(100)), 1)
    assert table.has(0)
    table.clear()
    assert not any(table.get(words(range(100))))
