"""Reads the works that Zotero and Mendeley store behind a citation in Word."""

import base64
import json
from typing import Any

from assay.drafts.names import byline, identified
from assay.library.extraction.records import find_year
from assay.library.extraction.text import one_line
from assay.schemas.drafts import Reference

_MENDELEY_CONTROL = "MENDELEY_CITATION_v3_"


def field_references(code: str) -> tuple[Reference, ...]:
    """Empty for any other field, or a damaged one, whose visible text is then read like any citation."""
    try:
        if code.startswith(_MENDELEY_CONTROL):
            code = base64.b64decode(code.removeprefix(_MENDELEY_CONTROL)).decode()
        citation, _ = json.JSONDecoder().raw_decode(code, code.index("{"))
        return tuple(_work(item["itemData"]) for item in citation["citationItems"])
    except (ValueError, LookupError, TypeError, AttributeError):
        return ()


def _work(item: dict[str, Any]) -> Reference:
    authors = [one_line(_name(author)) for author in item.get("author", [])]
    year, title = find_year(item.get("issued")), one_line(item.get("title", "")) or None
    work = Reference(marker="", key=item.get("citation-key"), authors=[*filter(None, authors)], year=year, title=title)
    work.marker = f"{byline(work) or title} ({year or 'n.d.'})"
    return identified(work, " ".join(str(item.get(name, "")) for name in ("DOI", "URL", "number", "note")))


def _name(author: dict[str, str]) -> str:
    family = f"{author.get('non-dropping-particle', '')} {author.get('family', '')}"
    return author.get("literal") or f"{family}, {author.get('given', '')}".strip(", ")
