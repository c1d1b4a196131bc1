"""Words without their endings, and headers as words."""

import re
from functools import lru_cache

from ....kb.text import FUNCTION_WORDS, WORD, fold

_ENDING = re.compile(r"(?<=...)(?:ies|ied|ing|ed|es|(?<![su])s|e|y)$")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_POSSESSIVE = re.compile(r"(?<=\w)['’]s\b")
_LETTERS_THEN_DIGITS = re.compile(r"(?<=[^\W\d])(?=\d{3})")


@lru_cache(100_000)
def stem(word: str) -> str:
    """
    >>> [stem(word) for word in ("bakeries", "bakery", "classes", "class", "priced", "price")]
    ['baker', 'baker', 'class', 'class', 'pric', 'pric']
    """
    return _ENDING.sub("", word) if word.isalpha() else word


def other_numbers(word: str) -> tuple[str, ...]:
    """What its singular or its plural may be."""
    if len(word) < 4 or not word.isalpha():
        return ()
    return (word[:-1], word[:-2], f"{word[:-3]}y") if word.endswith("s") else (f"{word}s",)


def words_of(text: str) -> list[str]:
    return WORD.findall(_LETTERS_THEN_DIGITS.sub(" ", fold(_POSSESSIVE.sub("", text))))


def content_words(text: str) -> list[str]:
    words = words_of(text)
    return [word for word in words if word not in FUNCTION_WORDS] or words


def initials(text: str) -> str:
    words = [word for word in content_words(text) if word.isalpha()]
    return "".join(word[0] for word in words) if len(words) > 1 else ""


@lru_cache(100_000)
def label_of(name: str) -> str:
    """
    >>> label_of("UnitPrice_net (EUR)"), label_of("VATRate"), label_of("%")
    ('unit price net eur', 'vat rate', '%')
    """
    return " ".join(WORD.findall(fold(_HUMP.sub(" ", name)))) or name


def is_short_for(short: str, word: str) -> bool:
    """Such as "dept" or "qty": some of the word's letters, in order, from its first."""
    letters = iter(word)
    is_shorter = 2 < len(short) < len(word) and short[0] == word[0]
    is_clipped = word.startswith(short[:3]) or not set(short[1:]) & set("aeiou")
    return is_shorter and is_clipped and all(letter in letters for letter in short)
