"""The order in which R, in an English UTF-8 locale, sorts text."""

import unicodedata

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


def collation_key(text: str) -> tuple[object, ...]:
    """Letters decide first, then accents, then case, with lower case before upper.

    >>> sorted(["b", "A", "é", "a", "B", "_z", "10", "9", "f"], key=collation_key)
    ['_z', '10', '9', 'a', 'A', 'b', 'B', 'é', 'f']
    """
    letters, accents, cases = [], [], []
    for original in unicodedata.normalize("NFD", text):
        plain = original if original in _PUNCTUATION_RANK else _compatible(original)
        for character in plain.lower().translate(_VARIANTS):
            if unicodedata.combining(character):
                accents.append(_ACCENT_RANK.get(character, ord(character)))
            else:
                letters.append(_letter_rank(character))
                accents.append(0)
                cases.append((original.isupper(), plain != original))
    return letters, accents, cases, text


def _compatible(character: str) -> str:
    return unicodedata.normalize("NFKD", character)


def _letter_rank(character: str) -> tuple[int, int, int]:
    if character in _PUNCTUATION_RANK:
        return 0, _PUNCTUATION_RANK[character], 0
    if character.isalnum():
        return 1, 0, ord(character)
    return 0, _AFTER_TILDE, ord(character)
