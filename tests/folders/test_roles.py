import pytest

from spamfilter.counts import LABELS
from spamfilter.folders.roles import holds_other_mail


@pytest.mark.parametrize(
    ("names", "not_home_of"),
    [
        ("Junk spam.mbox Junk.mbox.gz Junk.sbd INBOX.Junk [Gmail].Spam 垃圾邮件 &V4NXPpCuTvY-", ["ham"]),
        ("INBOX Archive.MBOX archive.xz", ["spam"]),
        ("Trash INBOX.Sent", ["ham", "spam"]),
        ("Work 2024.mbox draft.eml spam.0001 message.bin inbox.1", []),
    ],
)
def test_what_a_tree_of_one_label_leaves_out(names, not_home_of):
    for name in names.split():
        assert [label for label in LABELS if holds_other_mail(label, name)] == not_home_of, name
