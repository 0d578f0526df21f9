"""`mcp`."""

import os
from typing import Annotated

import typer

from assay.cli.options import DEFAULT, Collection, Engine, Sources
from assay.cli.running import build_request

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
    from assay.settings import load_settings

    terms = build_request(sources, engine=engine, collection=collection, max_cost=max_cost)
    if not os.environ.get("PREFECT_API_URL"):
        os.environ["PREFECT_HOME"] = str(prefect_home(load_settings()))
    serve(terms)
