"""DOIs, in every form in which people paste them."""

import re
from urllib.parse import quote, unquote

_RESOLVER = re.compile(r"(?:https?://)?(?:dx\.|www\.)?doi\.org/([^?#]*).*")
_DOI = re.compile(r'(?:doi:? ?)?(10\.[0-9]{4,9}(?:\.[0-9]+)*/[^\s"\\]{1,300})')


def parse_doi(text: str) -> str | None:
    """The bare DOI in lower case, if the whole text is a DOI or its doi.org address."""
    text = text.strip().rstrip(".,;").lower()
    if address := _RESOLVER.fullmatch(text):
        text = unquote(address[1]).rstrip("/").lower()
    match = _DOI.fullmatch(text)
    # A DOI becomes part of an address, where dots would climb the path.
    if match is None or not text.isprintable() or {".", ".."} & set(text.split("/")):
        return None
    return match[1]


def doi_address(doi: str) -> str:
    return f"https://doi.org/{quote(doi, safe='/():;')}"
