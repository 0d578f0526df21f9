"""`mcp`."""

import os
from typing import Annotated

import typer

from assay.cli.options import DEFAULT, Collection, Engine, Sources

app = typer.Typer()


@app.command()
def mcp(
    engine: Engine = "local",
    sources: Sources = None,
    collection: Collection = DEFAULT,
    max_cost: Annotated[float | None, typer.Option(metavar="USD", help="The most that one call may cost.")] = None,
) -> None:
    """Serve research, check_claim, search_library and get_run to an MCP client, on stdin and stdout."""
    from assay.mcp_server import serve
    from assay.orchestration.session import prefect_home
    from assay.runs.inputs import make_request
    from assay.settings import comma_list, load_settings

    settings = load_settings()
    names = None if sources is None else comma_list(sources)
    terms = make_request(settings, engine=engine, sources=names, collection=collection, max_cost=max_cost)
    if not os.environ.get("PREFECT_API_URL"):
        os.environ["PREFECT_HOME"] = str(prefect_home(settings))
    serve(terms)
