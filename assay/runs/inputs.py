"""Checks what a user asks for, before anything is stored."""

import re
from typing import Any

from pydantic import TypeAdapter, ValidationError

from assay.errors import InputError
from assay.runs.run import Run
from assay.schemas.requests import COLLECTION_NAME, Request, UserText
from assay.schemas.sources import DEFAULT_COLLECTION
from assay.settings import Settings
from assay.store import Store

_USER_TEXT = TypeAdapter(UserText)


def checked_text(text: str, what: str) -> str:
    try:
        return _USER_TEXT.validate_python(text)
    except ValidationError as error:
        raise InputError(f"{what} {_cause(error)}.") from error


def checked_collection(name: str) -> str:
    if not re.fullmatch(COLLECTION_NAME, name):
        raise InputError(f"{name!r} cannot name a collection. Use up to 80 letters, digits, spaces, dots and dashes.")
    return name


def make_request(settings: Settings, **options: Any) -> Request:
    """Options that are None take their defaults."""
    given = {name: value for name, value in options.items() if value is not None}
    if "question" in given:
        checked_text(given["question"], "The question")
    checked_collection(given.get("collection", DEFAULT_COLLECTION))
    return _validated({"sources": list(settings.sources)} | given)


def amend_request(run: Run, *, drop_sources: list[str], **caps: float | None) -> None:
    """Changes what a resumed run may spend, and where it must search."""
    if unknown := set(drop_sources).difference(run.request.sources):
        raise InputError(f"--drop-source: the run searches {', '.join(run.request.sources)}, not {min(unknown)}.")
    changes: dict[str, Any] = {name: cap for name, cap in caps.items() if cap is not None}
    if drop_sources:
        changes["sources"] = [name for name in run.request.sources if name not in drop_sources]
        if not changes["sources"]:
            raise InputError("--drop-source would leave nothing to search. Resume when the source is back.")
    if changes:
        amended = _validated(run.request.model_dump() | changes)
        if drop_sources:  # With only an empty library left, findings would use up their round on no search at all.
            check_request(run.store, amended)
        run.request = amended
        run.store.runs.set_request(run.id, run.request)
        run.record("start", "request_amended", ", ".join(changes), changes=changes)


def _validated(fields: dict[str, Any]) -> Request:
    try:
        return Request.model_validate(fields)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0]).replace("_", "-").replace("-domains", "-domain")
        raise InputError(f"--{name}: {_cause(error)}.") from error


def check_library(store: Store, collection: str, only: list[str], *, required: bool) -> None:
    if required and not store.sources.sizes().get(collection):
        flag = "" if collection == DEFAULT_COLLECTION else f" --collection {collection}"
        where = "The library" if collection == DEFAULT_COLLECTION else f"The collection {collection}"
        raise InputError(f"{where} is empty. Add sources with `assay add PATH{flag}` or `assay arxiv add ID{flag}`.")
    for source_id in only:
        if not store.sources.holdings(collection, source_id):
            raise InputError(f"--only: the library has no source {source_id!r}. `assay list` shows the ids.")


def check_request(store: Store, request: Request) -> None:
    check_library(store, request.collection, request.only, required=request.sources == ["library"])
    if request.sources == ["library"] and library_ids(store, request) == []:
        cause = f"is from before {request.since}" if request.since else "is the draft itself"
        raise InputError(f"All that the library holds {cause}. Add sources with `assay add PATH`.")


def library_ids(store: Store, request: Request) -> list[str] | None:
    """The sources that `only`, `since` and a draft's own copies leave to search, or None for all."""
    chosen = list(dict.fromkeys(request.only))
    since, copies = request.filters.since, request.draft.copies if request.draft else []
    if not since and not copies:
        return chosen or None
    works = (holding.work for holding in store.sources.holdings(request.collection))
    recent = (work.source_id for work in works if not (since and work.year) or work.year >= since.year)
    return [source_id for source_id in recent if source_id in (chosen or [source_id]) and source_id not in copies]


def _cause(error: ValidationError) -> str:
    return error.errors()[0]["msg"].removeprefix("Value error, ")
