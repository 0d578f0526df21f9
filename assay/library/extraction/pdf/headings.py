"""Finds headings and their levels from numbering, type and the file's outline."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from assay.library.extraction.bibliography import BIBLIOGRAPHY_HEADING
from assay.library.extraction.pdf.floats import CAPTION
from assay.library.extraction.pdf.front import ABSTRACT_LABEL
from assay.library.extraction.pdf.layout import Body, Paragraph, Style, same_size
from assay.library.extraction.pdf.paragraphs import is_uniform
from assay.library.extraction.text import match_key

_NUMBERED = re.compile(
    r"(?:(?P<word>Appendix|APPENDIX|Chapter|CHAPTER) |§ ?)?"
    r"(?P<number>(?:\d{1,2}|[IVX]{1,5}|[A-Z])(?:\.\d{1,2})*)(?P<stop>[.:)]| ?[—–-](?= ))? (?P<title>.*[^\W\d_].*)"
)
_STATEMENT = re.compile(
    r"(?:Theorem|Lemma|Proposition|Corollary|Definition|Remark|Example|Algorithm|Step|Case) \w*\d|Proof\b"
)
_BACK_MATTER = re.compile(r"acknowledge?ments?\.?|appendix(?: [A-Z\d])?|appendices", re.IGNORECASE)
_ROMAN = {
    numeral: value
    for value, numeral in enumerate(
        ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII", "XIII", "XIV", "XV", "XVI"], 1
    )
}
_DIVIDER = re.compile(r"appendix|appendices|supplementary materials?", re.IGNORECASE)
_MAX_LENGTH = 200


class OutlineEntry(NamedTuple):
    level: int
    title: str
    page: int


@dataclass(eq=False)
class _Candidate:
    paragraph: Paragraph
    number: str | None
    title: str
    opens_text: bool  # Whether sentences follow soon, as they do not after a figure's label
    outline_level: int | None = None

    @property
    def style(self) -> Style:
        return self.paragraph.style

    @property
    def ordinal(self) -> int | None:
        """The value of a number that has one part and is not a letter."""
        number = self.number or ""
        return int(number) if number.isdigit() else _ROMAN.get(number)


def split_number(paragraph: Paragraph, text: str) -> tuple[str | None, str]:
    if not (found := _NUMBERED.fullmatch(text)):
        return None, text
    # Only the gap after it tells appendix A from the article in "A Simple Model".
    is_bare_letter = found["number"] in ("A", "I") and not found["stop"] and not found["word"]
    row = paragraph.rows[0]
    has_gap = row.cells[0].text == found["number"] or row.spans[0].text[1:3].isspace()
    if is_bare_letter and not has_gap:
        return None, text
    return found["number"], found["title"]


def mark_headings(paragraphs: list[Paragraph], body: Body, outline: list[OutlineEntry]) -> None:
    candidates = _candidates(paragraphs, body)
    _match_outline(candidates, outline)
    candidates = [one for one in candidates if one.outline_level or _stands_out(one, body)]
    sections = _numbered_sections(candidates) or _unnumbered_sections(candidates, body)
    sections = sections + _appendices(candidates, sections)
    for candidate in candidates:
        if level := _level(candidate, sections, body):
            candidate.paragraph.role, candidate.paragraph.level = "heading", level
    for divider, following in pairwise(paragraphs):
        if divider.level == following.level == 1 and _DIVIDER.fullmatch(divider.text):
            divider.role, divider.level = "front", 0


def _candidates(paragraphs: list[Paragraph], body: Body) -> list[_Candidate]:
    candidates = []
    for index, paragraph in enumerate(paragraphs):
        if paragraph.role != "text" or len(paragraph.rows) > 3 or paragraph.size < 0.72 * body.size:
            continue
        text = paragraph.text
        if len(text) > _MAX_LENGTH or CAPTION.match(text) or ABSTRACT_LABEL.fullmatch(text) or _STATEMENT.match(text):
            continue
        number, title = split_number(paragraph, text)
        cells = paragraph.rows[0].cells
        if len(cells) > 1 + bool(number) and paragraph.rows[0].is_tabular:
            continue
        if not _reads_as_title(title):
            continue
        opens_text = any(
            after.is_prose and after.size > 0.78 * body.size for after in paragraphs[index + 1 : index + 3]
        )
        candidates.append(_Candidate(paragraph, number, title, opens_text))
    return candidates


def _reads_as_title(text: str) -> bool:
    if not (text[0].isalnum() or text[0] in "“‘\"'(") or (text.split()[0].isascii() and text.split()[0].islower()):
        return False
    return sum(map(len, re.findall(r"[^\W\d_]{3,}", text))) > (0.55 if "=" in text else 0.4) * len(text)


def _match_outline(candidates: list[_Candidate], outline: list[OutlineEntry]) -> None:
    on_page = defaultdict(list)
    for candidate in candidates:
        on_page[candidate.paragraph.page].append(candidate)
    matches = {}
    for entry in outline:
        key = match_key(entry.title)
        for candidate in on_page[entry.page] + on_page[entry.page + 1]:
            if candidate not in matches and key in (match_key(candidate.title), match_key(candidate.paragraph.text)):
                matches[candidate] = entry.level
                break
    # Some outlines hang every section under the title.
    top = min(matches.values(), default=1)
    for candidate, level in matches.items():
        candidate.outline_level = level - top + 1


def _stands_out(candidate: _Candidate, body: Body) -> bool:
    paragraph, style = candidate.paragraph, candidate.style
    if BIBLIOGRAPHY_HEADING.fullmatch(candidate.title):
        return True
    if candidate.title.endswith((",", ";")) or not all(map(is_uniform, paragraph.rows)):
        return False
    if style.bold or style.size > 1.08 * body.size or candidate.title.isupper():
        return True
    return style.font != body.style.font and (bool(candidate.number) or not style.italic)


def _numbered_sections(candidates: list[_Candidate]) -> list[_Candidate]:
    """The most prominent run of headings in one style whose numbers count up."""
    runs: dict[Style, list[list[_Candidate]]] = defaultdict(list)
    for candidate in candidates:
        if (ordinal := candidate.ordinal) is None:
            continue
        fitting = [run for run in runs[candidate.style] if 0 < ordinal - (run[-1].ordinal or 0) <= 2]
        for run in fitting:
            run.append(candidate)
        if not fitting and ordinal <= 2:
            runs[candidate.style].append([candidate])
    plausible = [run for group in runs.values() for run in group if sum(one.opens_text for one in run) >= 2]
    return max(plausible, key=_run_rank, default=[])


def _run_rank(run: list[_Candidate]) -> tuple[int, bool, float, int]:
    pages = len({candidate.paragraph.page for candidate in run})
    return min(pages, 3), any(one.outline_level == 1 for one in run), run[0].style.size, len(run)


def _unnumbered_sections(candidates: list[_Candidate], body: Body) -> list[_Candidate]:
    """The outline's top level, or else the most prominent style that heads text more than once."""
    if len(outlined := [candidate for candidate in candidates if candidate.outline_level == 1]) > 1:
        return outlined
    groups = defaultdict(list)
    for candidate in candidates:
        if candidate.opens_text and not candidate.title.endswith((".", ":")):
            groups[candidate.style.size, candidate.title.isupper(), candidate.style.bold].append(candidate)
    return groups[max(groups, key=lambda look: (len(groups[look]) > 1, look))] if groups else []


