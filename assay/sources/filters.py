"""Holds results to the user's dates and domains, whatever a service did with them."""

from collections.abc import Sequence
from datetime import date

from assay.gate.credibility import is_within
from assay.schemas.sources import Candidate, Filters, Work

# A catalogue gives a paper's DOI and seldom its publisher's address, which is what users name.
_PUBLISHERS = {
    "10.1001": ("jamanetwork.com",),
    "10.1002": ("onlinelibrary.wiley.com",),
    "10.1007": ("link.springer.com",),
    "10.1016": ("sciencedirect.com", "elsevier.com"),
    "10.1017": ("cambridge.org",),
    "10.1038": ("nature.com",),
    "10.1056": ("nejm.org",),
    "10.1073": ("pnas.org",),
    "10.1080": ("tandfonline.com",),
    "10.1093": ("academic.oup.com",),
    "10.1109": ("ieeexplore.ieee.org",),
    "10.1111": ("onlinelibrary.wiley.com",),
    "10.1126": ("science.org",),
    "10.1136": ("bmj.com",),
    "10.1145": ("dl.acm.org",),
    "10.1155": ("hindawi.com",),
    "10.1177": ("journals.sagepub.com",),
    "10.1186": ("biomedcentral.com",),
    "10.1371": ("journals.plos.org",),
    "10.18653": ("aclanthology.org",),
    "10.2139": ("ssrn.com",),
    "10.3386": ("nber.org",),
    "10.3389": ("frontiersin.org",),
    "10.3390": ("mdpi.com",),
    "10.48550": ("arxiv.org",),
}


def allows(filters: Filters, candidate: Candidate) -> bool:
    """An undated result passes `since`: most web pages declare no date, and that does not make them old."""
    addresses = [*_addresses(candidate.work), *filter(None, [candidate.fetch_url])]
    return _is_recent(filters, candidate.published, candidate.work.year) and _admits(filters, addresses)


def allows_address(filters: Filters, address: str) -> bool:
    return _admits(filters, [address])


def _is_recent(filters: Filters, day: date | None, year: int | None) -> bool:
    if filters.since is None:
        return True
    return day >= filters.since if day else year is None or year >= filters.since.year


def _admits(filters: Filters, addresses: Sequence[str]) -> bool:
    def any_within(domains: Sequence[str]) -> bool:
        return any(is_within(address, [domain.lower() for domain in domains]) for address in addresses)

    return not any_within(filters.exclude_domains) and (
        not filters.include_domains or any_within(filters.include_domains)
    )


def _addresses(work: Work) -> list[str]:
    """A page is only where it was found. A catalogued paper is also at its publisher's."""
    hosts: list[str] = []
    if work.source == "scholar" or is_within(work.locator, ["doi.org"]):
        hosts += ["doi.org", *_PUBLISHERS.get(work.doi.partition("/")[0], ())] if work.doi else []
        hosts += ["arxiv.org"] if work.arxiv_id else []
    return [work.locator, *(f"https://{host}" for host in hosts)]
