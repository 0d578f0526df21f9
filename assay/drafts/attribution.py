"""Says whether the work that a sentence cites says what the sentence does. Whether that is true is for the gate."""

import re
from collections.abc import Sequence

from assay.drafts.resolving import cited_works
from assay.engines.base import SURE, Engine
from assay.library.library import Library
from assay.library.quotes import checked_quote
from assay.schemas.drafts import Attribution, DraftSentence, Reference
from assay.schemas.findings import Stance
from assay.schemas.sources import Passage, Quote, Work, surname
from assay.store.passages import Scope

PASSAGES_A_WORK = 18
OTHER_WORKS_READ = 2
OTHER_PASSAGES = 5
_CO_AUTHORS = r"(?: et al\.?| and colleagues| (?:and|&) \w+(?: [A-Z]\w+)?)"


class Attributor:
    def __init__(self, library: Library, engine: Engine, scope: Scope, copies: Sequence[str] = ()) -> None:
        """A cited work may be anywhere in the collection. `scope` bounds the search for another that says it."""
        self._copies = copies
        self._library = library
        self._engine = engine
        self._scope = scope

    def attribute(self, sentence: DraftSentence) -> Attribution:
        if not sentence.references:
            return Attribution(status="uncited", detail="It cites nothing.")
        works, missing = self._resolve(sentence.references)
        cited = [work.source_id for work in works]
        not_held = " ".join(map(_how_to_add, missing))

        against = None
        for work in works:
            claim = said_by(work, sentence)
            [passages] = self._library.retrieve(
                [claim], Scope(self._scope.collection, (work.source_id,)), PASSAGES_A_WORK
            )
            match self._read(claim, passages):
                case "supports", quote, strength:
                    sure = strength >= SURE
                    says = "says this" if sure else "appears to say this; compare the quote"
                    retracted = " It has been retracted." * (work.retraction == "retracted")
                    detail = f"{work.byline} {says}.{retracted} {not_held}".strip()
                    return Attribution(status="supported", detail=detail, cited=cited, quote=quote, sure=sure)
                case "contradicts", quote, _:
                    against = against or quote
        if against:
            detail = f"{against.work.byline} says otherwise. {not_held}".strip()
            return Attribution(status="misquoted", detail=detail, cited=cited, quote=against)
        if missing:  # The work that is not here may be the one that says it.
            return Attribution(status="source_missing", detail=not_held, cited=cited)

        names = " or ".join(work.byline for work in works)
        if elsewhere := self._elsewhere(sentence, cited):
            detail = f"Not found in {names}, but in {elsewhere.work.byline}, “{elsewhere.work.title}”."
            return Attribution(status="found_elsewhere", detail=detail, cited=cited, quote=elsewhere)
        unread = " Only its abstract is in the library." * any(work.abstract_only for work in works)
        return Attribution(status="not_found", detail=f"Nothing in {names} was found to say this.{unread}", cited=cited)

    def _resolve(self, references: Sequence[Reference]) -> tuple[list[Work], list[Reference]]:
        sources, collection = self._library.sources, self._scope.collection
        held = [each.work for each in sources.holdings(collection) if each.work.source_id not in self._copies]
        keys = sources.citation_keys(collection)
        found = [cited_works(reference, held, keys) for reference in references]
        works = {work.source_id: work for each in found for work in each}
        return list(works.values()), [reference for reference, each in zip(references, found, strict=True) if not each]

    def _elsewhere(self, sentence: DraftSentence, cited: list[str]) -> Quote | None:
        [found] = self._library.retrieve([said_by(None, sentence)], self._scope, PASSAGES_A_WORK, OTHER_PASSAGES)
        works = (p.work for p in found if p.work.source_id not in (*cited, *self._copies))
        others = {work.source_id: work for work in works if work.retraction != "retracted"}
        for work in list(others.values())[:OTHER_WORKS_READ]:
            passages = [passage for passage in found if passage.work.source_id == work.source_id]
            match self._read(said_by(work, sentence), passages, surely=True):
                case "supports", quote, _:
                    return quote
        return None

    def _read(self, claim: str, passages: list[Passage], *, surely: bool = False) -> tuple[Stance, Quote, float] | None:
        if not passages or not (label := self._engine.attest(claim, passages, surely=surely)):
            return None
        passage = next(passage for passage in passages if passage.key == label.passage_key)
        quote = checked_quote(self._library.sources.snapshot(passage.snapshot_id), passage, label.quote)
        return (label.stance, quote, label.strength) if quote else None


def said_by(work: Work | None, sentence: DraftSentence) -> str:
    """The claim, with this work's authors in place of those that the draft names."""
    claim = sentence.claim or sentence.text
    for first in {surname(reference.authors[0]) for reference in sentence.references if reference.authors}:
        named = rf"^(?:\w+ ){{0,2}}?{re.escape(first)}{_CO_AUTHORS}?(?= [a-z])"
        claim = re.sub(named, lambda _: (work and work.names) or "The authors", claim)
    return claim


def _how_to_add(reference: Reference) -> str:
    if reference.problem:
        return f"{reference.marker} cannot be looked up: {reference.problem.rstrip('.')}."
    name = f"arXiv:{reference.arxiv_id}" if reference.arxiv_id else reference.doi
    # Only what is safe to paste into a shell.
    command = f"assay add {name if name and re.fullmatch(r'[A-Za-z0-9:./_-]+', name) else 'PDF_OR_DOI'}"
    return f"{reference.marker} is not in the library. Add it with `{command}`, and check again."
