"""Authors and identifiers, as they are written in citations and in lists of references."""

import re
from contextlib import suppress
from urllib.parse import unquote

from assay.errors import InputError
from assay.library.extraction.records import find_doi
from assay.library.extraction.text import match_key
from assay.schemas.drafts import Reference
from assay.schemas.sources import surname
from assay.sources.arxiv.ids import ArxivId

CAPITAL = (
    "[" + "".join(letter for letter in map(chr, [*range(0x530), *range(0x1E00, 0x1F00)]) if letter.isupper()) + "]"
)
PARTICLE = r"(?:(?i:van|von|der|den|de|del|della|di|da|dos|du|la|le|ten|ter|bin|el|al)[ -]|d')"
WORD = rf"{CAPITAL}(?:[^\W\d_]|-(?=[^\W\d_])|'(?!s\b)(?=[^\W\d_]))+(?!\w)"
YEAR = r"(?:1[6-9]|20)\d\d"
ADDRESS = r"(?:https?://|\b(?i:doi: ?)(?=10\.)|\b10\.\d{4,9}/|\barxiv\.org/)(?:[^\s<>\"()\[\]]|\(\w*\))+(?<![.,;:!?'])"
ARXIV_ID = r"\b(?i:arxiv)(?: preprint)?[: ] ?(?:\d{4}\.\d{4,5}|[a-z-]+(?:\.[A-Z]{2})?/\d{7})(?:v\d+)?"

_NOT_A_NAME = (
    r"(?:The|This|That|These|In|On|For|As|At|By|See|And|But|Yet|Both|Also|However|Moreover|Furthermore|Thus|Hence"
    r"|Therefore|Indeed|First|Second|Third|Next|Then|Later|Earlier|Here|Overall|Instead|Meanwhile|Nevertheless"
    r"|Nonetheless|Likewise|Still|Today|Since|Table|Figure|Section|Appendix|January|February|March|April|May|June|July"
    r"|August|September|October|November|December|Spring|Summer|Autumn|Fall"
    r"|[A-Z][a-z]+(?:ally|ntly|arly|tely|ngly|sely|usly|ably|stly|ndly))\b"
)
_NAME = rf"{PARTICLE}{{0,3}}(?!{_NOT_A_NAME}){WORD}"
# Only after "and" is it clear that two capitalised words are one surname.
_AND_LAST = rf" (?:and|&) {_NAME}(?: (?![A-Z]{{2}}){_NAME}(?=,? [(\[]?{YEAR}))?"
_SERIES = rf"(?<!\bIn )(?<!\bOn )(?<!\bFor )(?![A-Z]{{2}}){_NAME}(?:, {_NAME}){{1,5}},?{_AND_LAST}"
_ET_AL = r",? et\.? al\b\.?| and (?:colleagues|co-?workers)\b"
AUTHORS = rf"(?<![\w'-])(?:{_SERIES}|{_NAME}(?:{_ET_AL}|{_AND_LAST})?)"
AND_OTHERS = re.compile(_ET_AL)

_ARXIV_NUMBER = re.compile(r"(?i:arxiv|abs/)\D{0,24}?(\d{4}\.\d{4,5}|[a-z-]+(?:\.[A-Z]{2})?/\d{7})(?!\d)")
_LINK = re.compile(rf"(?=https?://){ADDRESS}")


def surnames_in(authors: str) -> list[str]:
    """Of "Ames and van Dyke", or "Ames et al."."""
    return re.split(r",? (?:and|&) |, ", AND_OTHERS.sub("", authors))


def same_person(one: str, other: str) -> bool:
    """By the surname's last word, since styles disagree on where a particle goes."""
    return match_key(surname(surname(one))) == match_key(surname(surname(other)))


def byline(reference: Reference) -> str:
    """Such as "Ames et al."; empty if no author is known."""
    if reference.key and reference.authors and (from_bib := re.fullmatch(r"(.+) \([\w.]{4}\)", reference.marker)):
        return from_bib[1]
    names = [_family_name(author) for author in reference.authors]
    cut_short = bool(names) and bool(AND_OTHERS.search(reference.entry or ""))
    return f"{names[0]} et al." if len(names) > 2 or cut_short else " and ".join(names)


def _family_name(author: str) -> str:
    with_particle = None if "," in author else re.search(rf"\b(?=[a-z]){PARTICLE}+{WORD}$", author)
    return with_particle[0] if with_particle else surname(author)


def identified(reference: Reference, text: str) -> Reference:
    """With the arXiv id, DOI and link that `text` holds, where it has none yet."""
    arxiv_id, link, doi = None, _LINK.search(text), find_doi(unquote(text))
    if number := _ARXIV_NUMBER.search(text):
        with suppress(InputError):
            arxiv_id = ArxivId.parse(number[1]).base
    found = {"arxiv_id": arxiv_id, "doi": doi, "url": link and link[0]}
    return reference.model_copy(update={name: getattr(reference, name) or value for name, value in found.items()})
