"""Abbreviations that a text defines, so that "NSP" is found by a question about "next sentence prediction"."""

import re
from functools import lru_cache

MAX_WORDS_SPELLED_OUT = 3

_DEFINITION = re.compile(r"\(([A-Za-z][A-Za-z0-9-]{1,9})[);,]")
_LAST_CLAUSE = re.compile(r"[\w\s'’/-]*$")


def defined_in(text: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for match in _DEFINITION.finditer(text):
        short = re.sub(r"(?<=[A-Z])s$", "", match.group(1))
        clause = _LAST_CLAUSE.search(text[max(0, match.start() - 100) : match.start()].rstrip('"”’ '))
        if clause and sum(char.isupper() for char in short) >= 2 and (long := _long_form(short, clause.group())):
            found.setdefault(short, long)
    return found


def other_forms(text: str, abbreviations: dict[str, str]) -> list[str]:
    """The long form of each short one that the text uses, and the reverse."""
    forms = []
    for short, long in abbreviations.items():
        has_short, has_long = _pattern(short, False).search(text), _pattern(long, True).search(text)
        if bool(has_short) != bool(has_long):
            forms.append(long if has_short else short)
    return forms


def in_terms_of(query: str, text: str, abbreviations: dict[str, str]) -> str:
    """The text with each abbreviation in the form that the query uses. For models to read, never to quote."""
    for short, long in abbreviations.items():
        as_short, as_long = _pattern(short, False), _pattern(long, True)
        if as_long.search(query):
            if not as_long.search(text):
                text = as_short.sub(long, text)
        elif as_short.search(query) and not as_short.search(text):
            text = as_long.sub(short, text)
    return text


def spelled_out(text: str, abbreviations: dict[str, str]) -> str:
    """The text with short forms written out. Names stay: those in mixed case, and those that stand for many words."""
    for short, long in abbreviations.items():
        if short.isupper() and not _pattern(long, True).search(text) and len(long.split()) <= MAX_WORDS_SPELLED_OUT:
            text = _pattern(short, False).sub(long.lower(), text)
    return text


def _long_form(short: str, clause: str) -> str | None:
    """Schwartz and Hearst's rule: the letters appear in order, and the first begins a word."""
    letters = [char for char in short.lower() if char.isalnum()]
    candidate = " ".join(clause.split()[-min(len(letters) + 5, len(letters) * 2) :])
    position = len(candidate)
    for index in reversed(range(len(letters))):
        pattern = re.escape(letters[index]) if index else rf"\b{re.escape(letters[index])}"
        places = [match.start() for match in re.finditer(pattern, candidate[:position], re.IGNORECASE)]
        if not places:
            return None
        position = places[-1]
    long = candidate[position:]
    return long if len(long) > len(short) + 3 and short not in long else None


@lru_cache(maxsize=4096)
def _pattern(form: str, is_long: bool) -> re.Pattern[str]:
    body = r"[\s-]+".join(re.escape(part) for part in re.split(r"[\s-]+", form))
    return re.compile(rf"\b{body}s?\b", re.IGNORECASE if is_long else 0)
