"""Sets a paragraph as a reader sees it, finds all its citations, and cuts it into sentences."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

from assay.drafts.bibliography import Bibliography
from assay.drafts.citations import Citation, blanked, undated_citations, with_its_authors, written_citations
from assay.drafts.names import byline, identified
from assay.drafts.outline import Cite, Paragraph, Piece
from assay.drafts.typography import plain
from assay.schemas.drafts import Place, Reference
from assay.text.sentences import sentence_ranges

_STOP_BEFORE = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bcf)[.!?][\"')]* ?$")
_NO_CLAUSE_AFTER = re.compile(r"$| [\"(]?[^\sa-z]|[.,;]")
_INITIAL_BEFORE = re.compile(r"(?:^|[.,] |\b(?:by|of|to|and|in) )[A-Z]\. $")
_SUSPENDED = re.compile(r"(?:and|or|to)\b")


@dataclass(frozen=True)
class Sentence:
    text: str
    place: Place
    citations: list[Citation]


@dataclass
class Prose:
    text: str = ""
    citations: list[Citation] = field(default_factory=list)
    _spans: list[tuple[int, int, Piece]] = field(default_factory=list)

    @classmethod
    def of(cls, paragraph: Paragraph, works: Bibliography, *, superscripts: bool = False) -> "Prose":
        prose = cls()
        for piece in paragraph.pieces:
            prose._append(piece, works)
        prose.text = prose.text.rstrip()
        if paragraph.kind in ("text", "note"):
            prose._find_citations(works, superscripts)
        return prose

    def whole(self) -> Sentence:
        return self._sentence(0, len(self.text))

    def sentences(self) -> list[Sentence]:
        return [self._sentence(start, end) for start, end in sentence_ranges(self._masked())]

    def _sentence(self, start: int, end: int) -> Sentence:
        *_, piece = self._spans[bisect_right(self._spans, start, key=lambda span: span[0]) - 1]
        inside = (citation for citation in self.citations if start < citation.end <= end)
        citations = [replace(c, start=max(c.start - start, 0), end=c.end - start) for c in inside]
        return Sentence(self.text[start:end], piece.place, citations)

    def _append(self, piece: Piece, works: Bibliography) -> None:
        text, references, who = _typeset(piece.cite, works) if piece.cite else (piece.text, [], "")
        text = re.sub(r"\s+", " ", plain(text))
        if self._broke_at_hyphen() and text.strip() and not _SUSPENDED.match(text.lstrip()):
            self.text, text = self.text.rstrip(), text.lstrip()
        if piece.cite and piece.cite.style != "note" and self.text[-1:].isalnum():
            self.text += " "
        if not self.text or self.text.endswith(" "):
            text = text.lstrip()
        if text:
            start, self.text = len(self.text), self.text + text
            self._spans.append((start, len(self.text), piece))
            if piece.cite:
                self.citations.append(Citation(start, len(self.text), references, who))

    def _broke_at_hyphen(self) -> bool:
        return bool(re.fullmatch(r"\w- ", self.text[-3:])) and self._spans[-1][2].text.endswith("\n")

    def _find_citations(self, works: Bibliography, superscripts: bool) -> None:
        self.citations += written_citations(self._unclaimed(), works, superscripts=superscripts)
        for start, end, piece in self._annotated():
            self._annotate(start, end, piece)
        unclaimed = self._unclaimed()
        self.citations = [with_its_authors(citation, unclaimed) for citation in self.citations]
        self.citations += undated_citations(self._unclaimed(), works)
        self.citations.sort(key=lambda citation: (citation.start, citation.end))

    def _unclaimed(self) -> str:
        text = self.text
        literals = [(start, end) for start, end, piece in self._spans if piece.literal]
        for start, end in literals + [(citation.start, citation.end) for citation in self.citations]:
            text = blanked(text, start, end)
        return text

    def _annotated(self) -> Iterator[tuple[int, int, Piece]]:
        for (link, works), group in groupby(self._spans, key=lambda span: (span[2].link, span[2].works)):
            spans = list(group)
            start, end = spans[0][0], spans[-1][1]
            words = self.text[start:end]
            if (link or works) and words.strip():
                yield start + len(words) - len(words.lstrip()), start + len(words.rstrip()), spans[0][2]

    def _annotate(self, start: int, end: int, piece: Piece) -> None:
        """A link or a reference manager's field says more about the citation that it lies on, or else is one."""
        words = self.text[start:end]
        under = [citation for citation in self.citations if citation.overlaps(start, end)]
        if piece.works:
            self.citations = [citation for citation in self.citations if citation not in under]
            start, end = min([start, *(c.start for c in under)]), max([end, *(c.end for c in under)])
            self.citations.append(Citation(start, end, list(piece.works), who=under[0].who if under else ""))
        elif not under:
            linked = identified(Reference(marker=words), piece.link or "")
            if linked.url:
                self.citations.append(Citation(start, end, [linked], keep=words))
        elif len(under) == 1:
            references = under[0].references
            for index, work in enumerate(references):
                if len(references) == 1 or re.findall(r"\w+", work.marker) == re.findall(r"\w+", words):
                    linked = identified(work, piece.link or "")
                    references[index] = linked.model_copy(update={"problem": None}) if linked.url else work

    def _masked(self) -> str:
        """The text with no stop inside a citation, and with each stop moved behind the citation that trails it."""
        text = self.text
        for start, end, piece in self._spans:
            if piece.literal:
                text = text[:start] + re.sub(r"[.!?]", "X", text[start:end]) + text[end:]
        for citation in self.citations:
            start, end = citation.start, citation.end
            before = text[max(0, start - 12) : start]
            # "It" shows the splitter that the letter in "vitamin D. Ames (2020) found" is no initial.
            mask = ("It " if end - start > 3 and not _INITIAL_BEFORE.search(before) else "").ljust(end - start, "x")
            stop = None if citation.who or citation.keep or start == end else _STOP_BEFORE.search(before)
            if stop and (not before.endswith(" ") or _NO_CLAUSE_AFTER.match(self.text, end)):
                start, mask = start - len(stop[0]), "x" * (len(stop[0]) + len(mask) - 1) + "!"
            elif citation.keep and self.text[end - 1] in ".!?":
                mask = mask[:-1] + "."
            text = text[:start] + (mask if " " in mask else mask.capitalize()) + text[end:]
        return text


