"""The engine that needs no key: extractive findings, a reranker, a reader and an entailment model."""

from collections.abc import Sequence

from assay.engines import queries
from assay.engines.base import ClaimPlan, Desk, Exploration, Judgement, Label, Sentence, Synthesis
from assay.engines.local import attesting, claims, judging, synthesis
from assay.library.library import Library
from assay.schemas.findings import Finding
from assay.schemas.requests import Request
from assay.schemas.sources import Passage
from assay.settings import Settings

__all__ = ["LocalEngine"]

_OTHER_MODELS = ("second_opinion_model", "reranker_model", "reader_model", "embedding_model")


class LocalEngine:
    def __init__(self, library: Library) -> None:
        self._library = library

    @property
    def model_id(self) -> str:
        """Names any other model that is not the default, since a calibrator holds only for the models it saw."""
        entailment = self._library.models.entailment
        chosen = ((getattr(entailment.settings, name), Settings.model_fields[name].default) for name in _OTHER_MODELS)
        return "+".join([f"local:{entailment.name}", *(model for model, default in chosen if model != default)])

    def explore(self, request: Request, desk: Desk) -> Exploration:
        return Exploration()

    def plan(self, request: Request, iteration: int) -> list[str]:
        return queries.for_gathering(request, iteration)

    def synthesize(self, request: Request, passages: Sequence[Passage], parts: Sequence[str] = ()) -> Synthesis:
        return synthesis.synthesize(self._library, request.question or "", passages, request.limits.findings)

    def split(self, finding: Finding) -> list[ClaimPlan]:
        return claims.split(self._library, finding)

    def counter_queries(self, claim: ClaimPlan, count: int) -> list[str]:
        return queries.against(claim.text)[:count]

    def judge(self, claim: ClaimPlan, passages: Sequence[Passage], rivals: Sequence[Passage]) -> Judgement:
        return judging.judge(self._library, claim, passages, rivals)

    def write(self, question: str, findings: Sequence[Finding]) -> list[Sentence]:
        """It quotes, and never paraphrases."""
        return []

    def attest(self, claim: str, passages: Sequence[Passage], *, surely: bool) -> Label | None:
        return attesting.attest(self._library, claim, passages, surely=surely)
