"""Finds a draft's list of references, and reads what can be told for certain from each entry."""

import re
from collections.abc import Iterator

from assay.drafts.names import ADDRESS, ARXIV_ID, CAPITAL, PARTICLE, WORD, YEAR, identified
from assay.drafts.outline import Paragraph, Piece
from assay.drafts.typography import plain
from assay.library.extraction.bibliography import BIBLIOGRAPHY_HEADING, mark_references
from assay.schemas.drafts import Reference
from assay.schemas.sources import Block

_LABEL = re.compile(r"\[([^\[\]]{1,60})\]:? ?|\^?(\d{1,3})(?:[.)] ?(?!\d)| )")
_SECTION_NUMBER = re.compile(r"^(?:[\d.]+|[IVX]+\.) ")
_FAMILY = rf"{PARTICLE}{{0,3}}{WORD}(?: {WORD})?"
_INITIAL = rf"{CAPITAL}\.(?: ?-?{CAPITAL}\.|-[a-z]\.){{0,3}}"
_GIVEN_FIRST = rf"(?:{WORD} |{_INITIAL} ?|{CAPITAL} ){{1,4}}{PARTICLE}{{0,3}}{WORD}"
_INVERTED = rf"{_FAMILY}, (?:{WORD}(?: {_INITIAL}| {CAPITAL}\b)?|{_INITIAL})"
_SEPARATOR = r"(?:[,;]? (?:and|&) |[,;] (?:(?:\.\.\.|…) )?)"
_OTHERS = r"(?:,? et al\b\.?|,? and others)?"
_DATE = rf"\(?(?:{YEAR}[a-z]?|n\.d\.)(?:, [\w ]{{3,14}}(?=\)))?\)?"
_AFTER_AUTHORS = rf"(?:[.,]? {_DATE}[.,:]? |[.:,] |(?<=\.) )"


def _style(first: str, later: str | None = None) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """The patterns of an entry's authors, and of one of them."""
    authors = rf"(?P<authors>{first}(?:{_SEPARATOR}{later or first})*){_OTHERS}{_AFTER_AUTHORS}"
    return re.compile(authors), re.compile(rf"^{first}|{later or first}")


_STYLES = (
    _style(rf"{_FAMILY}, {_INITIAL}"),  # Ames, A. B., & Bell, C.
    _style(rf"{_FAMILY} {CAPITAL}{{1,3}}(?=[,;]|\.? \(|\. (?!{WORD}(?:,| and |\. )))"),  # Ames AB, Bell C.
    _style(
        rf"(?={WORD}, {WORD}(?: {_INITIAL})?(?:, {WORD},|,? and {WORD},)){_INVERTED}", _INVERTED
    ),  # Ames, Ada, Bell, Cy
    _style(_GIVEN_FIRST),  # Ada B. Ames and C. Bell.
    _style(rf"{_FAMILY}(?=,? et al\b|(?: (?:and|&) {WORD})?\.? \({YEAR})"),  # Ames et al.
    _style(_INVERTED, _GIVEN_FIRST),  # Ames, Ada, and Cy Bell.
)
_VANCOUVER_INITIALS = re.compile(rf"^([^,]+) ({CAPITAL}{{1,3}})$")
_TITLE = re.compile(
    r"\"(.{8,300}?)[,.]?\"|'(.{8,300}?)[,.]?'(?!\w)|(.{8,300}?)(?:(?<!\bvs)\.(?: |$)|(?<=[?!]) (?=In\b))"
)
_NO_TITLE = re.compile(rf"^In\b|https?:|\b(?i:arxiv|doi)\b|, \(?{YEAR}|\d[:(]\d|^\W*\d+\W*$")
_IDENTIFIERS = re.compile(rf"{ADDRESS}|{ARXIV_ID}|\d{{4}}\.\d{{4,5}}|\d+ ?[–-]+ ?\d+|(?i:accessed|retrieved).*")
_DATED = re.compile(rf"(?<![\w/])({YEAR})([a-z])?\b")


