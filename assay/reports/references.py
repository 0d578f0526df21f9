"""References that are ready to paste, and the addresses that a report may link to."""

from urllib.parse import quote, urlsplit

from assay.schemas.sources import Work

MAX_AUTHORS = 20


def reference(work: Work) -> str:
    """Authors, year first posted, title, venue, the version read and the DOI. The address is left to `link`."""
    year = f"({work.year or 'n.d.'})"
    head = [f"{_authors(work.authors)} {year}", work.title] if work.authors else [f"{work.title} {year}"]
    version = f"Version {work.version}" if work.version else None
    read = f"arXiv:{work.arxiv_id}{work.version or ''}" if work.arxiv_id else version
    parts = filter(None, (*head, work.venue, read, work.doi and f"doi:{work.doi}"))
    return " ".join(part if part.endswith((".", "?", "!")) else f"{part}." for part in parts)


def cautions(work: Work) -> list[str]:
    part = "Only a search summary was read." if work.source == "web" else "Only the abstract was read."
    return ["Retracted."] * (work.retraction == "retracted") + [part] * work.abstract_only


def link(work: Work) -> str | None:
    """To the version read, where that is known."""
    arxiv = work.arxiv_id and f"https://arxiv.org/abs/{quote(work.arxiv_id + (work.version or ''))}"
    doi = work.doi and f"https://doi.org/{quote(work.doi)}"
    return (work.version and arxiv) or web_address(work.locator) or doi or arxiv or None


def page_link(work: Work, page: int | None) -> str | None:
    """Pages move between versions, so only a known version is opened at one."""
    if work.arxiv_id and work.version and page:
        return f"https://arxiv.org/pdf/{quote(work.arxiv_id + work.version)}#page={page}"
    return link(work)


def web_address(text: str | None) -> str | None:
    """An http(s) address with no password in it, and no character that ends a link in HTML, Markdown or TeX."""
    address = quote(text or "", safe="%/:?#[]@!$&()*+,;=")
    try:
        parts = urlsplit(address)
    except ValueError:
        return None
    return address if parts.scheme in ("http", "https") and parts.hostname and "@" not in parts.netloc else None


def _authors(names: list[str]) -> str:
    separator = "; " if any("," in name for name in names) else ", "
    if len(names) > MAX_AUTHORS:
        return f"{separator.join(names[:MAX_AUTHORS])} et al."
    return " and ".join(filter(None, (separator.join(names[:-1]), names[-1])))
