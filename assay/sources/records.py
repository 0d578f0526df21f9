"""Turns what a service says of a hit into clean fields, and gives the hit its id."""

import html
import re
from contextlib import suppress
from datetime import date
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from assay.errors import InputError
from assay.library.extraction.text import one_line
from assay.schemas.snapshots import sha256
from assay.schemas.sources import Work
from assay.sources.arxiv.ids import ArxivId

_ENTITY = re.compile(r"&#?\w{1,30};")
# Only known tags with well-formed attributes, since abstracts say things like "a<b and c>d".
_TAG = re.compile(
    r"""<(?P<closing>/?)(?:jats:)?
    (?P<name>a|b|bold|br|div|em|h[1-6]|i|italic|li|mark|mml:\w+|ol|p|scp?|sec|span|strong|su[bp]|title|u|ul)
    (?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'))*\s*/?>""",
    re.IGNORECASE | re.VERBOSE,
)
_HEADING_TAG = re.compile(r"h[1-6]|title")
_BLOCK_TAG = re.compile(r"br|div|li|ol|p|sec|ul")
_TRACKING = re.compile(r"utm_\w+|fbclid|gclid")
_ID_LENGTH = 12


def plain_text(markup: str | None) -> str:
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), markup or "")
    return one_line(_TAG.sub(_in_place_of_tag, text))


def web_address(text: str | None) -> str | None:
    """The address if it is http(s), names a host and carries no password."""
    address = (text or "").strip().replace(" ", "%20")
    with suppress(ValueError):
        parts = urlsplit(address)
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        # Browsers and parsers disagree on which host a backslash leaves.
        if is_web and address.isprintable() and not {"@", "\\"} & set(parts.netloc):
            return address
    return None


def day_of(text: str | None) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat((text or "")[:10])
    return None


def arxiv_id_in(*addresses: str | None) -> ArxivId | None:
    """From the first of these addresses or DOIs that is arXiv's."""
    for address in filter(None, addresses):
        with suppress(InputError):
            return ArxivId.parse(address)
    return None


def source_id(locator: str, doi: str | None = None, paper: ArxivId | None = None) -> str:
    """The same whichever service found the work, and safe to type in a shell."""
    if paper:
        return paper.base
    return f"doi-{sha256(doi)[:_ID_LENGTH]}" if doi else f"web-{sha256(_page_name(locator))[:_ID_LENGTH]}"


def identified(locator: str, title: str, doi: str | None, paper: ArxivId | None, **details: object) -> Work:
    ids = {"source_id": source_id(locator, doi, paper), "doi": doi, "arxiv_id": paper and paper.base}
    return Work.model_validate({"locator": locator, "title": title or locator, **ids, **details})


def _page_name(address: str) -> str:
    parts = urlsplit(address)
    query = [pair for pair in parse_qsl(parts.query, keep_blank_values=True) if not _TRACKING.fullmatch(pair[0])]
    return f"{parts.netloc.lower().removeprefix('www.')}{unquote(parts.path).rstrip('/')}?{urlencode(query)}"


def _in_place_of_tag(tag: re.Match[str]) -> str:
    name = tag["name"].lower()
    if _HEADING_TAG.fullmatch(name):
        return ": " if tag["closing"] else " "
    if name == "sup" and not tag["closing"]:
        return "^"  # Or 10<sup>9</sup> would read as 109.
    return " " if _BLOCK_TAG.fullmatch(name) else ""