def _appendices(candidates: list[_Candidate], sections: list[_Candidate]) -> list[_Candidate]:
    """Headings lettered from A after the last section, which may be set smaller than the sections are."""
    if not sections or not (sections[-1].number or "").isdigit():
        return []
    lettered: list[_Candidate] = []
    for candidate in candidates[candidates.index(sections[-1]) :]:
        is_next = candidate.number == chr(ord("A") + len(lettered)) and (candidate.outline_level or 1) == 1
        if is_next and candidate.opens_text and candidate.style.font == sections[-1].style.font:
            lettered.append(candidate)
    return lettered


def _level(candidate: _Candidate, sections: list[_Candidate], body: Body) -> int:
    """0 for what turns out to be no heading."""
    if candidate in sections or BIBLIOGRAPHY_HEADING.fullmatch(candidate.title):
        return 1
    if candidate.number and "." in candidate.number:
        return candidate.number.count(".") + 1
    if candidate.outline_level == 1 or (_BACK_MATTER.fullmatch(candidate.title) and not candidate.number):
        return 1
    if candidate.number and candidate.paragraph.text.upper().startswith("APPENDIX"):
        return 1
    if candidate.outline_level:
        return candidate.outline_level
    if sections and _looks_like(candidate, sections):
        return 1
    if not candidate.opens_text or candidate.title.endswith((".", ":")):
        return 0
    if candidate.number:
        return 2 if candidate.style.size > 0.85 * body.size and (candidate.ordinal or 0) < 20 else 0
    if not candidate.style.bold or candidate.style.size < 0.95 * body.size:
        return 0
    return 3 if sections and sections[0].number else 2


def _looks_like(candidate: _Candidate, sections: list[_Candidate]) -> bool:
    style = Counter(section.style for section in sections).most_common(1)[0][0]
    if candidate.style.font != style.font or not same_size(candidate.style.size, style.size):
        return False
    if all(section.title.isupper() for section in sections) and not candidate.title.isupper():
        return False
    if candidate.title.endswith((".", ":")) and not any(section.title.endswith((".", ":")) for section in sections):
        return False
    # Under Roman numerals, letters number the subsections.
    if sections[0].number in _ROMAN and candidate.number and not candidate.title.isupper():
        return candidate.number in _ROMAN
    return bool(candidate.number) or candidate.opens_text
