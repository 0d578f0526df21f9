"""The numbers that a text states."""

import re
from decimal import Decimal
from typing import NamedTuple

# Not the digits of a name (GPT-3, p53), of a year in a citation, or of a pointer such as "Table 5" or "[12]".
_POINTER = re.compile(
    r"\b(?:table|fig(?:ure)?|section|eq(?:uation)?|theorem|appendix|chapter)s?\.?\s*\(?\d+(?:\.\d+)*|§\s*[\d.]+"
    r"|\[[\d,\s–-]+\]|(?<=[(,.] )(?:19|20)\d\d[a-z]?(?=[);])|\((?:19|20)\d\d[a-z]?\)",
    re.IGNORECASE,
)
_NUMBER = re.compile(
    r"(?<![\w.^])(?<![^\W\d]-)(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:[.·]\d+)?|\.\d+)(?!\.?\d)"
    r"(?:\s?(thousand|million|billion|trillion|[kKMB])\b)?"
)
_SCALES = {"thousand": 3, "k": 3, "million": 6, "m": 6, "billion": 9, "b": 9, "trillion": 12}
_SPELLED = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")


class Figure(NamedTuple):
    text: str
    value: Decimal
    start: int
    end: int

    def agrees_with(self, other: "Figure") -> bool:
        """Whether this is the other figure, or the other rounded to this one's last digit."""
        last_digit = Decimal(1).scaleb(int(self.value.as_tuple().exponent))
        return abs(self.value - other.value) * 2 <= last_digit


def figures(text: str) -> list[Figure]:
    visible = _POINTER.sub(lambda match: " " * len(match.group()), text)
    return [Figure(match.group(), _value(*match.groups()), *match.span()) for match in _NUMBER.finditer(visible)]


def figures_missing_from(claim: str, evidence: str) -> list[Figure]:
    spelled = (word for word in re.findall(r"[a-z]+", evidence.lower()) if word in _SPELLED)
    stated = figures(evidence) + [Figure(word, Decimal(_SPELLED.index(word) + 2), 0, 0) for word in spelled]
    return [figure for figure in figures(claim) if not any(figure.agrees_with(other) for other in stated)]


def _value(digits: str, scale: str | None) -> Decimal:
    return Decimal(digits.replace(",", "").replace("·", ".")).scaleb(_SCALES[scale.lower()] if scale else 0)
