"""Assay answers a question from papers and the web, and tries to disprove each finding before it shows it."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "AddReport",
    "AssayError",
    "Citation",
    "Finding",
    "Gap",
    "InputError",
    "Passage",
    "Result",
    "Work",
    "add",
    "ask",
    "check",
    "check_draft",
    "get_run",
    "list_sources",
    "remove",
    "search",
]

if TYPE_CHECKING:
    from assay.api import add, ask, check, check_draft, get_run, list_sources, remove, search
    from assay.errors import AssayError, InputError
    from assay.library.files import AddReport
    from assay.schemas.findings import Finding
    from assay.schemas.results import Citation, Gap, Result
    from assay.schemas.sources import Passage, Work
else:
    _HOMES = {"Citation": "schemas.results", "Gap": "schemas.results"}

    def __getattr__(name: str) -> object:
        """Every command imports this package, so the API is loaded only when it is used."""
        if name not in __all__:
            raise AttributeError(f"module 'assay' has no attribute {name!r}")
        return getattr(import_module(f"assay.{_HOMES.get(name, 'api')}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
