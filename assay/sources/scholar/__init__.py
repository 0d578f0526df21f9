"""Scholarly catalogues as a source: Europe PMC and OpenAlex. It loads on first use, so that parsing a DOI is quick."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from assay.sources.scholar.source import ScholarSource

__all__ = ["ScholarSource"]


def __getattr__(name: str) -> object:
    if name != "ScholarSource":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from assay.sources.scholar.source import ScholarSource

    return ScholarSource
