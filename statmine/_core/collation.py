"""The order in which R, in an English UTF-8 locale, sorts text."""

import unicodedata
from collections.abc import Sequence

# Unicode's default order of spaces, punctuation and symbols, all of which precede digits.
_PUNCTUATION = "\t\n\v\f\r _-‐–—,;:!¡?¿.·'‘’‹›\"“”«»()[]{}§¶@*/\\&#%‰•`´¨^¯°©®+±÷×<=>¬|¦~−¤¢$£¥€"
_PUNCTUATION_RANK = {character: rank for rank, character in enumerate(_PUNCTUATION)}
_AFTER_TILDE = _PUNCTUATION_RANK["−"]
# Acute, grave, breve, circumflex, caron, ring, diaeresis, double acute, tilde, dot, slash,
# cedilla, ogonek, macron.
_ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304"
_ACCENT_RANK = {accent: rank for rank, accent in enumerate(_ACCENTS, 1)}
# Letters that sort as accented forms although Unicode does not decompose them.
_VARIANTS = str.maketrans(
    {
        "ß": "s\u0335s",
        "æ": "a\u0335e",
        "œ": "o\u0335e",
        "ø": "o\u0338",
        "đ": "d\u0335",
        "ð": "d\u0336",
        "ħ": "h\u0335",
        "ł": "l\u0335",
        "ı": "i\u0335",
    }
)


def collation_keys(texts: Sequence[str]) -> list[str]:
    """Strings that sort as the texts should.

    Letters decide first, then accents, then case, with lower case before upper.
    """
    if not texts:
        return []
    # All are translated as one string, which is several times as fast as one by one.
    joined = unicodedata.normalize("NFD", "\0".join(text.replace("\0", "\1") for text in texts))
    weights = {ord(character): _weights(character) for character in set(joined) - {"\0"}}
    levels = [
        joined.translate({code: weight[level] for code, weight in weights.items()}).split("\0")
        for level in range(3)
    ]
    return list(map("\0".join, zip(*levels, texts, strict=True)))


def collation_key(text: str) -> str:
    """For sorting a few texts.

    >>> sorted(["b", "A", "é", "a", "B", "_z", "10", "9", "f"], key=collation_key)
    ['_z', '10', '9', 'a', 'A', 'b', 'B', 'é', 'f']
    """
    return collation_keys([text])[0]


def _weights(original: str) -> tuple[str, str, str]:
    """What a character adds to the letters, the accents and the cases. No weight is 0."""
    plain = original if original in _PUNCTUATION_RANK else unicodedata.normalize("NFKD", original)
    letters = accents = cases = ""
    for character in plain.lower().translate(_VARIANTS):
        if unicodedata.combining(character):
            accents += chr(1 + _ACCENT_RANK.get(character, ord(character)))
        else:
            letters += _letter_weight(character)
            accents += chr(1)
            cases += chr(1 + 2 * original.isupper() + (plain != original))
    return letters, accents, cases


def _letter_weight(character: str) -> str:
    """Its class, and its place in the class."""
    if character in _PUNCTUATION_RANK:
        return chr(1 + _PUNCTUATION_RANK[character]) + chr(1)
    return chr(1 + (len(_PUNCTUATION) if character.isalnum() else _AFTER_TILDE)) + character
