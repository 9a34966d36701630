import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamfilter.accounts.account import Folder, split_name
from spamfilter.accounts.placement import DAY, Sighting, decide, first_placement
from spamfilter.accounts.roles import Role, assign

copies = st.lists(
    st.tuples(st.sampled_from([role for role in Role if role != Role.IGNORED]), st.booleans()), max_size=3
)


@settings(max_examples=200)
@given(st.booleans(), st.lists(copies, max_size=6))
def test_whatever_happens_to_a_message(flagged, history):
    placement, was_in_junk = first_placement(flagged, 1, 1), False
    for turn, present in enumerate(history, 1):
        sightings = [Sighting((role, str(n)), role, read) for n, (role, read) in enumerate(present)]
        roles = {role for role, _ in present}
        placement, lesson = decide(placement, sightings, turn * 2 * DAY, 3 * DAY)
        assert decide(placement, sightings, turn * 2 * DAY, 3 * DAY) == (placement, None), "a second look adds nothing"
        if lesson:
            assert (lesson.label == "spam") == (Role.JUNK in roles)
        if lesson and lesson.label == "ham":
            assert any(read for _, read in present) if lesson.basis == "inferred" else was_in_junk
        was_in_junk |= not roles.isdisjoint({Role.JUNK, Role.UNSURE})
        assert not (placement.fresh and (was_in_junk or flagged))


def roles_of(*names, choices=None):
    folders = [Folder(name, split_name(name), frozenset(uses)) for name, *uses in map(str.split, names)]
    roles = assign(folders, choices or {})
    return [roles[folder].value for folder in folders]


def test_a_flag_outranks_a_name_and_the_user_outranks_both():
    folders = "INBOX", "Spam", "垃圾箱 \\junk", "Held"
    assert roles_of(*folders) == ["inbox", "junk", "junk", "other"]
    assert roles_of(*folders, choices={Role.JUNK: ["held/"]}) == ["inbox", "ignored", "ignored", "junk"]


def test_subfolders():
    folders = "Archive/2024", "Archive/Spam", "Junk/NotSpam", "Trash/Old", "INBOX/Lists", "Kept \\archive", "Kept/2024"
    assert roles_of(*folders) == ["archive", "ignored", "ignored", "ignored", "other", "archive", "archive"]


@pytest.mark.parametrize(
    ("name", "path"),
    [
        (".Entw&APw-rfe", ("Entwürfe",)),
        (".R&-D.2024", ("R&D", "2024")),
        ("R&D-notes", ("R&D-notes",)),
        (".", ("INBOX",)),
    ],
)
def test_names_on_disk(name, path):
    assert split_name(name) == path
