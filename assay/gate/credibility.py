"""Which sources may falsify a finding."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from assay.schemas.findings import Credibility
from assay.schemas.sources import Work

# Each covers its subdomains. Users add theirs with the `credible_domains` setting.
CREDIBLE_DOMAINS = (
    *("gov", "mil", "edu", "int", "europa.eu", "gov.uk", "ac.uk", "nhs.uk", "gov.au", "edu.au", "gc.ca", "canada.ca"),
    *("ac.jp", "go.jp", "gouv.fr", "bund.de", "admin.ch", "un.org", "oecd.org", "worldbank.org", "imf.org"),
    *("wikipedia.org", "britannica.com", "ietf.org", "w3.org", "iso.org", "cochrane.org"),
    *("arxiv.org", "doi.org", "nature.com", "science.org", "acm.org", "ieee.org", "aclanthology.org"),
)


def credibility(work: Work, more_domains: Sequence[str] = ()) -> Credibility:
    if work.retraction == "retracted":
        return "retracted"
    if work.source != "web" or is_within(work.locator, (*CREDIBLE_DOMAINS, *more_domains)):
        return "credible"
    return "not_credible"


def is_within(address: str, domains: Sequence[str]) -> bool:
    host = f".{urlsplit(address).hostname or ''}".rstrip(".")
    return any(host.endswith(f".{domain.lstrip('.')}") for domain in domains)
