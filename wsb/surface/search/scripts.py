"""What search must know of scripts other than Latin, whose words an English index does not stem."""

import re
import unicodedata

# Vowel signs and accents, which `\w` leaves out although they are inside words.
MARKS = "".join(each for each in map(chr, range(0x300, 0x1B00)) if unicodedata.category(each)[0] == "M")
IDEOGRAPHS = "\u3400-\u9fff"

_HANGUL = "\uac00-\ud7a3"
_UNSPACED = re.compile(f"[{IDEOGRAPHS}\u3040-\u30ff\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")
_LATIN = "\0-\u036f\u1e00-\u1eff\uff00-\uff5f"
_NON_LATIN_WORD = re.compile(rf"(?:[^\W\d_{_LATIN}][{MARKS}]*)+")
_SYLLABIC = re.compile(f"[{_HANGUL}{IDEOGRAPHS}]")
# Arabic and Hebrew join articles, conjunctions and prepositions to the next word.
_PREFIX = re.compile("^(?:[وف]?(?:[بك]?ال|لل)|ו?[בהלמ])(?=...)")
_ENDING_CHARACTERS = 2
_SHORTEST_STEM, _SHORTEST_SYLLABIC_STEM = 4, 2


def has_ideographs(text: str) -> bool:
    return re.search(f"[{IDEOGRAPHS}]", text) is not None


def is_unspaced(text: str) -> bool:
    """Whether the text has a script that puts no spaces between words, as Chinese, Japanese and Thai do."""
    return _UNSPACED.search(text) is not None


def non_latin_words(text: str) -> list[str]:
    """List the distinct words in other scripts, but for those short enough to be inside many others."""
    words = _NON_LATIN_WORD.findall(text.lower())
    return list(dict.fromkeys(word for word in words if len(word) >= (2 if _SYLLABIC.match(word) else 3)))


def latin_part(text: str) -> str:
    return _NON_LATIN_WORD.sub(" ", text)


def stem(word: str) -> str:
    """Give the part of a word that its other forms are likely to share: 재고 of 재고를, скла of склада."""
    if is_unspaced(word):
        return word
    word = _PREFIX.sub("", word)
    shortest = _SHORTEST_SYLLABIC_STEM if _SYLLABIC.match(word) else _SHORTEST_STEM
    return word[: max(shortest, len(word) - _ENDING_CHARACTERS)]
