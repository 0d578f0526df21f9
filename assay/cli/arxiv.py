"""`arxiv add`, `list`, `info` and `remove`."""

from typing import Annotated

import typer

from assay.cli import library
from assay.cli.options import DEFAULT, Collection, Json, Purge, open_store
from assay.cli.output import PARTIAL, inert, say
from assay.errors import AssayError, InputError, SourceUnavailableError

app = typer.Typer(help="Keep arXiv papers in the library, by id or address.", no_args_is_help=True)
PaperId = Annotated[str, typer.Argument(metavar="ID", help="Such as 1810.04805v2, arXiv:math/9404236 or an address.")]


@app.command()
def add(
    ids: Annotated[list[str], typer.Argument(help="arXiv ids or addresses.")], collection: Collection = DEFAULT
) -> None:
    """Download papers into the library. Running it again fetches only those that are missing."""
    from assay.runs.inputs import checked_collection
    from assay.sources.arxiv.ids import ArxivId
    from assay.sources.arxiv.papers import add_paper
    from assay.tasks.workspace import workspace

    wanted, space = list(dict.fromkeys(map(ArxivId.parse, ids))), workspace()
    checked_collection(collection)
    failures: list[AssayError] = []
    for paper in wanted:
        try:
            work = add_paper(space.arxiv.client, space.library, paper, collection, space.settings.parse_timeout)
        except (InputError, SourceUnavailableError) as error:
            failures.append(error)
            say(f"assay: {paper}: {error}")
        else:
            print(inert(f"In the library: {work.source_id}{work.version or ''}  {work.title}"))
    if len(failures) == len(wanted):
        raise typer.Exit(min(error.exit_status for error in failures))
    space.library.update_index(collection)
    if failures:
        raise typer.Exit(PARTIAL)


@app.command("list")
def list_papers(collection: Collection = DEFAULT, as_json: Json = False) -> None:
    """List the library's arXiv papers."""
    from assay.runs.inputs import checked_collection

    holdings = open_store().sources.holdings(checked_collection(collection))
    library.show_holdings([holding for holding in holdings if holding.work.arxiv_id], as_json=as_json)


@app.command()
def info(paper: PaperId, collection: Collection = DEFAULT, as_json: Json = False) -> None:
    """Show a paper's details and sections."""
    library.info(_source_id(paper), collection, as_json)


@app.command()
def remove(paper: PaperId, collection: Collection = DEFAULT, purge: Purge = False) -> None:
    """Take a paper out of the library."""
    library.remove(_source_id(paper), collection, purge)


def _source_id(text: str) -> str:
    from assay.sources.arxiv.ids import ArxivId

    return ArxivId.parse(text).base
