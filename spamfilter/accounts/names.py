"""What mail programs and providers call their standard folders, with a line for each language."""

import re
import unicodedata
from enum import StrEnum
from functools import cache


class Use(StrEnum):
    """What a folder is for. The values are stored."""

    INBOX = "inbox"
    JUNK = "junk"
    UNSURE = "unsure"  # only ever by the user's choice
    TRASH = "trash"
    SENT = "sent"
    ASIDE = "aside"  # Drafts, and whatever else holds no mail to learn from
    ARCHIVE = "archive"
    ALL = "all"
    VIEW = "view"  # shows mail that lies elsewhere, as Starred does
    OWN = "own"


# Everything in Junk is learned as spam, so no word goes here that someone might choose for a folder of real mail.
_JUNK = """
    en: junk, spam, junk mail, junk e-mail, bulk, bulk mail
    ar: الرسائل غير المرغوب فيها, الرسائل العشوائية, البريد العشوائي, غير المرغوب
    bg: спам, нежелана поща
    ca: correu brossa, correu no desitjat
    cs: nevyžádaná pošta
    da: uønsket mail, uønsket e-mail, uønsket post
    de: spamverdacht
    el: ανεπιθύμητα, ανεπιθύμητη αλληλογραφία
    es: correo no deseado, no deseado, correo basura
    et: rämpspost, rämps
    fa: هرزنامه
    fi: roskaposti
    fr: indésirable, indésirables, pourriel, pourriels, courrier indésirable, courriers indésirables
    he: דואר זבל
    hi: स्पैम, जंक ईमेल
    hr: neželjena pošta, neželjena e-pošta
    hu: levélszemét, kéretlen
    id: email sampah
    it: posta indesiderata, indesiderata
    ja: 迷惑メール
    ko: 스팸함, 스팸메일함, 스팸편지함, 정크 메일
    lt: brukalas
    lv: mēstules, nevēlamais e-pasts
    ms: e-mel remeh
    nb: søppelpost, uønsket e-post
    nl: ongewenste e-mail
    pl: wiadomości-śmieci
    pt: lixo eletrônico
    ro: e-mail nedorit
    ru: нежелательная почта
    sk: nevyžiadaná pošta
    sl: neželena pošta, neželena e-pošta, neželena sporočila
    sv: skräppost
    th: สแปม, อีเมลขยะ, จดหมายขยะ, กล่องจดหมายขยะ
    tr: istenmeyen, istenmeyen e-posta, gereksiz e-posta, önemsiz e-posta
    uk: небажана пошта
    vi: thư rác, email rác
    zh: 垃圾邮件, 垃圾郵件, 垃圾邮件箱, 垃圾信件匣, 垃圾電郵
"""
_TRASH = """
    en: trash, bin, deleted, deleted items, deleted messages
    ar: المهملات, سلة المهملات, مُهملات, العناصر المحذوفة
    bg: кошче, изтрити, изтрити елементи
    ca: paperera, elements suprimits
    cs: koš, odstraněná pošta, odstraněné položky
    da: papirkurv, slettet post, slettede beskeder
    de: papierkorb, gelöscht, gelöschte elemente, gelöschte objekte, gelöschte nachrichten
    el: κάδος απορριμμάτων, κάδος απορριμάτων, απορρίμματα, διαγραμμένα, διαγραμμένα στοιχεία
    es: papelera, elementos eliminados, elementos borrados, mensajes eliminados
    et: prügikast, kustutatud, kustutatud üksused
    fa: سطل زباله, زباله دان, موارد حذف شده
    fi: roskakori, poistetut, poistetut kohteet
    fr: corbeille, éléments supprimés, messages supprimés
    he: אשפה, פריטים שנמחקו
    hi: ट्रैश, रद्दी, हटाए गए आइटम
    hr: smeće, izbrisane stavke
    hu: kuka, törölt, törölt elemek, törölt üzenetek
    id: tong sampah, item terhapus, item yang dihapus, pesan terhapus, surat terhapus
    it: cestino, posta eliminata, elementi eliminati
    ja: ゴミ箱, ごみ箱, 削除済みアイテム, 削除済みメール
    ko: 휴지통, 지운 편지함, 삭제된 항목
    lt: šiukšlinė, panaikinti elementai
    lv: atkritne, papīrgrozs, izdzēstie vienumi
    ms: item dipadam
    nb: slettet, slettede elementer, slettede meldinger
    nl: prullenbak, prullenmand, verwijderde items, verwijderde berichten
    pl: kosz, elementy usunięte, usunięte wiadomości
    pt: lixeira, reciclagem, itens excluídos, itens eliminados, itens apagados
    ro: coș de gunoi, gunoi, elemente șterse, articole șterse
    ru: корзина, удалённые
    sk: kôš, odpadkový kôš, odstránená pošta, vymazané správy
    sl: smeti, izbrisano, izbrisani elementi
    sr: смеће
    sv: papperskorg, papperskorgen, borttaget, borttagna objekt
    th: ถังขยะ, รายการที่ลบ, รายการที่ถูกลบ
    tr: çöp, çöp kutusu, silinmiş öğeler
    uk: кошик, смітник, видалені
    vi: thùng rác, mục đã xóa
    zh: 已删除, 已删除邮件, 已刪除, 已刪除郵件, 已刪除項目, 刪除的郵件, 废纸篓, 废件箱, 回收站, 垃圾桶
"""
# Not known to be the Trash: a server's own bins, and words that one program uses for Trash and another for Junk.
_DISCARDED = """
    en: expunged, recoverable items
    he: זבל
    id: sampah
    nb: søppel
    pt: lixo
    sr: отпад
    sv: skräp
    zh: 垃圾箱
"""
_SENT = """
    en: sent, sent items, sent mail, sent messages
    ar: البريد المرسل, العناصر المرسلة, المرسلة, المرسل, مُرسَل
    bg: изпратени, изпратени писма
    ca: enviats, elements enviats, missatges enviats
    cs: odeslané, odeslaná pošta
    da: sendt, sendt post, sendte meddelelser
    de: gesendet, gesendete elemente, gesendete objekte, gesendete nachrichten
    el: απεσταλμένα, σταλθέντα
    es: enviados, elementos enviados, mensajes enviados, correo enviado
    et: saadetud, saadetud kirjad, saadetud üksused
    fa: ارسال شده, موارد ارسال شده
    fi: lähetetyt, lähetetyt kohteet, lähetetyt viestit
    fr: envoyés, messages envoyés, éléments envoyés, courrier envoyé
    he: נשלח, נשלחו, פריטים שנשלחו
    hi: भेजा गया, भेजे गए, भेजे गए आइटम, प्रेषित
    hr: poslano, poslana pošta, poslane stavke
    hu: elküldött, elküldöttek, küldöttek, elküldött elemek, elküldött üzenetek
    id: terkirim, item terkirim
    it: posta inviata, inviata, inviati, messaggi inviati, elementi inviati
    ja: 送信済み, 送信済みメール, 送信済みアイテム, 送信済みトレイ
    ko: 보낸편지함, 보낸메일함
    lt: išsiųsti, išsiųstieji, išsiųsti laiškai, išsiųsti elementai
    lv: nosūtītie, nosūtītās, nosūtītās ziņas, nosūtītie vienumi
    ms: dihantar, item dihantar
    nb: sendte elementer, sendte meldinger
    nl: verzonden, verzonden items, verzonden berichten
    pl: wysłane, elementy wysłane
    pt: enviadas, itens enviados, mensagens enviadas, e-mails enviados
    ro: trimise, expediate, elemente trimise, mesaje trimise
    ru: отправленные
    sk: odoslané, odoslaná pošta
    sr: послато, послате, poslato, poslate stavke
    sv: skickat, skickade, skickade objekt, skickade meddelanden
    th: ส่งแล้ว, ที่ส่งแล้ว, รายการที่ส่ง
    tr: gönderilmiş, gönderilmiş öğeler, gönderilenler
    uk: надіслані, відправлені
    vi: đã gửi, thư đã gửi, mục đã gửi
    zh: 已发送, 已发送邮件, 已发送消息, 已发邮件, 已發送, 已傳送, 已傳送郵件, 寄件備份
"""
_DRAFTS = """
    en: drafts, draft, templates, outbox
    ar: المسودات, مسودات
    bg: чернови
    ca: esborranys
    cs: koncepty, rozepsané
    da: kladder
    de: entwürfe
    el: πρόχειρα, προσχέδια
    es: borradores, borrador
    et: mustandid
    fa: پیش نویس ها
    fi: luonnokset
    fr: brouillons
    he: טיוטות
    hi: ड्राफ़्ट, ड्राफ़ट
    hr: nacrti, skice
    hu: piszkozatok
    id: draf, konsep
    it: bozze
    ja: 下書き
    ko: 임시보관함
    lt: juodraščiai
    lv: melnraksti, uzmetumi
    nb: utkast, kladd
    nl: concepten
    pl: kopie robocze, wersje robocze, szkice
    pt: rascunhos
    ro: ciorne, mesaje nefinalizate
    ru: черновики
    sl: osnutki
    sr: нацрти, radne verzije
    th: ฉบับร่าง, แบบร่าง, กล่องจดหมายร่าง
    tr: taslak, taslaklar
    uk: чернетки
    vi: thư nháp, bản nháp, bản thảo
    zh: 草稿, 草稿箱, 草稿匣, 发件箱
"""
_ARCHIVE = """archive, archives, archived, 归档, 存档, 封存, アーカイブ, 보관함, archiv, archivo, archivio, arquivo
    archief, arkiv, archiwum, архив"""
