"""What the commands that run flows share: their request, their output and their exit status."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from assay.cli.output import FAIL_ON_MATCHED, PARTIAL, plural, print_json, say, show
from assay.errors import InputError

if TYPE_CHECKING:
    from assay.runs.run import Run
    from assay.schemas.requests import Request
    from assay.schemas.results import Result


def _known_outcomes(given: list[str] | None) -> list[str]:
    from assay.gate.attribution import FAIL_ON

    names = listed(given)
    if unknown := [name for name in names if name not in FAIL_ON]:
        raise InputError(f"--fail-on takes {', '.join(FAIL_ON)}, not {unknown[0]!r}.")
    return names


FailOn = Annotated[
    list[str] | None,
    typer.Option(
        metavar="LIST",
        callback=_known_outcomes,
        help="Exit with status 4 on falsified, or weakened or worse; for a draft also attribution, or one status.",
    ),
]
Output = Annotated[Path | None, typer.Option(help="Also write a report: .html, .md, .json, .bib or .ris.")]


def show_result(result: "Result", *, as_json: bool) -> None:
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        from assay.cli.render import answer_view

        show(answer_view(result))


def build_request(sources: str | None, **given: Any) -> "Request":
    from assay.runs.inputs import make_request
    from assay.settings import comma_list, load_settings

    return make_request(load_settings(), sources=None if sources is None else comma_list(sources), **given)


def check_output(output: Path | None, *inputs: Path | None) -> None:
    if output:
        from assay.reports.export import check_writable, format_for

        format_for(output)
        check_writable(output, [path for path in inputs if path])


def listed(given: list[str] | None) -> list[str]:
    from assay.settings import comma_list

    return comma_list(",".join(given or []))


def stream_gate(run: "Run", *, as_json: bool) -> "Result":
    from assay.cli.render import closing_view
    from assay.cli.stream import streaming_findings
    from assay.orchestration.launch import run_gate

    with resumable(run.id), streaming_findings(run, as_json=as_json):
        result = run_gate(run.id)
    if as_json:
        for gap in result.gaps:
            say(f"gap ({gap.category}): {gap.detail}")
    else:
        show(closing_view(result))
    return result


@contextmanager
def resumable(run_id: str = "ID") -> Iterator[None]:
    from assay.tasks.workspace import workspace

    interrupted = workspace().interrupted

    def stop(*_: object) -> None:
        interrupted.set()
        say(f"Interrupted. What was done is kept: `assay runs` lists it, and `assay resume {run_id[:8]}` finishes it.")
        say("Waiting for the steps under way. Press Ctrl-C again to stop at once.")
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        raise KeyboardInterrupt

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def finish(result: "Result", fail_on: list[str] | None = None, output: Path | None = None) -> None:
    from assay.gate.attribution import fails

    if output:
        from assay.reports.export import write_report
        from assay.tasks.workspace import workspace

        write_report(workspace().run(result.trace_id), output)
        say(f"Wrote {output}.")
    matched = sum(fails(finding, fail_on or []) for finding in result.findings)
    if result.status == "partial":
        say(f"The run is partial. Finish it with `assay resume {result.trace_id}`.")
    if matched:
        say(f"--fail-on {','.join(fail_on or [])} matched {plural(matched, 'finding')}.")
        raise typer.Exit(FAIL_ON_MATCHED)
    if result.status == "partial":
        raise typer.Exit(PARTIAL)
