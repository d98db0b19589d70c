"""Which writing systems a text uses."""

import unicodedata
from collections import Counter
from functools import cache

LATIN = "Latin"

_BY_FIRST_WORD = {"CJK": "Chinese", "HIRAGANA": "Japanese", "KATAKANA": "Japanese", "HANGUL": "Korean"}


def letters_by_script(text: str) -> Counter[str]:
    """Letters are decomposed, so that a text and a tokenizer's copy of it count alike."""
    return Counter(map(_script, filter(str.isalpha, unicodedata.normalize("NFKD", text))))


def is_mostly_non_latin(text: str) -> bool:
    if text.isascii():
        return False
    letters = letters_by_script(text)
    return 2 * letters[LATIN] < letters.total()


@cache
def _script(letter: str) -> str:
    first_word = unicodedata.name(letter, "unnamed").replace("-", " ").split()[0]
    return _BY_FIRST_WORD.get(first_word, first_word.title())