_ALL = "all mail, 所有邮件, 所有郵件, すべてのメール, 전체보관함, alle nachrichten, tous les messages, вся почта"
TABLES = (
    (Use.INBOX, "inbox, 收件箱, 收件匣"),
    (Use.JUNK, _JUNK),
    (Use.TRASH, _TRASH),
    (Use.SENT, _SENT),
    (Use.ASIDE, _DISCARDED + _DRAFTS),
    (Use.ARCHIVE, _ARCHIVE),
    (Use.ALL, _ALL),
    (Use.VIEW, "starred, important, flagged, 已加星标, 病毒文件夹, 病毒邮件"),
)
# Orange and La Poste. Spelled any other way, these are ordinary words.
EXACT_PATHS: dict[tuple[str, ...], Use] = {("INBOX", "QUARANTAINE"): Use.JUNK, ("INBOX", "OUTBOX"): Use.SENT}
_HINTS = "spam|junk|phish|scam|quarant|virus|unsure|suspect|unwanted|trash|delet|垃圾|广告|廣告|删除|刪除"
_SHORTEST_WITHOUT_ACCENTS = 7  # letters; without its accent a shorter word may be another, as Kos is not Koš


def use_of_name(name: str) -> Use | None:
    """Return what a folder of this name is usually for."""
    return _uses().get(_key(name))


