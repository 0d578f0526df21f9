"""What the web search services have in common."""

from datetime import date

from assay.gate.credibility import is_within
from assay.schemas.base import now
from assay.schemas.sources import Candidate
from assay.sources.records import arxiv_id_in, identified, plain_text, web_address
from assay.sources.scholar.dois import parse_doi

_DAYS_IN = {"day": 1, "month": 28, "year": 365}


def web_hit(url: str | None, title: str | None, snippet: str | None, day: date | None = None) -> Candidate | None:
    """None unless the address is http(s). An arxiv.org or doi.org address also says which paper it is."""
    if not (address := web_address(url)):
        return None
    paper = arxiv_id_in(address)
    doi = parse_doi(address) if is_within(address, ["doi.org"]) else None
    work = identified(address, plain_text(title), doi, paper, source="web", year=day and day.year)
    if paper:
        work.title = work.title.removeprefix(f"[{paper}] ")
        work.year, work.version = paper.year, paper.version
        work.abstract_only = "/pdf/" not in address and "/html/" not in address
    return Candidate(work=work, summary=plain_text(snippet), published=day)


def time_range(since: date | None) -> str | None:
    """The shortest of the engines' fixed periods that reaches back to `since`, if any does."""
    if since is None:
        return None
    return next((name for name, days in _DAYS_IN.items() if (now().date() - since).days < days), None)
