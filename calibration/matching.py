"""Whether a text holds an answer string. Case, spacing and punctuation do not count."""

import re
import unicodedata

from assay.text.words import words

_GAP = r"[\W_]*"


def states_answer(text: str, answers: list[str]) -> bool:
    """As whole words and numbers, so that "know" is not "no" and 2.84 is not 28.4."""
    plain = unicodedata.normalize("NFKC", text).lower()
    return any(re.search(_pattern(answer), plain) for answer in answers)


def _pattern(answer: str) -> str:
    parts = (re.escape(word) if word[0].isdigit() else _GAP.join(word) for word in words(answer.lower()))
    return rf"(?<![^\W_])(?<!\d[.,]){_GAP.join(parts)}s?(?![^\W_]|[.,]\d)"


def folded(text: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFKC", text).lower() if char.isalnum())
