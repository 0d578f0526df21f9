"""The engine that needs no key: extractive findings, a reranker, a reader and an entailment model."""

from collections.abc import Sequence

from assay.engines.base import ClaimPlan, Judgement, Synthesis
from assay.engines.local import claims, judging, synthesis
from assay.library.library import Library
from assay.schemas.findings import Finding
from assay.schemas.requests import Request
from assay.schemas.sources import Passage
from assay.text.rhetoric import is_effect_word
from assay.text.words import content_words, telling_words

__all__ = ["LocalEngine"]


class LocalEngine:
    def __init__(self, library: Library) -> None:
        self._library = library

    @property
    def model_id(self) -> str:
        return f"local:{self._library.models.entailment.name}"

    def plan(self, request: Request, iteration: int) -> list[str]:
        """The question; then its subject, with the context's words; then ever fewer of its words."""
        question = request.question or ""
        subject = [word for word in content_words(question) if not is_effect_word(word)]
        telling = telling_words(" ".join(["the", *subject]))
        rounds = [question, " ".join([*subject, *content_words(request.context)[:4]]), " ".join(telling[:2])]
        return list(dict.fromkeys(filter(None, rounds)))[iteration : iteration + 1]

    def synthesize(self, request: Request, passages: Sequence[Passage]) -> Synthesis:
        return synthesis.synthesize(self._library, request.question or "", passages, request.limits.findings)

    def split(self, finding: Finding) -> list[ClaimPlan]:
        return claims.split(self._library, finding)

    def counter_queries(self, claim: ClaimPlan, count: int) -> list[str]:
        return claims.counter_queries(claim.text)[:count]

    def judge(self, claim: ClaimPlan, passages: Sequence[Passage], rivals: Sequence[Passage]) -> Judgement:
        return judging.judge(self._library, claim, passages, rivals)
