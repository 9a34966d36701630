"""Made-up mail in several languages. Most of its words are everyday ones, which both classes use."""

import random
from functools import cache

# The commonest words of each, the commonest first, and the letters that its other words are made of.
LANGUAGES = {
    "English": ("the to and of you is for this we your with it have be from our will can", "bcdfghlmnprst", "aeiou"),
    "German": ("und der die das ist nicht sie mit den für auf wir ein zu von auch sich", "bfgkwz", "äöü"),
    "Turkish": ("ve bir bu için ile olarak da çok daha gibi ama sonra her kadar ne", "çşğkyz", "ıöü"),
    "Russian": ("и в не на что это как по из за мы вы для от так все но", "бвгдклмнпрст", "аеиоу"),
    "Nameless": ("ko ra mitu sa pelo nu va tori lek omo zi haru dun ipa", "jqvx", "aeiouy"),
    "Chinese": ("", "".join(map(chr, range(0x4E00, 0x4E60))), "".join(map(chr, range(0x5E00, 0x5E60)))),
}
_EVERYDAY, _OF_A_CLASS = 400, 150


@cache
def _vocabulary(language):
    common, first, second = LANGUAGES[language]
    chance, syllables = random.Random(language), 1 if language == "Chinese" else 4
    made_up = ("".join(chance.choice(first) + chance.choice(second) for _ in range(syllables)) for _ in range(1000))
    words = list(dict.fromkeys(made_up))
    everyday = common.split() + words[:_EVERYDAY]
    return {"everyday": everyday, "ham": words[_EVERYDAY:][:_OF_A_CLASS], "spam": words[-_OF_A_CLASS:]}


def text(language, label, number, length=60):
    chance, words = random.Random(f"{language}{label}{number}"), _vocabulary(language)
    chosen = []
    for kind, size in (("everyday", length - length // 6), (label, length // 6)):
        chosen += chance.choices(words[kind], [1 / rank for rank in range(3, 3 + len(words[kind]))], k=size)
    chance.shuffle(chosen)
    return ("、" if language == "Chinese" else " ").join(chosen)


def letter(body):
    return f"Content-Type: text/plain; charset=utf-8\n\n{body}\n".encode()


def written(language, label, number, length=60):
    return letter(text(language, label, number, length))


def letters(language, label, count, first=0, length=60):
    return [written(language, label, number, length) for number in range(first, first + count)]


def mailbox(language, ham=12, spam=60):
    """Return the ham and the spam of an English mailbox with a second language."""
    return (
        letters("English", "ham", 300) + letters(language, "ham", ham),
        letters("English", "spam", 60) + letters(language, "spam", spam),
    )
