"""`add`, `list`, `info`, `remove` and `search`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from assay.cli import options
from assay.cli.options import DEFAULT, Collection, Json, Only, Purge, open_store
from assay.cli.output import PARTIAL, inert, plural, print_json, say, show, show_table
from assay.errors import InputError

if TYPE_CHECKING:
    from assay.library.files import AddReport
    from assay.schemas.sources import Holding
    from assay.store import Store

app = typer.Typer()
SourceId = Annotated[str, typer.Argument(metavar="ID", help="A source's id, as `assay list` shows it.")]


@app.command()
def add(
    # Not Path, which would collapse the "//" of an address.
    paths: Annotated[list[str], typer.Argument(help="Files, folders, .bib files, web addresses and DOIs.")],
    collection: Collection = DEFAULT,
    as_json: Json = False,
) -> None:
    """Add PDF, HTML, Markdown, text and JSON Lines files, web pages, papers and bibliographies to the library."""
    from assay.tasks.holdings import is_reference

    references = list(filter(is_reference, paths))
    report = add_files([Path(path) for path in paths if path not in references], collection, references)
    if as_json:
        groups = {"added": report.added, "updated": report.updated, "unchanged": report.unchanged}
        ids = {name: [work.source_id for work in works] for name, works in groups.items()}
        print_json(ids | {"skipped": report.skipped, "problems": report.problems})
    else:
        print(summarize(report))
    if report.problems:
        raise typer.Exit(PARTIAL)


@app.command("list")
def list_sources(collection: Collection = DEFAULT, as_json: Json = False) -> None:
    """List the library's sources."""
    from assay.runs.inputs import checked_collection

    store = open_store()
    show_holdings(store.sources.holdings(checked_collection(collection)), as_json=as_json)
    others = {name: size for name, size in store.sources.sizes().items() if name != collection and name[0] != "."}
    if others and not as_json:
        say("Other collections: " + ", ".join(f"{name} ({size:,})" for name, size in others.items()))


@app.command()
def info(source_id: SourceId, collection: Collection = DEFAULT, as_json: Json = False) -> None:
    """Show a source's details and sections."""
    from assay.tasks.holdings import find_holding

    store = open_store()
    snapshot = store.sources.snapshot(find_holding(store, collection, source_id).snapshot_id)
    work, sections = snapshot.work, snapshot.sections
    keys = _keys_by_source(store, collection).get(work.source_id, [])
    if as_json:
        details = {"content_hash": snapshot.content_hash, "sections": [section.model_dump() for section in sections]}
        print_json(work.model_dump() | details | {"citation_keys": keys})
        return
    notes = ["abstract only"] * work.abstract_only + ["RETRACTED OR WITHDRAWN"] * (work.retraction == "retracted")
    facts = ", ".join(str(fact) for fact in (work.source_id, work.version, work.year, work.doi, *notes) if fact)
    cited_as = f"Cited as {', '.join(keys)}" if keys else None
    lines = (work.title, ", ".join(work.authors), work.venue, facts, work.locator, cited_as)
    print(inert("\n".join(filter(None, lines))), end="\n\n")
    for section in sections:
        label = " ".join(filter(None, (section.number, section.title, f"(p. {section.page})" * bool(section.page))))
        print("  " * (section.level - 1) + inert(label))


@app.command()
def remove(source_id: SourceId, collection: Collection = DEFAULT, purge: Purge = False) -> None:
    """Take a source out of the library. Text that earlier runs cite is kept for them."""
    from assay.tasks.holdings import removable_id

    store = open_store()
    source_id = removable_id(store, collection, source_id, purge=purge)
    runs = ", ".join(store.sources.remove(collection, source_id, purge=purge))
    print(inert(f"Removed {source_id}."))
    if purge and store.sources.is_stored(source_id):
        print("Another collection holds it, so its text is still stored.")
    elif runs and purge:
        print(f"These runs cite it, and their quotes can no longer be checked: {runs}")
    elif runs:
        print(f"Its text is kept for the runs that cite it (--purge deletes it): {runs}")


