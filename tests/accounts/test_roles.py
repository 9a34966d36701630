import pytest

from spamfilter.accounts.account import Folder
from spamfilter.accounts.names import TABLES, Use, names_in, use_of_name
from spamfilter.accounts.roles import holds_other_mail, use_of
from spamfilter.counts import LABELS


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


def test_no_name_has_two_uses():
    assert not [(name, use) for use, table in TABLES for name in names_in(table) if use_of_name(name) != use]


@pytest.mark.parametrize(
    ("use", "names"),
    [
        (Use.JUNK, "İstenmeyen, ISTENMEYEN, I\u0307STENMEYEN E-POSTA, Junk_Email, Indesirables, ΑΝΕΠΙΘΥΜΗΤΑ, СПАМ"),
        (Use.JUNK, "INBOX/QUARANTAINE, [Gmail]/Thư rác, 스팸 메일함, Lixo Eletrónico"),
        (Use.TRASH, "Кошик, Kos\u030c, ÇÖP KUTUSU, SİLİNMİŞ ÖĞELER, Elemente şterse, Удаленные, INBOX/Törölt elemek"),
        (Use.SENT, "Verzonden items, SentItems, Wysłane, 送信済みﾒｰﾙ, 보낸 메일함, ارسال\u200cشده, INBOX/OUTBOX"),
        (Use.ASIDE, "Taslaklar, Wersje robocze, Outbox, Lixo, Sampah, 垃圾箱, EXPUNGED"),
        (None, "Kos, Cop, Ramps, Quarantaine, INBOX/Quarantaine, Reklama, Junk food, Sentences, -, Work/Sent"),
    ],
)
def test_usual_names(use, names):
    for name in names.split(", "):
        assert use_of(Folder(name, tuple(name.split("/"))), {}) == use, name
