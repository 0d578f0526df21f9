"""Sentence boundaries, as offsets, so that a sentence is always a verbatim slice."""

import re
from collections.abc import Callable, Iterator

Range = tuple[int, int]

_BOUNDARY = re.compile(r"""[.!?]["'”’)\]]*\s+(?=["'“‘(\[•]?[^\W_])|[。！？]|\n+""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:al|approx|ca|cf|ch|dr|eqs?|e\.g|figs?|i\.e|mrs?|ms|nos?|pp?|prof|refs?|resp|secs?|sect|st|tab|thm|viz"
    r"|vol|vs|w\.r\.t)|(?:^|\s)(?:[a-z]\.)+[a-z]|^\d+)$",
    re.IGNORECASE,
)
_INITIAL = re.compile(r"(?:^|[\s(.-])[A-Z]$")
_OPENS_SENTENCE = re.compile(r"(?:A|An|As|For|However|If|In|It|Our|The|Then|These|This|Thus|To|We|When)\b(?!\.)")
_LOWER_CASE_WORD = re.compile(r"\(?[a-z]+\b(?!-?\d|\) [A-Z])")
_PLACES_TO_BREAK = (re.compile(r"[;:]\s+"), re.compile(r",\s+"), re.compile(r"\s+"))


def sentence_ranges(text: str) -> list[Range]:
    cuts = [match.end() for match in _BOUNDARY.finditer(text) if _ends_sentence(text, match)]
    ranges = (_trimmed(text, start, end) for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True))
    return [(start, end) for start, end in ranges if start < end]


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_ranges(text)]


def pieces(text: str, start: int, end: int, fits: Callable[[str], bool]) -> Iterator[Range]:
    """Halves a range, at the strongest punctuation near its middle, until every piece fits."""
    if end - start <= 1 or fits(text[start:end]):
        yield start, end
        return
    middle, margin = (start + end) // 2, (end - start) // 4 + 1
    found = ([m.end() for m in place.finditer(text, start + margin, end - margin)] for place in _PLACES_TO_BREAK)
    cut = min(next(filter(None, found), [middle]), key=lambda offset: abs(offset - middle))
    for half in (_trimmed(text, start, cut), _trimmed(text, cut, end)):
        if half[0] < half[1]:
            yield from pieces(text, *half, fits)


def _ends_sentence(text: str, boundary: re.Match[str]) -> bool:
    if not boundary.group().startswith(".") or "\n" in boundary.group():
        return True
    before = text[max(0, boundary.start() - 12) : boundary.start()]
    if _ABBREVIATION.search(before) or _LOWER_CASE_WORD.match(text, boundary.end()):
        return False
    return not _INITIAL.search(before) or bool(_OPENS_SENTENCE.match(text, boundary.end()))


def _trimmed(text: str, start: int, end: int) -> Range:
    piece = text[start:end]
    return start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())
