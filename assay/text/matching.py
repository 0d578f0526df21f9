"""Finds a quote in a text. It forgives spacing, ligatures and line-end hyphens, and never digits or words."""

import re
import unicodedata

from assay.text.sentences import Range

_TYPOGRAPHY = str.maketrans("‘’“”‐‑–—−", "''\"\"-----", "\u00ad")
# Space between digits is kept, so that "1 2" is not "12"; so is a hyphen that touches one.
_FORGIVEN = re.compile(r"(?<=[^\W\d])-\s*(?=[^\W\d])|(?<![\d\s])\s+|(?<=\d)\s+(?![\d\s])")
_INSIDE_A_WORD = re.compile(r"(?<=[A-Za-z0-9])(?=[A-Za-z0-9])|(?<=\d)(?=[.,]\d)|(?<=\d[.,])(?=\d)|(?<=\s[-−])(?=\d)")


def locate(quote: str, text: str) -> Range | None:
    wanted, _ = _fold(quote.strip())
    folded, origins = _fold(text)
    position = folded.find(wanted) if wanted else -1
    while position >= 0:
        start, end = origins[position], origins[position + len(wanted) - 1] + 1
        if not _INSIDE_A_WORD.match(text, start) and not _INSIDE_A_WORD.match(text, end):
            return start, end
        position = folded.find(wanted, position + 1)
    return None


def _fold(text: str) -> tuple[str, list[int]]:
    """The text without what is forgiven, and where each remaining character came from."""
    dropped = {index for match in _FORGIVEN.finditer(text) for index in range(*match.span())}
    kept = [
        (" " if part.isspace() else part, index)
        for index, char in enumerate(text)
        if index not in dropped and not (char.isspace() and text[index - 1].isspace())
        for part in _plain(char)
    ]
    return "".join(char for char, _ in kept), [index for _, index in kept]


def _plain(char: str) -> str:
    # Not for digits: a raised 2 is an exponent.
    return char if char.isdigit() else unicodedata.normalize("NFKD", char).translate(_TYPOGRAPHY)
