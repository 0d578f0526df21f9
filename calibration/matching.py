"""Whether a text holds an answer string. Case, spacing and punctuation do not count."""

import unicodedata


def contains_answer(text: str, answers: list[str]) -> bool:
    return any(folded(answer) in folded(text) for answer in answers)


def folded(text: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFKC", text).lower() if char.isalnum())
