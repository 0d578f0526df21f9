"""Fetches pages and PDFs from addresses that nobody has vetted."""

from assay.sources.fetching.documents import Download
from assay.sources.fetching.fetcher import Fetcher
from assay.sources.fetching.limits import Limits

__all__ = ["Download", "Fetcher", "Limits"]