def mark_entries(paragraphs: list[Paragraph]) -> list[Paragraph]:
    """The paragraphs, with the list of references marked as such and cut into one paragraph an entry."""
    for paragraph in paragraphs:
        if paragraph.kind != "note" and BIBLIOGRAPHY_HEADING.fullmatch(_SECTION_NUMBER.sub("", paragraph.text)):
            paragraph.kind, paragraph.level = "heading", paragraph.level or 1
    candidates = [paragraph for paragraph in paragraphs if paragraph.kind in ("text", "heading")]
    # A block's page stands for its paragraph, so that the marks can be carried back.
    marked = mark_references([_block(paragraph, index) for index, paragraph in enumerate(candidates)])
    prose = {block.page for block in marked if block.kind != "reference"}
    for index, paragraph in enumerate(candidates):
        if index not in prose:
            paragraph.kind = "reference"
    return [part for whole in paragraphs for part in (_entries_in(whole) if whole.kind == "reference" else [whole])]


def read_entry(paragraph: Paragraph) -> tuple[str | None, Reference]:
    """Its label, such as 3, and the work. The marker is left to the citation."""
    text, label = plain(paragraph.text), paragraph.label
    if not label and (labelled := _LABEL.match(text)):
        text, label = text[labelled.end() :], labelled[1] or labelled[2]
    authors, rest = _authors_of(text)
    dated = dating(text)
    year, title = int(dated[:4]) if dated else None, _title(text.removesuffix(rest), rest) if authors else None
    reference = Reference(marker="", entry=text, authors=authors, year=year, title=title)
    return label, identified(reference, " ".join([text, *(piece.link for piece in paragraph.pieces if piece.link)]))


def dating(entry: str) -> str:
    """Such as 2019a: the year that follows the authors, or else the last, since a title may hold one too."""
    _, rest = _authors_of(entry)
    opening = entry.removesuffix(rest)
    years = _DATED.findall(opening) or _DATED.findall(_IDENTIFIERS.sub("", rest))
    return "".join(years[-1]) if years else ""


def _authors_of(entry: str) -> tuple[list[str], str]:
    """The authors, and the text that follows them and their date."""
    for everyone, person in _STYLES:
        if found := everyone.match(entry):
            names = person.findall(entry[: found.end()]) or [found["authors"]]
            names = [name for name in names if name in found["authors"]]
            return [_VANCOUVER_INITIALS.sub(r"\1, \2", name) for name in names], entry[found.end() :]
    return [], entry


def _title(opening: str, rest: str) -> str | None:
    """Without quotes, what follows a comma may be more authors, and a word or two may be a journal."""
    if not (found := _TITLE.match(rest)):
        return None
    if quoted := found[1] or found[2]:
        return quoted
    return None if opening.endswith(", ") or len(found[3].split()) < 3 or _NO_TITLE.search(found[3]) else found[3]


def _block(paragraph: Paragraph, index: int) -> Block:
    if paragraph.kind == "heading":
        return Block(kind="heading", text=_SECTION_NUMBER.sub("", paragraph.text), page=index)
    return Block(text=paragraph.text, page=index)


def _entries_in(paragraph: Paragraph) -> Iterator[Paragraph]:
    """People often leave no blank line between entries."""
    entry = Paragraph(kind="reference", label=paragraph.label)
    for line in _lines(paragraph.pieces):
        if not paragraph.label and entry.text and _opens_entry(plain(Paragraph(line).text), plain(entry.text)):
            yield entry
            entry = Paragraph(kind="reference")
        entry.pieces += line
    yield entry


def _lines(pieces: list[Piece]) -> Iterator[list[Piece]]:
    line: list[Piece] = []
    for piece in pieces:
        line.append(piece)
        if piece.text.endswith("\n"):
            yield line
            line = []
    yield line


def _opens_entry(line: str, before: str) -> bool:
    label, last = _LABEL.match(line), _LABEL.match(before)
    if last:
        return bool(label and (label[1] or (last[2] and int(label[2]) == int(last[2]) + 1)))
    authors, rest = _authors_of(line + " ")
    looks_like_authors = len(authors) > 1 or re.search(rf"{YEAR}|{_INITIAL}", (line + " ").removesuffix(rest))
    return bool(authors and looks_like_authors and not line.startswith("In ") and dating(before))