def names_discarded_mail(name: str) -> bool:
    """Say whether this is a name for Junk or for Trash."""
    return use_of_name(name) in (Use.JUNK, Use.TRASH) or _key(name) in map(_key, names_in(_DISCARDED))


def hints_at_discarded_mail(title: str) -> bool:
    """Say whether a folder's title has a word for Junk or for Trash in it, as "Old spam" does."""
    words = re.findall(r"[^\W\d_]+", title)
    return any(map(names_discarded_mail, [*title.split("/"), *words])) or bool(re.search(_HINTS, folded(title)))


def names_in(table: str) -> list[str]:
    return [name.strip() for name in re.split(r"[,\n]", re.sub(r"\b[a-z]{2}:", "", table)) if name.strip()]


def folded(name: str) -> str:
    """Normalise a name's case, its Unicode form, and Turkish dotted and dotless i."""
    lower = unicodedata.normalize("NFKC", name).strip().casefold()
    return unicodedata.normalize("NFC", lower.replace("i\u0307", "i").replace("\u0131", "i"))


def _key(name: str) -> str:
    """Return a name's lookup key: folded, without separators and, if it is long, without accents."""
    key = re.sub(r"[\s_\u200c-\u200f-]", "", folded(name))
    if len(key) < _SHORTEST_WITHOUT_ACCENTS:
        return key
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", key))


@cache
def _uses() -> dict[str, Use]:
    return {_key(name): use for use, table in TABLES for name in names_in(table)}
