"""Finds the title block, the abstract's label and the table of contents."""

import re

from assay.library.extraction.pdf.layout import SENTENCE_END, Body, Paragraph
from assay.library.extraction.text import match_key

ABSTRACT_LABEL = re.compile(r"(?:Abstract|ABSTRACT|A B S T R A C T|a b s t r a c t)(?:\s*[.:—–-]+\s*|$| (?=[A-Z]))")
AFFILIATION = re.compile(
    r"@|\b(?:univ|institu|department|dept\b|dipartimento|laborat|labs?\b|school|college|faculty|academy|research\b"
    r"|cent(?:er|re|ro)\b|observator|hospital|inc\b|corporation|technolog|division|(?-i:AI)\b)",
    re.IGNORECASE,
)
_FIRST_SECTION = re.compile(r"(?:[01]|I)\.? +[A-Z]")
_SHORT_STATEMENT = re.compile(r"(?:\S+ ){1,2}(?!van |von |and )[a-z]{3,}\b[^,()]*")
_CONTENTS = re.compile(r"(?:table of )?contents", re.IGNORECASE)
_CONTENTS_ENTRY = re.compile(r"\D \d{1,4}$")
_DOT_LEADER = re.compile(r"(?:\. ?){5}\d{1,4}$")


def find_title(first_page: list[Paragraph], body: Body, declared: str) -> list[Paragraph]:
    """The paragraphs of the title: the one that the file declares, or else the largest type above the text."""
    opening = []
    for paragraph in first_page:
        is_text = len(paragraph.rows) > 4 and paragraph.is_prose
        if is_text or ABSTRACT_LABEL.match(paragraph.text) or _CONTENTS.fullmatch(paragraph.text):
            break
        if len(paragraph.rows) <= 5 and len(match_key(paragraph.text)) > 1 and not _FIRST_SECTION.match(paragraph.text):
            opening.append(paragraph)
    if named := [paragraph for paragraph in opening if match_key(paragraph.text) == match_key(declared)]:
        return named[:1]
    prominent = [
        paragraph
        for paragraph in opening
        if paragraph.size > 1.1 * body.size
        or paragraph.style.bold
        or (paragraph.text.isupper() and " " in paragraph.text)
    ]
    if not prominent:
        return []
    # A few large words below the authors' addresses are a figure's label.
    addresses = min((paragraph.top for paragraph in opening if "@" in paragraph.text), default=float("inf"))
    prominent = [each for each in prominent if each.top < addresses or each.text.count(" ") > 2] or prominent
    # A journal's name can be larger than the title, but it is shorter.
    title = [max(prominent, key=lambda paragraph: paragraph.size * (1 if paragraph.text.count(" ") > 1 else 0.75))]
    for paragraph in first_page[first_page.index(title[0]) + 1 :]:
        if paragraph.style != title[0].style or not 0 < paragraph.top - title[-1].bottom < 1.1 * paragraph.size:
            break
        title.append(paragraph)
    return title


def mark_title_block(first_page: list[Paragraph], title: list[Paragraph]) -> list[Paragraph]:
    """Marks everything but sentences from the top of the page to the abstract, and returns what follows the title."""
    if not title:
        return []
    start = first_page.index(title[-1]) + 1
    rest = first_page[start:]
    labelled = next((index for index, paragraph in enumerate(rest) if ABSTRACT_LABEL.match(paragraph.text)), None)
    end = labelled if labelled is not None else next((i for i in range(len(rest)) if _opens_text(rest[i:])), len(rest))
    for paragraph in first_page[: start + end]:
        if paragraph in title or not _is_sentences(paragraph):
            paragraph.role = "front"
    return [paragraph for paragraph in rest[:end] if paragraph.role == "front"]


def mark_contents(paragraphs: list[Paragraph]) -> None:
    in_contents = False
    for index, paragraph in enumerate(paragraphs):
        if _CONTENTS.fullmatch(paragraph.text):
            in_contents = any(map(_lists_sections, paragraphs[index + 1 : index + 3]))
        elif in_contents:
            wraps = len(paragraph.rows) == 1 and any(map(_lists_sections, paragraphs[index + 1 : index + 2]))
            in_contents = _lists_sections(paragraph) or wraps
        if in_contents or any(_DOT_LEADER.search(row.text) for row in paragraph.rows):
            paragraph.role = "front"


def _lists_sections(paragraph: Paragraph) -> bool:
    return 3 * sum(bool(_CONTENTS_ENTRY.search(row.text)) for row in paragraph.rows) >= len(paragraph.rows)


def _opens_text(paragraphs: list[Paragraph]) -> bool:
    first = paragraphs[0]
    if _is_sentences(first) or (_FIRST_SECTION.match(first.text) and first.style.bold):
        return True
    is_heading = first.style.bold and len(first.rows) == 1 and len(first.text.split()) == 1
    return is_heading or first.text.upper().endswith("INTRODUCTION")


def _is_sentences(paragraph: Paragraph) -> bool:
    text = paragraph.text
    if institutions := len(AFFILIATION.findall(text)):
        return paragraph.is_prose and len(text) > 60 * institutions and bool(SENTENCE_END.search(text))
    # A note can be as short as "Yield rose 14%".
    return paragraph.is_prose or bool(_SHORT_STATEMENT.fullmatch(text))
