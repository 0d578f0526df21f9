"""The Python API, which `assay` hands on. Each call blocks, prints nothing, and reports progress in the `assay` log."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypedDict, Unpack

from assay.errors import AssayError, InputError
from assay.library.files import AddReport
from assay.orchestration import launch
from assay.progress import log
from assay.runs import mif
from assay.runs.inputs import check_library, checked_collection, checked_text, make_request
from assay.runs.run import Run
from assay.schemas.findings import Finding
from assay.schemas.requests import Depth, EngineName, Request
from assay.schemas.results import Result
from assay.schemas.sources import DEFAULT_COLLECTION, Passage, SourceName, Work
from assay.settings import load_settings
from assay.store.passages import Scope
from assay.tasks.holdings import add_all, is_reference, removable_id
from assay.tasks.pulse import showing_life, why_no_result
from assay.tasks.workspace import workspace

Location = str | os.PathLike[str]
MAX_PASSAGES = 1000


class Options(TypedDict, total=False):
    """The commands' flags, with the same defaults."""

    depth: Depth
    engine: EngineName
    sources: Sequence[SourceName] | None
    collection: str
    only: Sequence[str]
    query_budget: int | None
    claim_budget: int | None
    max_cost: float | None
    since: str | None
    include_domains: Sequence[str]
    exclude_domains: Sequence[str]


class AskOptions(Options, total=False):
    context: str
    max_iterations: int | None
    budget: int | None
    max_sources: int | None


def ask(question: str, **options: Unpack[AskOptions]) -> Result:
    """Answers a question, with every finding tested. If something could not be done, `status` is "partial"."""
    request = _request(options, AskOptions.__optional_keys__, question=checked_text(question, "The question"))
    with _naming(run := launch.start_research(request)):
        return launch.run_research(request, run.id, embedded=True)


def check(claims: str | Finding | Iterable[str | Finding], **options: Unpack[Options]) -> Result:
    """Tries to disprove a claim, or several. The result has a finding for each, in their order."""
    given = [claims] if isinstance(claims, str | Finding) else list(claims)
    if not given:
        raise InputError("There is nothing to check. Give at least one claim.")
    checked = [_claim(claim, f"Claim {number}" if given[1:] else "The claim") for number, claim in enumerate(given, 1)]
    with _naming(run := launch.start_check(_request(options, Options.__optional_keys__), checked)):
        return launch.run_gate(run.id, embedded=True)


def check_draft(
    path: Location, *, bib: Location | None = None, shared_server: bool = False, **options: Unpack[Options]
) -> Result:
    """Checks a draft's sentences and citations, against the library alone unless `sources` is given.

    Its text reaches no Prefect server that others can read, even from inside a flow, unless `shared_server`.
    """
    if options.get("sources") is None:
        options["sources"] = ["library"]
    request = _request(options, Options.__optional_keys__)
    run = launch.start_draft_check(request, _path(path), _path(bib) if bib else None, private=not shared_server)
    with _naming(run):
        return launch.run_gate(run.id, embedded=True)


def get_run(trace_id: str) -> Result:
    """The stored result of a run, by its id or the start of it. Nothing is searched or judged again."""
    store = workspace().store
    run = store.runs.find(trace_id)
    if result := store.runs.result(run.trace_id):
        return result
    raise AssayError(why_no_result(store, run))


def add(*sources: Location, collection: str = DEFAULT_COLLECTION) -> AddReport:
    """Adds files, folders, .bib files, web addresses, DOIs and "arXiv:ID"s.

    What could not be read is in the report's `problems`. If nothing at all could be, InputError is raised.
    """
    if not sources:
        raise InputError("There is nothing to add. Give a file, folder, web address or DOI.")
    references = [source for source in sources if isinstance(source, str) and is_reference(source)]
    report = add_all([_path(source) for source in sources if source not in references], collection, references)
    if not report.held:
        raise InputError(" ".join(["Nothing could be added.", *report.problems]))
    return report


def list_sources(*, collection: str = DEFAULT_COLLECTION) -> list[Work]:
    """The library's sources, in the order in which they were added."""
    return [holding.work for holding in workspace().store.sources.holdings(checked_collection(collection))]


def search(query: str, k: int = 10, *, collection: str = DEFAULT_COLLECTION, only: Sequence[str] = ()) -> list[Passage]:
    """The library's `k` best passages, by keyword and meaning together."""
    if not 1 <= k <= MAX_PASSAGES:
        raise InputError(f"k must be from 1 to {MAX_PASSAGES:,}, not {k}.")
    query, space = checked_text(query, "The query"), workspace()
    source_ids = [only] if isinstance(only, str) else list(only)
    check_library(space.store, checked_collection(collection), source_ids, required=True)
    return space.library.search(query, Scope(collection, tuple(source_ids)), k)


def remove(source_id: str, *, collection: str = DEFAULT_COLLECTION, purge: bool = False) -> list[str]:
    """Takes a source out of the library, and returns the runs that cite it. They keep its text, unless `purge`."""
    store = workspace().store
    return store.sources.remove(collection, removable_id(store, collection, source_id, purge=purge), purge=purge)


@contextmanager
def _naming(run: Run) -> Iterator[None]:
    """Tells the run's id, so that a caller who gives up or meets an error need not pay for the work again."""
    try:
        with showing_life(run.store, run.id):  # From now, and not only once Prefect has started.
            log.info("Run %s", run.id)
            yield
    except Exception as error:
        if run.id not in str(error):
            error.add_note(f"Finish the run with `assay resume {run.id}`.")
        raise


def _claim(claim: str | Finding, place: str) -> str | Finding:
    """A record's verdict and quotes are trusted no more than those of one that is read from a file."""
    if isinstance(claim, Finding):
        return mif.imported(claim.model_dump(mode="json"), place)
    return checked_text(claim, place)


def _path(location: Location) -> Path:
    return Path(os.path.expanduser(location))  # noqa: PTH111 (Path's own raises on a name such as "~$draft.docx")


def _request(options: Mapping[str, object], known: frozenset[str], **fixed: str) -> Request:
    if unknown := set(options) - known:  # A misspelt cap must not be dropped in silence.
        raise TypeError(f"Unexpected option {min(unknown)!r}. The options are {', '.join(sorted(known))}.")
    return make_request(load_settings(), **options, **fixed)
