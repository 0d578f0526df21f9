"""`up`."""

from functools import partial
from typing import Annotated, Literal

import typer

from assay.errors import InputError

app = typer.Typer()
ScheduleEngine = Literal["local", "claude"] | None
_ENGINE_HELP = "The engine for {}. It is local until you choose claude, which spends money. The choice is kept."


@app.command()
def up(
    port: Annotated[int, typer.Option(min=0, max=65535, help="For the server and its UI; 0 is any free one.")] = 4200,
    pool: Annotated[str | None, typer.Option(help="An existing work pool on the server in PREFECT_API_URL.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="Runs at a time. Each needs about 2 GB of memory.")] = 2,
    worker: Annotated[bool, typer.Option(help="Start a worker here.")] = True,
    nightly_engine: Annotated[ScheduleEngine, typer.Option(help=_ENGINE_HELP.format("calibration/nightly"))] = None,
    weekly_engine: Annotated[ScheduleEngine, typer.Option(help=_ENGINE_HELP.format("recheck/weekly"))] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what it would create, and change nothing.")] = False,
) -> None:
    """Run Assay as a service: a Prefect server with its UI, the deployments and a worker."""
    from assay.orchestration.service import Service
    from assay.orchestration.session import running_server
    from assay.settings import load_settings

    settings = load_settings()
    if pool is not None and not (pool.strip() and running_server(settings)):
        raise InputError("--pool names a pool on a server that is running. Set PREFECT_API_URL, or leave out --pool.")
    engines = {"calibration/nightly": nightly_engine, "recheck/weekly": weekly_engine}
    service = Service(settings, port, pool, engines, limit, with_worker=worker, tell=partial(print, flush=True))
    if dry_run:
        service.dry_run()
    else:
        service.run()