@app.command(context_settings=options.TAKES_MORE_IDS)
def search(
    context: typer.Context,
    query: Annotated[str | None, typer.Argument(help="Words or a question.")] = None,
    file: Annotated[Path | None, typer.Option(help="A file with one query a line.")] = None,
    count: Annotated[int, typer.Option("-k", min=1, max=1000, help="Passages a query.")] = 10,
    collection: Collection = DEFAULT,
    only: Only = None,
    as_json: Json = False,
) -> None:
    """Find passages in the library, by keyword and meaning together."""
    from assay.cli.render import passages_view
    from assay.progress import Progress
    from assay.runs.inputs import check_library, checked_collection
    from assay.store.passages import Scope
    from assay.tasks.workspace import workspace

    scope = Scope(checked_collection(collection), tuple(options.chosen_ids(only, context)))
    queries, space = _queries(query, file), workspace()
    check_library(space.store, collection, list(scope.only), required=True)
    progress = Progress("Searching", len(queries))
    for text, passages in zip(queries, space.library.search_each(queries, scope, count), strict=True):
        if as_json:
            fields = {"section", "page", "text", "score", "header"}
            print_json(
                [p.work.model_dump(include={"source_id", "title"}) | p.model_dump(include=fields) for p in passages]
            )
        else:
            show(passages_view(text if file else None, passages))
        progress.advance()


def add_files(paths: Sequence[Path], collection: str, references: Sequence[str] = ()) -> "AddReport":
    """Reports each bad file, address or DOI. Raises if nothing at all could be added."""
    from assay.tasks.holdings import add_all

    report = add_all(paths, collection, references)
    for warning in report.warnings:
        say(f"warning: {warning}")
    for problem in report.problems:
        say(f"assay: {problem}")
    if not report.held:
        raise typer.Exit(InputError.exit_status)
    return report


def summarize(report: "AddReport") -> str:
    counts = {
        "updated": len(report.updated),
        "already there": len(report.unchanged),
        "skipped (other file types)": report.skipped,
        "could not be read": len(report.problems),
    }
    others = [f"{count:,} {what}" for what, count in counts.items() if count]
    return "; ".join([f"Added {plural(len(report.added), 'source')}", *others]) + "."


def show_holdings(holdings: Sequence["Holding"], *, as_json: bool) -> None:
    """`holdings` are of one collection."""
    keys = _keys_by_source(open_store(), holdings[0].collection) if holdings else {}
    rows = [(holding, keys.get(holding.work.source_id, [])) for holding in holdings]
    if as_json:
        fields = {"collection", "origin", "added_at", "path"}
        print_json(
            [
                h.work.model_dump() | h.model_dump(mode="json", include=fields) | {"citation_keys": cited}
                for h, cited in rows
            ]
        )
    elif any(cited for _, cited in rows):
        show_table(
            ("ID", "KEY", "YEAR", "TITLE"),
            ((h.work.source_id, ", ".join(cited), h.work.year, h.work.title) for h, cited in rows),
        )
    elif holdings:
        show_table(("ID", "YEAR", "TITLE"), ((h.work.source_id, h.work.year, h.work.title) for h in holdings))
    else:
        say("Nothing here yet. Add sources with `assay add PATH` or `assay arxiv add ID`.")


def _keys_by_source(store: "Store", collection: str) -> dict[str, list[str]]:
    keys: dict[str, list[str]] = {}
    for key, source_id in store.sources.citation_keys(collection).items():
        keys.setdefault(source_id, []).append(key)
    return keys


def _queries(query: str | None, file: Path | None) -> list[str]:
    from assay.runs.inputs import checked_text
    from assay.runs.user_files import read_text

    if (query is None) == (file is None):
        raise InputError("Give either a query or --file.")
    if file is None:
        return [checked_text(query or "", "The query")]
    lines = enumerate(read_text(file).split("\n"), 1)
    queries = [checked_text(line, f"{file}, line {number}: the query") for number, line in lines if line.strip()]
    if not queries:
        raise InputError(f"{file} holds no queries. Write one a line.")
    return queries
