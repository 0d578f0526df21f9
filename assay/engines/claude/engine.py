"""Claude behind the engines' protocol, for one run."""

from collections.abc import Callable, Sequence
from functools import cached_property

from assay.engines import queries
from assay.engines.base import SURE, ClaimPlan, Desk, Exploration, Judgement, Label, Sentence, Synthesis
from assay.engines.claude import judging, synthesis
from assay.engines.claude.caller import Caller
from assay.engines.claude.exploring import Explorer
from assay.engines.claude.prompting import Asker
from assay.library.library import Library
from assay.runs.budget import Role
from assay.runs.prices import model_for
from assay.runs.run import Run
from assay.schemas.findings import Finding
from assay.schemas.requests import Request
from assay.schemas.sources import Passage
from assay.settings import Settings
from assay.text.matching import locate


class ClaudeEngine:
    def __init__(self, settings: Settings, library: Library, run: Run, api_key: Callable[[], str]) -> None:
        self._settings = settings
        self._library = library
        self._run = run
        self._api_key = api_key

    @cached_property
    def _caller(self) -> Caller:
        return Caller(self._settings, self._run, self._api_key())

    @property
    def _asker(self) -> Asker:
        return Asker(self._caller, self._run.memos)

    @property
    def model_id(self) -> str:
        """The models that decide what is found and how it is judged."""
        roles: tuple[Role, ...] = ("synthesize", "falsify") if self._run.request.question else ("falsify",)
        return "+".join(dict.fromkeys(model_for(self._settings, role) for role in roles))

    def explore(self, request: Request, desk: Desk) -> Exploration:
        return Explorer(self._caller, self._run.memos, request, desk).explore()

    def plan(self, request: Request, iteration: int) -> list[str]:
        return queries.for_gathering(request, iteration)

    def synthesize(self, request: Request, passages: Sequence[Passage], parts: Sequence[str] = ()) -> Synthesis:
        return synthesis.synthesize(self._asker, request, parts, passages)

    def split(self, finding: Finding) -> list[ClaimPlan]:
        return judging.split(self._asker, self._library.models.entailment, finding, self._run.request.limits.queries)

    def counter_queries(self, claim: ClaimPlan, count: int) -> list[str]:
        """Written with the claim, which saves a call. Code makes up any shortfall."""
        written = filter(None, map(str.strip, claim.queries))
        return list(dict.fromkeys([*written, *queries.against(claim.text)]))[:count]

    def judge(self, claim: ClaimPlan, passages: Sequence[Passage], rivals: Sequence[Passage]) -> Judgement:
        return judging.judge(self._asker, self._library, claim, passages, rivals)

    def write(self, question: str, findings: Sequence[Finding]) -> list[Sentence]:
        return synthesis.write(self._asker, question, findings)

    def attest(self, claim: str, passages: Sequence[Passage], *, surely: bool) -> Label | None:
        plan = ClaimPlan(text=claim, criterion="This source itself says otherwise.", origin=passages[0].work.source_id)
        texts = {passage.key: passage.text for passage in passages}
        given = self.judge(plan, passages, []).labels
        labelled = [label for label in given if locate(label.quote, texts.get(label.passage_key, ""))]
        labels = (label for label in labelled if label.stance != "narrows" and label.strength >= SURE * surely)
        # A work that says it in one place has said it, whatever it adds elsewhere.
        return max(labels, key=lambda label: (label.stance == "supports", label.strength), default=None)
