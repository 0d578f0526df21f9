"""Reads a plain-text draft, where blank lines end paragraphs."""

import re

from assay.drafts.outline import Outline, Paragraph, Piece
from assay.library.extraction.bibliography import BIBLIOGRAPHY_HEADING
from assay.schemas.drafts import Place

_ITEM = re.compile(r"\s*(?:[-*•]|(\d{1,3})[.)])\s+")
_RULE = re.compile(r"\s*[=*_-]{3,}\s*")
_TITLE = re.compile(r"(?:#+ |[\d.]+ )?[A-Z][\w-]*(?:(?: (?:and|of|the|for|in|on|a))* [A-Z][\w-]*){0,7}")


def read_plain(text: str, name: str) -> Outline:
    paragraphs = [Paragraph()]
    lines = text.split("\n")
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        place, current = Place(file=name, line=number), paragraphs[-1]
        if not line.strip() or _RULE.fullmatch(line):
            paragraphs.append(Paragraph())
        elif _is_heading(" ".join(line.split()), following, opens=not current.pieces):
            paragraphs += [Paragraph([Piece(line.lstrip("# "), place)], "heading", level=1), Paragraph()]
        elif (item := _ITEM.match(line)) and _may_open_item(item[1], current):
            paragraphs.append(Paragraph([Piece(line[item.end() :] + "\n", place)], label=item[1]))
        else:
            current.pieces.append(Piece(line + "\n", place))
    return Outline(paragraphs)


def _is_heading(line: str, following: str, *, opens: bool) -> bool:
    if line[0].isupper() and BIBLIOGRAPHY_HEADING.fullmatch(line):
        return True
    stands_apart = not following.strip() or (following[0].isupper() and len(following) > 2 * len(line))
    return opens and bool(_RULE.fullmatch(following) or (stands_apart and _TITLE.fullmatch(line)))


def _may_open_item(number: str | None, current: Paragraph) -> bool:
    """A wrapped sentence can also put "12." at the start of a line."""
    if not number or not current.pieces or current.pieces[-1].text.rstrip().endswith((".", ":")):
        return True
    return current.label == str(int(number) - 1)
