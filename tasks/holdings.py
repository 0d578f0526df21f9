"""Adds to the library and finds what it holds, for every face. Imports wait, so that look-ups stay quick."""

import os
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from assay.errors import InputError
from assay.runs.inputs import checked_collection
from assay.schemas.sources import Holding
from assay.store import Store

if TYPE_CHECKING:
    from assay.library.files import AddReport


def add_all(paths: Sequence[Path], collection: str, references: Sequence[str] = ()) -> "AddReport":
    from assay.library.files import AddReport, add_paths
    from assay.tasks.workspace import workspace

    space, collection = workspace(), checked_collection(collection)
    timeout = space.settings.parse_timeout
    # Only one that is named: a .bib that lies in a folder must not cause downloads.
    bibliographies = [path for path in dict.fromkeys(paths) if path.suffix.lower() == ".bib" and path.is_file()]
    files = [path for path in paths if path not in bibliographies]
    report = add_paths(space.library, files, collection, parse_timeout=timeout) if files else AddReport()
    if references or bibliographies:
        from assay.sources.adding import ReferenceAdder
        from assay.sources.bibliographies import add_bibliography

        adder = ReferenceAdder(space.library, collection, space.arxiv.client, space.scholar, space.fetcher, timeout)
        with closing(space.fetcher):
            adder.add_all(references, report)
            for path in bibliographies:
                add_bibliography(path, adder, report)
    return report


def is_reference(text: str) -> bool:
    """A file wins over a DOI or an address of the same name."""
    if os.path.lexists(text):  # Path's own test raises on a long address.
        return False
    from assay.sources import adding

    return adding.is_reference(text)


def find_holding(store: Store, collection: str, source_id: str) -> Holding:
    from assay.sources.arxiv.ids import ArxivId

    found = store.sources.holdings(collection, source_id)
    with suppress(InputError):
        found = found or store.sources.holdings(collection, ArxivId.parse(source_id).base)
    if not found:
        raise InputError(f"The library has no source {source_id!r}. `assay list` shows the ids.")
    return found[0]


def removable_id(store: Store, collection: str, source_id: str, *, purge: bool) -> str:
    """Text that a run fetched, or that was kept after an earlier removal, can still be purged."""
    added = any(holding.origin == "added" for holding in store.sources.holdings(source_id=source_id))
    if purge and not added and store.sources.is_stored(source_id):
        return source_id
    return find_holding(store, collection, source_id).work.source_id
