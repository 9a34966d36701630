"""Tell what each folder is for: by the user's word, else by its special-use flag, else by its name."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from enum import StrEnum
from functools import partial
from typing import Any

from spamfilter.counts import HAM, SPAM, UNLABELLED, Label
from spamfilter.folders.account import Folder, split_name


class Role(StrEnum):
    """In the order that folders are read: first those that can keep a message from being ham."""

    JUNK = "junk"
    ASIDE = "aside"  # Sent, Drafts and Trash
    OTHER = "other"  # the user's own, which may hold anything
    ARCHIVE = "archive"
    INBOX = "inbox"
    ALL = "all"  # a view of the other folders and of archived mail, as Gmail's All Mail is
    IGNORED = "ignored"


Choices = Mapping[Role, Sequence[str]]  # folders that the user has named; those named as ASIDE hold sent mail

_USES = {
    "\\junk": Role.JUNK,
    "\\spam": Role.JUNK,
    "\\sent": Role.ASIDE,
    "\\drafts": Role.ASIDE,
    "\\trash": Role.ASIDE,
    "\\archive": Role.ARCHIVE,
    "\\all": Role.ALL,
    "\\flagged": Role.IGNORED,
    "\\important": Role.IGNORED,
}
_TRASH_NAMES = """trash, bin, deleted, deleted items, deleted messages, 已删除, 已删除邮件, 已刪除, 刪除的郵件, 废纸篓,
    回收站, 垃圾箱, 垃圾桶, ゴミ箱, ごみ箱, 削除済みアイテム, 휴지통, 지운 편지함, papierkorb, gelöscht,
    gelöschte elemente, gelöschte objekte, corbeille, éléments supprimés, papelera, elementos eliminados, cestino,
    posta eliminata, lixeira, itens excluídos, prullenbak, verwijderde items, papperskorg, papperskorgen, papirkurv,
    roskakori, kosz, koš, çöp kutusu, корзина, удаленные, удалённые, expunged, recoverable items"""
_SENT_NAMES = """sent, sent items, sent mail, sent messages, sent-mail, 已发送, 已发送邮件, 已发邮件, 寄件備份,
    送信済み, 送信済みメール, 보낸편지함, gesendet, gesendete elemente, gesendete objekte, envoyés,
    messages envoyés, éléments envoyés, enviados, posta inviata, verzonden, отправленные"""
_USUAL_NAMES = {
    Role.INBOX: "inbox, 收件箱, 收件匣",
    Role.JUNK: """junk, spam, junk mail, junk e-mail, junk email, junk-e-mail, bulk, bulk mail, 垃圾邮件, 垃圾郵件,
        垃圾邮件箱, 垃圾信件匣, 迷惑メール, 스팸함, 스팸메일함, 정크 메일, spamverdacht, indésirables, pourriel,
        courrier indésirable, correo no deseado, posta indesiderata, lixo eletrônico, ongewenste e-mail, skräppost,
        roskaposti, wiadomości-śmieci, спам, нежелательная почта""",
    Role.ASIDE: f"""{_TRASH_NAMES}, {_SENT_NAMES}, outbox, 发件箱,
        drafts, draft, templates, 草稿, 草稿箱, 下書き, 임시보관함, entwürfe, brouillons, borradores, bozze, rascunhos,
        concepten, черновики""",
    Role.ARCHIVE: """archive, archives, archived, 归档, 存档, 封存, アーカイブ, 보관함, archiv, archivo, archivio,
        arquivo, archief, arkiv, archiwum, архив""",
    Role.ALL: """all mail, 所有邮件, 所有郵件, すべてのメール, 전체보관함, alle nachrichten, tous les messages,
        вся почта""",
    Role.IGNORED: "starred, important, flagged, 已加星标, 病毒文件夹, 病毒邮件",
}
_NAMES = {name.strip(): role for role, names in _USUAL_NAMES.items() for name in names.split(",")}
_CONTAINERS = ("inbox", "[gmail]", "[google mail]")
# Junk's subfolders are left alone: people keep the likes of Junk/NotSpam there.
_OF_SUBFOLDERS = {Role.ARCHIVE: Role.ARCHIVE, Role.ASIDE: Role.ASIDE, Role.JUNK: Role.IGNORED}
_NOT_HOME_OF = {HAM: (Role.JUNK, Role.ASIDE), SPAM: (Role.INBOX, Role.ARCHIVE, Role.ASIDE), UNLABELLED: ()}
_MAILBOX_ENDING = r"(?i)(?:\.mbox|\.sbd)?(?:\.gz|\.bz2|\.xz)?\Z"  # Thunderbird keeps subfolders in NAME.sbd


def assign(folders: Sequence[Folder], choices: Choices) -> dict[Folder, Role]:
    """Give every folder a role. They come in reading order, the surest of each role first."""
    by_path: dict[tuple[str, ...], Role] = {}
    roles = {}
    for folder in sorted(folders, key=lambda folder: folder.path):
        parents = (by_path.get(folder.path[:depth]) for depth in range(len(folder.path) - 1, 0, -1))
        role = _chosen(folder, choices) or _found(folder, next(filter(None, parents), None), choices)
        roles[folder] = by_path[folder.path] = role
    if Role.ALL not in roles.values():  # only there can mail that was sent or deleted pass for archived
        roles = {folder: Role.IGNORED if role == Role.ASIDE else role for folder, role in roles.items()}
    return dict(sorted(roles.items(), key=lambda item: (list(Role).index(item[1]), not _flagged(item[0]))))


def holds_sent_mail(folder: Folder, choices: Choices) -> bool:
    if chosen := _chosen(folder, choices):
        return chosen == Role.ASIDE
    if _flagged(folder):
        return "\\sent" in folder.uses
    is_named_so = _folded(_bare(folder.path)[0]) in map(str.strip, _SENT_NAMES.split(","))
    return is_named_so and usual_role(folder.path) == Role.ASIDE


def is_called(folder: Folder, name: str) -> bool:
    spellings = folder.name, folder.title, ".".join(folder.path), "/".join(_bare(folder.path))
    return _folded(name).strip("/") in map(_folded, spellings)


def usual_role(path: tuple[str, ...]) -> Role | None:
    top, *below = _bare(path)
    role = _NAMES.get(_folded(top))
    if below and _NAMES.get(_folded(below[-1])) in (Role.JUNK, Role.ASIDE):
        return Role.IGNORED  # Archive/Spam is no home of ham, and a move there is no rescue
    return _OF_SUBFOLDERS.get(role) if role and below else role


def holds_other_mail(label: Label, name: str) -> bool:
    """Tell by its name a file or folder to pass over in a tree of mail with this label, as Junk is among ham."""
    path = _bare(split_name(re.sub(_MAILBOX_ENDING, "", name)))
    # Any other dot may be part of a message's file name, as in draft.eml.
    return len(path) == 1 and usual_role(path) in _NOT_HOME_OF[label]


def is_discarded(label: Label, gmail_label: str) -> bool:
    """Tell a Gmail label whose mail to pass over in an export: Spam and Trash, among ham."""
    name = _folded(gmail_label)
    return label == HAM and (_NAMES.get(name) == Role.JUNK or name in map(str.strip, _TRASH_NAMES.split(",")))


def reader_options(label: Label) -> dict[str, Any]:
    """Return what makes a `Reader` pass over mail that contradicts a label."""
    is_spam = None if label == UNLABELLED else label == SPAM
    return {"avoid": partial(holds_other_mail, label), "avoid_label": partial(is_discarded, label), "is_spam": is_spam}


def _chosen(folder: Folder, choices: Choices) -> Role | None:
    return next((role for role, names in choices.items() if any(is_called(folder, name) for name in names)), None)


def _found(folder: Folder, parent: Role | None, choices: Choices) -> Role:
    role = _flagged(folder) or usual_role(folder.path) or _OF_SUBFOLDERS.get(parent or Role.OTHER) or Role.OTHER
    replaced = role in (Role.INBOX, Role.JUNK) and choices.get(role)
    return Role.IGNORED if replaced or (parent == Role.IGNORED and role == Role.OTHER) else role


def _flagged(folder: Folder) -> Role | None:
    return next((role for use, role in _USES.items() if use in folder.uses), None)


def _bare(path: tuple[str, ...]) -> tuple[str, ...]:
    return path[1:] if len(path) > 1 and _folded(path[0]) in _CONTAINERS else path


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().lower()