def _typeset(cite: Cite, works: Bibliography) -> tuple[str, list[Reference], str]:
    """The citation as it would be printed, its works, and its authors if it is part of the sentence's grammar."""
    if cite.style == "note":
        return f"[{cite.keys[0]}]", list(works.notes.get(cite.keys[0], [])), ""
    references = list(map(works.by_key, cite.keys))
    names = [byline(work) or work.title or f"@{work.key}" for work in references]
    years = [str(work.year or "") for work in references]
    markers = [f"{name} ({year})" if year else name for name, year in zip(names, years, strict=True)]
    references = [work.model_copy(update={"marker": marker}) for work, marker in zip(references, markers, strict=True)]
    before, after = cite.before and f"{cite.before} ", cite.after and f", {cite.after}"
    who = " and ".join(byline(work) or "the authors" for work in references)
    listed = "; ".join(f"{name}, {year}" if year else name for name, year in zip(names, years, strict=True))
    match cite.style:
        case "narrative":
            text = " and ".join(markers)
            return (f"{text[:-1]}{after})" if years[-1] else text), references, who
        case "author":
            return " and ".join(names), references, who
        case "year":
            dates = "; ".join(year or name for year, name in zip(years, names, strict=True))
            return f"({before}{dates}{after})", references, ""
        case "unbracketed":
            return f"{before}{listed}{after}", references, ""
    return f"({before}{listed}{after})", references, ""
