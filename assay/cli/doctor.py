"""`doctor`."""

from typing import Annotated, Literal

import typer

from assay.cli.options import Json, Sources
from assay.cli.output import inert, plural, print_json, say
from assay.cli.running import build_request

app = typer.Typer()


@app.command()
def doctor(
    sources: Sources = None,
    engine: Annotated[
        Literal["local", "claude"], typer.Option(help="`claude` also tries your key, with a free request.")
    ] = "local",
    download: Annotated[bool, typer.Option("--download", help="Download and convert missing models.")] = False,
    as_json: Json = False,
) -> None:
    """Check the models, stores, server, sources and keys, and repair the search indexes."""
    from assay.orchestration.doctor import examine
    from assay.settings import load_settings

    settings = load_settings()
    request = build_request(sources)
    checks = []
    for check in examine(settings.model_copy(update={"sources": tuple(request.sources)}), engine, download=download):
        checks.append(check)
        if not as_json:
            status = check.status.upper() if check.status == "problem" else check.status
            print(inert(f"{status:<9} {check.name:<21} {' '.join(check.detail.split())}"), flush=True)
    problems = sum(check.status == "problem" for check in checks)
    if as_json:
        print_json({"passed": not problems, "checks": [check.model_dump() for check in checks]})
    if problems:
        say(f"{plural(problems, 'problem')} left.")
        raise typer.Exit(1)
