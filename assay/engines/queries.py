"""Search queries planned by code. They cost nothing, so every engine can fall back on them."""

import re

from assay.schemas.requests import Request
from assay.text.rhetoric import is_effect_word
from assay.text.words import content_words, telling_words

_AUXILIARY = re.compile(r"\b(is|are|was|were|can|does|do|did|will|has|have)\b")
_NEGATION = re.compile(r"\b(?:(?:does|do|did) )?(?:not|never|no)\b ?|n[’']t\b|(?<=can)not\b")
_ANGLES = ("limitations", "failure", "replication", "criticism", "alternative", "contrary", "bias", "exception")


def for_gathering(request: Request, iteration: int) -> list[str]:
    """The question; then its subject, with the context's words; then ever fewer of its words."""
    question = request.question or ""
    subject = [word for word in content_words(question) if not is_effect_word(word)]
    telling = telling_words(" ".join(["the", *subject]))
    rounds = [question, " ".join([*subject, *content_words(request.context)[:4]]), " ".join(telling[:2])]
    return list(dict.fromkeys(filter(None, rounds)))[iteration : iteration + 1]


def against(claim: str) -> list[str]:
    """The claim's subject, its negation, and the ways in which results go wrong."""
    subject = " ".join(telling_words(claim)[:3])
    return list(dict.fromkeys([claim, _negated(claim), *(f"{subject} {angle}" for angle in _ANGLES)]))


def _negated(claim: str) -> str:
    if _NEGATION.search(claim):
        return _NEGATION.sub("", claim, count=1)
    negated = _AUXILIARY.sub(r"\1 not", claim, count=1)
    return negated if negated != claim else f"No evidence that {claim}"
