"""Finds the citations that are written out in a paragraph: author-year, numbered, and bare ids and links."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from assay.drafts.bibliography import Bibliography
from assay.drafts.names import ADDRESS, AND_OTHERS, ARXIV_ID, AUTHORS, YEAR, identified, same_person, surnames_in
from assay.schemas.drafts import Reference

_YEARS = rf"{YEAR}[a-z]?(?:, ?(?:{YEAR}[a-z]?|[a-z](?![.\w])))*(?![\w%])"
_LOCATOR = r"(?:, ?(?:pp?|ch|chap|sec|fig|para)\. ?|, (?i:pages?|chapter|section|table|figure) |, ?§ ?|[:,] ?)[\d.–-]+"
_NARRATIVE = re.compile(
    rf"(?P<who>{AUTHORS})(?P<owns>'s?)?,? ?[(\[](?P<years>{_YEARS})(?:[,:;][^()\[\]]{{0,60}})?[)\]]"
)
_AUTHOR_YEAR = re.compile(rf"(?P<who>{AUTHORS})(?P<comma>,?) (?P<years>{_YEARS})(?:{_LOCATOR})?")
_UNDATED = re.compile(rf"(?P<who>{AUTHORS})(?:,? (?P<years>{_YEARS}))?")
_BRACKET = re.compile(r"\((?:[^()]|\([^()]{1,40}\)){4,1000}\)|\[[^\[\]]{4,1000}\]")
_SIGNAL = re.compile(
    r"\b(?:see|also|e\.g|i\.e|cf|for (?:example|instance|an? \w+)|and|among others|inter alia)\b", re.I
)
_NUMBERS = r"[1-9]\d{0,2}(?: ?(?:[,;–—]|--?) ?[1-9]\d{0,2})*"
_NUMBERED = re.compile(rf"\[{_NUMBERS}(?:{_LOCATOR})?\](?:(?:, ?|[–-]| )?\[{_NUMBERS}\])*")
_SUPERSCRIPT = re.compile(rf"(?:(?<=[^\W\d]{{3}})|(?<=[.,;:)\"%]))\^{_NUMBERS.replace(' ?', '')}\^?(?!\w|\.\d)")
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_RAISED_DIGITS = re.compile(r"(?:(?<=[A-Za-z]{3})|(?<=[.,;:)\"%]))[¹²³⁴-⁹][⁰¹²³⁴-⁹]{0,2}(?:[,⁻–][⁰¹²³⁴-⁹]{1,3})*")
_LABELS = re.compile(r"\[([A-Za-z][\w+ ,]{1,100})\]")
_MEASURES = re.compile(r"(?:\b(?:interval|range|shape|size|vector|array)(?: of| is)? |[=∈] ?|(?<!\w)\w)$")
_IDENTIFIER = re.compile(rf"{ARXIV_ID}|{ADDRESS}")
_AUTHORS_BEFORE = re.compile(rf"(?P<who>{AUTHORS})(?P<owns>'s?)? ?$")
_LOOK_BACK = 120
_MAX_RANGE = 50


@dataclass(frozen=True)
class Citation:
    start: int
    end: int
    references: list[Reference]
    who: str = ""
    """The authors, where the sentence names them as part of its grammar."""
    keep: str = ""
    """The words in it that belong to the claim."""

    def overlaps(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end


def written_citations(text: str, works: Bibliography, *, superscripts: bool) -> list[Citation]:
    found: list[Citation] = []
    finders = [_narrative, _parenthetical, _numbered, _labelled, _identifiers, *([_raised] if superscripts else [])]
    for finder in finders:
        for citation in finder(text, works):
            found.append(citation)
            text = blanked(text, citation.start, citation.end)
    return found


def undated_citations(text: str, works: Bibliography) -> Iterator[Citation]:
    """ "Ames et al." with no bracket, in a text whose other citations are blanked."""
    for found in _UNDATED.finditer(text):
        if AND_OTHERS.search(found["who"]):
            yield Citation(*found.span(), _cited(found, works), who=found["who"])


def with_its_authors(citation: Citation, text: str) -> Citation:
    """Takes in the names of "Ames et al. [3]", but not that of "BERT [3]"."""
    named = _AUTHORS_BEFORE.search(text, max(0, citation.start - _LOOK_BACK), citation.start)
    if not named or citation.who or citation.keep or not citation.references:
        return citation
    authors, (first, *rest) = surnames_in(named["who"]), citation.references
    if not AND_OTHERS.search(named["who"]) and not (first.authors and same_person(first.authors[0], authors[0])):
        return citation
    first = first.model_copy(update={"authors": first.authors or authors})
    return replace(citation, start=named.start(), references=[first, *rest], who=_speaker(named))


def has_numbered_citations(text: str) -> bool:
    return bool(_NUMBERED.search(text))


def blanked(text: str, start: int, end: int) -> str:
    """Of the same length, with nothing there to be found again."""
    return text[:start] + "\0" * (end - start) + text[end:]


def _narrative(text: str, works: Bibliography) -> Iterator[Citation]:
    for found in _NARRATIVE.finditer(text):
        references = _cited(found, works)
        if not _is_acronym(found["who"]) or _is_listed(references[0]):
            yield Citation(*found.span(), [identified(work, found[0]) for work in references], who=_speaker(found))
            more = _AUTHOR_YEAR.finditer(text, found.end("years"), found.end())
            if others := [work for other in more for work in _cited(other, works)]:
                yield Citation(found.end(), found.end(), others)


def _parenthetical(text: str, works: Bibliography) -> Iterator[Citation]:
    for bracket in _BRACKET.finditer(text):
        if "\0" in bracket[0]:
            continue
        references, asides = [], []
        for part in bracket[0][1:-1].split(";"):
            cited = [work for found in _AUTHOR_YEAR.finditer(part) for work in _plausible(found, works)]
            rest = _AUTHOR_YEAR.sub("", part) if cited else part
            for address in _IDENTIFIER.findall(part):
                cited = [identified(work, address) for work in cited or [Reference(marker=address)]]
            references += cited
            if re.search(r"\w", _SIGNAL.sub("", rest := _IDENTIFIER.sub("", rest))):
                asides.append(re.sub(r"(?:\W+(?:see|in|by|from|e\.g|cf))*[ ,.:]*$", "", rest).strip(" ,"))
        if references:
            yield Citation(*bracket.span(), references, keep=f"({'; '.join(asides)})" if asides else "")


def _numbered(text: str, works: Bibliography) -> Iterator[Citation]:
    for found in _NUMBERED.finditer(text):
        if not _MEASURES.search(text, max(0, found.start() - 20), found.start()):
            written = re.sub(r", ?[^\d\s\[][^\]]*|:[^\]]*", "", found[0])
            yield Citation(*found.span(), _by_numbers(re.sub(r"\]([–-])\[", r"\1", written), works))


def _raised(text: str, works: Bibliography) -> Iterator[Citation]:
    for found in (*_SUPERSCRIPT.finditer(text), *_RAISED_DIGITS.finditer(text)):
        yield Citation(*found.span(), _by_numbers(found[0].translate(_RAISED), works))


def _labelled(text: str, works: Bibliography) -> Iterator[Citation]:
    for found in _LABELS.finditer(text):
        if labels := [label for label in map(str.strip, found[1].split(",")) if works.has_label(label)]:
            yield Citation(*found.span(), list(map(works.by_label, labels)))


def _identifiers(text: str, _: Bibliography) -> Iterator[Citation]:
    for found in _IDENTIFIER.finditer(text.replace("\0", " ")):
        yield Citation(*found.span(), [identified(Reference(marker=found[0]), found[0])])


def _by_numbers(written: str, works: Bibliography) -> list[Reference]:
    numbers: list[int] = []
    for low, high in re.findall(r"(\d+)(?: ?[–—-]+ ?(\d+))?", written):
        first, last = int(low), int(high or low)
        numbers += range(first, last + 1) if 0 <= last - first <= _MAX_RANGE else (first, last)
    return [works.by_label(str(number)) for number in dict.fromkeys(numbers)]


def _plausible(found: re.Match[str], works: Bibliography) -> list[Reference]:
    """Leaves out "(WMT 2014)", which names a thing."""
    return [
        work for work in _cited(found, works) if _is_listed(work) or found["comma"] or not _is_acronym(found["who"])
    ]


def _cited(found: re.Match[str], works: Bibliography) -> list[Reference]:
    who, year, references = found["who"], "", []
    for written, letter in re.findall(r"(?=\w)(\d{4})?([a-z])?", found["years"] or "") or [("", "")]:
        year = written or year
        marker = f"{who} ({year}{letter})" if year else who
        cited = Reference(marker=marker, authors=surnames_in(who), year=int(year) if year else None)
        references.append(works.by_authors(cited, letter, and_others=bool(AND_OTHERS.search(who))))
    return references


def _is_listed(work: Reference) -> bool:
    return bool(work.entry or work.key)


def _speaker(found: re.Match[str]) -> str:
    return found["who"] + (found["owns"] or "")


def _is_acronym(name: str) -> bool:
    return name.isalpha() and not re.fullmatch(r"(?:Ma?c|De|Le|Di|La|Van)?.[^A-Z]+", name)
