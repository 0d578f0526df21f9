"""Claude's part in the gate. These calls see a finding's words and the sources', and nothing of how it was written."""

import re
from collections.abc import Sequence

from assay.engines.base import MAX_CLAIMS, ClaimPlan, Judgement, Label
from assay.engines.claude.prompting import Asker, Shelf, as_data
from assay.errors import BadReplyError
from assay.library.library import RERANK_DEPTH, Library
from assay.schemas.base import Record
from assay.schemas.findings import Finding, Stance
from assay.schemas.sources import Passage
from assay.text.figures import figures_missing_from

SPLIT_TOKENS = 3000
JUDGE_TOKENS = 4000
# Half are the searches' first hits, so that each search is heard; the rest are the closest to the claim.
PASSAGES_READ = 16
_YEAR = re.compile(r"(?:19|20)\d\d")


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


def split(asker: Asker, finding: Finding, queries: int) -> list[ClaimPlan]:
    origin = finding.assay.quotes[0].work if finding.assay.quotes else None
    given = {"statement": finding.content} | ({"taken_from": origin.title} if origin else {})

    def faults(reply: Split) -> list[str]:
        if not 1 <= len(reply.claims) <= MAX_CLAIMS or not all(claim.text.strip() for claim in reply.claims):
            return [f"There must be 1 to {MAX_CLAIMS} claims, none of them empty."]
        claimed = "\n".join(claim.text for claim in reply.claims)
        added = figures_missing_from(claimed, "\n".join(given.values()))
        lost = [f for f in figures_missing_from(finding.content, claimed) if not _YEAR.fullmatch(f.text)]
        return [*(f"The statement has no {f.text}." for f in added), *(f"No claim has {f.text}." for f in lost)]

    prompt = f"{as_data(given)}\n\nWrite {queries} queries for each testable claim."
    reply = asker.ask("falsify", "split", prompt, Split, SPLIT_TOKENS, faults)
    if found := faults(reply):
        raise BadReplyError(f"Claude's claims do not add up to the finding. {found[0]}")
    return [
        ClaimPlan(
            **claim.model_dump(exclude={"about_one_study"}),
            origin=origin.source_id if origin else None,
            about_origin=claim.about_one_study,
        )
        for claim in reply.claims
    ]


def judge(
    asker: Asker, library: Library, claim: ClaimPlan, passages: Sequence[Passage], rivals: Sequence[Passage]
) -> Judgement:
    chosen = _worth_reading(library, claim, passages)
    keys = {passage.key for passage in chosen}
    # A rival that shares a passage's key stands for that whole passage, as it will when its quote is checked.
    whole = {passage.key: passage for passage in passages}
    shelf = Shelf([*chosen, *(whole.get(rival.key, rival) for rival in rivals if rival.key not in keys)])

    def faults(reply: Labels) -> list[str]:
        return [fault for label in reply.labels if (fault := shelf.fault(label.passage, label.quote))]

    tested = {
        "claim": claim.text,
        "refuted_if": claim.criterion,
        "own_source": claim.origin,
        "about_one_study": claim.about_origin,
    }
    prompt = f"{as_data(shelf.by_source())}\n\nLabel those passages on this:\n{as_data(tested)}"
    reply = asker.ask("falsify", "judge", prompt, Labels, JUDGE_TOKENS, faults)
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
