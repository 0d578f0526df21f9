"""`report`."""

import io
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from assay.cli.options import RunId, open_store
from assay.cli.output import PARTIAL, say

app = typer.Typer()


@app.command()
def report(
    trace_id: RunId,
    format: Annotated[
        Literal["html", "md", "json", "bibtex", "ris"] | None,
        typer.Option(help="By default, what the suffix of --output says, or else md."),
    ] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Write to this file, and not to stdout.")] = None,
) -> None:
    """Write a run up as a report to send, or export the works that it cites. Nothing is searched or judged again."""
    from assay.reports.export import render, write_report
    from assay.runs.run import Run
    from assay.settings import load_settings

    run = Run(open_store(), load_settings().home, trace_id)
    if output:
        write_report(run, output, format)
        say(f"Wrote {output}.")
    else:
        if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="utf-8")  # A redirected report is the same file as a written one.
        print(render(run, format or "md"), end="", flush=True)
    if run.summary.status != "complete":
        say(f"The run is partial, and so is its report. Finish it with `assay resume {run.id}`.")
        raise typer.Exit(PARTIAL)
