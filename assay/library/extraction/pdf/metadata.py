"""Reads a paper's title, authors, year and DOI from its first page and its declared properties."""

import re

from assay.library.extraction.bibliography import ENTRY_LABEL
from assay.library.extraction.pdf.front import AFFILIATION
from assay.library.extraction.pdf.layout import Paragraph, Row, same_size
from assay.library.extraction.pdf.pages import Page
from assay.library.extraction.pdf.rows import script_of
from assay.library.extraction.pdf.spelling import Vocabulary, mend_glyphs
from assay.library.extraction.records import Metadata, author_names, find_doi, find_year
from assay.library.extraction.text import match_key, one_line

_PLACEHOLDER_TITLE = re.compile(r"^(?:arXiv:|untitled|Microsoft Word|doi:)|\.(?:pdf|docx?|dvi|tex|indd|ps)$", re.I)
_NAME_BREAK = re.compile(r"[,;&·•*∗†‡§¶⋆♠♣♦♥\d]|\band\b|\bAND\b|^[Bb]y ")
_NAME_PART = re.compile(r"[^\W\d_]+(?:[.'’-]+[^\W\d_]+)*\.?")
_PARTICLES = {"al", "bin", "da", "de", "del", "della", "den", "der", "di", "dos", "du", "la", "le", "ten", "van", "von"}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE_LINE = re.compile(
    rf"(?:©|\(c\)|\bcopyright\b|\bpublished\b|\bdated\b|\bproceedings\b|\bconference\b|\bvol\b).{{0,80}}?\b(?:19|20)\d\d\b"
    rf"|^\W*(?:\d\d? )?{_MONTH} (?:\d\d?, )?(?:19|20)\d\d\W*$|^(?:19|20)\d\d$",
    re.IGNORECASE,
)
_BIBLIOGRAPHY = re.compile(r"\b(?:References|REFERENCES|Bibliography)(?::|$)")


def read_metadata(
    declared: dict[str, str],
    page: Page,
    printed_rows: list[Row],
    title: list[Paragraph],
    byline: list[Paragraph],
    vocabulary: Vocabulary,
) -> Metadata:
    """`printed_rows` still has the running head and foot, where journals print the date and DOI."""
    imprint = _imprint(printed_rows)
    metadata = Metadata(
        title=_title(vocabulary.join(row.text for part in title for row in part.rows), declared.get("title") or ""),
        authors=_authors(byline, declared.get("author") or "", printed_rows),
        year=next((find_year(date[0][-8:]) for line in imprint if (date := _DATE_LINE.search(line))), None),
    )
    dois = {doi for line in imprint if "doi" in line.lower() and (doi := find_doi(line))}
    metadata.doi = dois.pop() if len(dois) == 1 else None
    if page.stamp:
        metadata.arxiv_id, metadata.version = page.stamp["id"], page.stamp["version"]
        year = int(page.stamp["id"].rpartition("/")[2][:2])
        metadata.year = year + (1900 if year > 90 else 2000)
    return metadata


def _imprint(rows: list[Row]) -> list[str]:
    """The lines that are set apart from the text, by type or by place, and that are not part of a bibliography."""
    end = next((index for index, row in enumerate(rows) if _BIBLIOGRAPHY.search(row.text)), len(rows))
    return [
        row.text
        for index, row in enumerate(rows[:end])
        if not ENTRY_LABEL.match(row.text) and not row.text.startswith("^") and not _is_mid_paragraph(rows, index)
    ]


def _is_mid_paragraph(rows: list[Row], index: int) -> bool:
    near = rows[max(index - 1, 0) : index + 2]
    running = [row for row in near if row.style == rows[index].style and sum(map(str.islower, row.text.split())) > 6]
    return len(running) > 1


def _title(printed: str, declared: str) -> str:
    printed = re.sub(r"\s*[*∗†‡⋆]+$", "", printed)
    declared = "" if _PLACEHOLDER_TITLE.search(declared.strip()) else one_line(declared)
    # The declared title has the right case where the page has capitals.
    return declared if not printed or match_key(declared) == match_key(printed) else printed


def _authors(byline: list[Paragraph], declared: str, rows: list[Row]) -> list[str]:
    printed: list[str] = []
    model = None
    for paragraph in byline:
        for row in paragraph.rows:
            names = _names(row)
            model = model or (row.style if names else None)
            if model and row.style.font == model.font and same_size(row.size, model.size):
                printed += names
            # An address follows its institution in the same paragraph, and reads like names.
            if not names and AFFILIATION.search(row.text):
                break
    page_key = match_key(" ".join(row.text for row in rows))
    listed = [name for name in author_names(one_line(declared)) if name]
    # The declared author is often whoever made the file, so it counts only if the page agrees.
    confirmed = all(match_key(name.split()[-1]) in page_key for name in listed)
    return listed if confirmed and len(listed) >= len(printed) else list(dict.fromkeys(printed))


def _names(row: Row) -> list[str]:
    text, edge = "", row.left
    for span in row.spans:
        gap = (span.left - edge) / row.size
        text += "," if gap > 0.7 else " " if gap > 0.17 else ""
        text += "," if script_of(span, row.size, row.baseline) else span.text
        edge = span.right
    pieces = [piece.strip() for piece in _NAME_BREAK.split(mend_glyphs(text))]
    pieces = [piece for piece in pieces if len(piece) > 1]
    if not pieces or not _is_name(pieces[0]):
        return []
    return [piece.title() if piece.isupper() else piece for piece in pieces if _is_name(piece)]


def _is_name(text: str) -> bool:
    parts = text.split()
    return (
        2 <= len(parts) <= 5
        and not AFFILIATION.search(text)
        and (text.isupper() or not re.match(r"[A-Z]{2}", text))  # An acronym begins the name of an institution
        and all(_NAME_PART.fullmatch(part) and (part[0].isupper() or part in _PARTICLES) for part in parts)
    )
