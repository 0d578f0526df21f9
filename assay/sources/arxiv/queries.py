"""A question's content words, turned into queries that arXiv can answer."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date

# arXiv reads a space as OR, and finds about nothing for many ANDed words.
_TERMS_PER_QUERY = (4, 3, 2)
_LONGEST_TERM = 80
_OPERATORS = frozenset({"and", "or", "not", "andnot"})
_POSSESSIVE = re.compile(r"['’]s\b")
_WORD = re.compile(r"[^\W_]+(?:\.\d+)*")


def queries_for(terms: Sequence[str], since: date | None = None) -> list[str]:
    """Up to three queries, from strict to loose. The most telling term comes first and is dropped last."""
    clauses = list(dict.fromkeys(filter(None, map(_clause, terms))))
    if not clauses:
        return []
    period = [f"submittedDate:[{since.isoformat().replace('-', '')}0000 TO 299912312359]"] if since else []
    return list(dict.fromkeys(" AND ".join(clauses[:count] + period) for count in _TERMS_PER_QUERY))


def _clause(term: str) -> str | None:
    """Only letters and numbers are kept, so a term cannot carry query syntax."""
    words = _WORD.findall(_POSSESSIVE.sub("", unicodedata.normalize("NFKC", term).lower()))
    phrase = " ".join(words)
    if _OPERATORS.issuperset(words) or len(phrase) > _LONGEST_TERM:
        return None
    return f"all:{phrase}" if len(words) == 1 else f'all:"{phrase}"'
