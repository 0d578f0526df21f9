"""Claude's part in the gate. These calls see a finding's words and the sources', and nothing of how it was written."""

from collections.abc import Sequence

from assay.engines.base import MAX_CLAIMS, ClaimPlan, Judgement, Label
from assay.engines.claude.prompting import Asker, Shelf, as_data
from assay.inference.models import Entailment
from assay.library.library import RERANK_DEPTH, Library
from assay.schemas.base import Record
from assay.schemas.findings import Finding, Stance
from assay.schemas.sources import Passage
from assay.text import rhetoric
from assay.text.figures import figures_missing_from
from assay.text.words import coverage

SPLIT_TOKENS = 3000
JUDGE_TOKENS = 4000
# Half are the searches' first hits, so that each search is heard; the rest are the closest to the claim.
PASSAGES_READ = 16
MIN_ENTAILMENT = 0.5
MIN_COVERAGE = 0.7


class ProposedClaim(Record):
    text: str
    criterion: str
    testable: bool
    about_one_study: bool
    queries: list[str]


class Split(Record):
    claims: list[ProposedClaim]


class ProposedLabel(Record):
    passage: str
    quote: str
    stance: Stance
    strength: float


class Labels(Record):
    on_subject: list[str]
    labels: list[ProposedLabel]

    @property
    def against(self) -> list[ProposedLabel]:
        return [label for label in self.labels if label.stance != "supports"]


def split(asker: Asker, entailment: Entailment, finding: Finding, queries: int) -> list[ClaimPlan]:
    """Claims that say something other than the finding would test something else, so then it is tested whole."""
    origin = finding.assay.quotes[0].work if finding.assay.quotes else None
    given = {"statement": finding.content} | ({"taken_from": origin.title} if origin else {})
    prompt = f"{as_data(given)}\n\nWrite {queries} queries for each testable claim."
    proposed = asker.ask("falsify", "split", prompt, Split, SPLIT_TOKENS).claims
    statement = rhetoric.substance(rhetoric.unquoted(finding.content))
    if not _add_up_to(statement, [claim.text for claim in proposed], entailment):
        whole = ProposedClaim(
            text=statement,
            criterion=" ".join(claim.criterion for claim in proposed) or "A source's own result says otherwise.",
            testable=not proposed or any(claim.testable for claim in proposed),
            about_one_study=bool(proposed) and all(claim.about_one_study for claim in proposed),
            queries=[query for claim in proposed for query in claim.queries],
        )
        proposed = [whole]
    return [
        ClaimPlan(
            **claim.model_dump(exclude={"about_one_study"}),
            origin=origin.source_id if origin else None,
            about_origin=claim.about_one_study and origin is not None,
        )
        for claim in proposed
    ]


def _add_up_to(statement: str, claims: list[str], entailment: Entailment) -> bool:
    together = "\n".join(claims)
    if not 1 <= len(claims) <= MAX_CLAIMS or not all(map(str.strip, claims)):
        return False
    if figures_missing_from(together, statement) or figures_missing_from(statement, together):
        return False
    reworded = [(statement, claim) for claim in claims if claim != statement]
    follow = not reworded or all(each.entailment >= MIN_ENTAILMENT for each in entailment.judge(reworded))
    return follow and coverage(statement, together) >= MIN_COVERAGE


def judge(
    asker: Asker, library: Library, claim: ClaimPlan, passages: Sequence[Passage], rivals: Sequence[Passage]
) -> Judgement:
    chosen = _worth_reading(library, claim, passages)
    keys = {passage.key for passage in chosen}
    # A rival that shares a passage's key stands for that whole passage, as it will when its quote is checked.
    whole = {passage.key: passage for passage in passages}
    shelf = Shelf([*chosen, *(whole.get(rival.key, rival) for rival in rivals if rival.key not in keys)])

    def faults(reply: Labels, first: Labels) -> list[str]:
        """Only evidence against the claim, since losing it could end in a false `survived`."""
        misquoted = [fault for label in reply.against if (fault := shelf.fault(label.passage, label.quote))]
        kept = {label.passage for label in reply.against}
        lost = [label.passage for label in first.against if label.passage in shelf.passages.keys() - kept]
        return [*misquoted, *(f"The label on {name} was dropped." for name in lost)]

    tested = {
        "claim": claim.text,
        "refuted_if": claim.criterion,
        "own_source": claim.origin,
        "about_one_study": claim.about_origin,
    }
    prompt = f"{as_data(shelf.by_source())}\n\nLabel those passages on this:\n{as_data(tested)}"
    reply = asker.ask_with_correction(
        lambda text: asker.ask("falsify", "judge", text, Labels, JUDGE_TOKENS), prompt, faults, lambda _: False
    )
    on_subject = dict.fromkeys([*reply.on_subject, *(label.passage for label in reply.labels)])
    return Judgement(
        on_subject=[shelf.passages[name].key for name in on_subject if name in shelf.passages],
        labels=[
            Label(
                **dict(shelf.pointer(each.passage, each.quote)),
                stance=each.stance,
                strength=min(1, max(0, each.strength)),
            )
            for each in reply.labels
        ],
    )


def _worth_reading(library: Library, claim: ClaimPlan, passages: Sequence[Passage]) -> list[Passage]:
    if len(passages) <= PASSAGES_READ:
        return list(passages)
    first, rest = passages[: PASSAGES_READ // 2], passages[PASSAGES_READ // 2 : RERANK_DEPTH]
    ranked = sorted(zip(library.relevance(claim.text, rest), rest, strict=True), key=lambda scored: -scored[0])
    return [*first, *(passage for _, passage in ranked)][:PASSAGES_READ]
