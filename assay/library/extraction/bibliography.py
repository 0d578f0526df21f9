"""Finds bibliographies, headed or not, so that they are never taken for evidence."""

import re
from itertools import groupby

from assay.schemas.sources import Block

_NAMES = (
    r"references(?: and notes| cited)?|(?:notes and|supplementary|additional) references|bibliography|works cited"
    r"|literature cited|literatur(?:verzeichnis)?|références|bibliographie|referencias|bibliografía|参考文献"
)
BIBLIOGRAPHY_HEADING = re.compile(rf"(?:{_NAMES})\s*[.:]?", re.IGNORECASE)
_INLINE_LABEL = re.compile(r"(?:^|(?<=[.!?] ))(?:References|REFERENCES|Bibliography|Works [Cc]ited) ?:")
ENTRY_LABEL = re.compile(r"\[(?:\d{1,3}|[A-Z][\w+ ]{0,12}\d\d[a-z]?)\] ?")
_ENTRY_AUTHOR = re.compile(
    r"(?:\d{1,3}\.? |\^\d{1,3} ?)?"
    r"(?:(?:[A-Z]\.[ -]?){1,3} ?[A-Z][\w'’-]+(?:,| and | et al)"  # A. B. Ames,
    r"|[A-Z][\w'’-]+(?:, [A-Z]\.| [A-Z]{1,2}[,.]))"  # Ames, A. or Ames AB,
)
_PUBLICATION = re.compile(r"\b(?:1[89]|20)\d\d[a-z]?\b|\bdoi\b|arxiv|https?://", re.IGNORECASE)
_MIN_UNHEADED_ENTRIES = 3
_MAX_ENTRY_LENGTH = 700


def mark_references(blocks: list[Block]) -> list[Block]:
    blocks = [part for block in blocks for part in _split_inline(block)]
    _mark_headed(blocks)
    _mark_unheaded(blocks)
    return blocks


def _split_inline(block: Block) -> list[Block]:
    label = _INLINE_LABEL.search(block.text) if block.kind == "text" else None
    if not label or not _PUBLICATION.search(block.text, label.end()):
        return [block]
    cut = label.start()
    before = [(offset, page) for offset, page in block.page_turns if offset < cut]
    page = next((page for offset, page in reversed(block.page_turns) if offset <= cut), block.page)
    after = [(offset - cut, page) for offset, page in block.page_turns if offset > cut]
    prose = Block(text=block.text[:cut].rstrip(), page=block.page, page_turns=before)
    references = Block(kind="reference", text=block.text[cut:], page=page, page_turns=after)
    return [prose, references] if cut else [references]


def _mark_headed(blocks: list[Block]) -> None:
    """A bibliography runs from its heading to the last block before the next heading that reads like an entry."""
    for start, opening in enumerate(blocks):
        if opening.kind not in ("heading", "text") or not BIBLIOGRAPHY_HEADING.fullmatch(opening.text):
            continue
        section = []
        for index in range(start + 1, len(blocks)):
            if blocks[index].kind == "heading" or BIBLIOGRAPHY_HEADING.fullmatch(blocks[index].text):
                break
            if blocks[index].kind == "text":
                section.append(blocks[index])
        for block in section[: _count_entries(section)]:
            block.kind = "reference"


def _count_entries(section: list[Block]) -> int:
    """Stops at an appendix that has no heading, which shows as a long stretch that cites nothing."""
    count = uncited_length = 0
    for index, block in enumerate(section):
        if ENTRY_LABEL.match(block.text) or _PUBLICATION.search(block.text):
            count, uncited_length = index + 1, 0
        elif (uncited_length := uncited_length + len(block.text)) > _MAX_ENTRY_LENGTH:
            return count
    return len(section)


def _mark_unheaded(blocks: list[Block]) -> None:
    texts = [block for block in blocks if block.kind in ("text", "heading")]
    is_entry = [_is_entry(block) for block in texts]
    # One odd entry, or the tail of one, does not end the list.
    for index in range(1, len(texts) - 1):
        is_entry[index] |= is_entry[index - 1] and is_entry[index + 1] and texts[index].kind == "text"
    for listed, group in groupby(zip(is_entry, texts, strict=True), key=lambda pair: pair[0]):
        run = [block for _, block in group]
        cited = sum(bool(_PUBLICATION.search(block.text)) for block in run)
        if listed and cited >= max(_MIN_UNHEADED_ENTRIES, len(run) / 2):
            for block in run:
                block.kind = "reference"


def _is_entry(block: Block) -> bool:
    if block.kind != "text":
        return False
    if ENTRY_LABEL.match(block.text):
        return True
    return len(block.text) < _MAX_ENTRY_LENGTH and bool(
        _ENTRY_AUTHOR.match(block.text) and _PUBLICATION.search(block.text)
    )
