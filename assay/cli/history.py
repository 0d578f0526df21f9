"""`runs`, `replay` and `audit`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from assay.cli.options import Json, RunId, open_store
from assay.cli.output import PARTIAL, inert, plural, print_json, say, show, show_table
from assay.cli.running import show_result

if TYPE_CHECKING:
    from assay.schemas.findings import Finding

app = typer.Typer()
SUBJECT_WIDTH = 80


@app.command()
def runs(
    limit: Annotated[int | None, typer.Option("-n", min=1, help="Only the latest so many.")] = None,
    as_json: Json = False,
) -> None:
    """List runs, the latest first."""
    from assay.tasks.pulse import described_status

    store = open_store()
    found = store.runs.latest(limit)
    if as_json:
        print_json([run.model_dump(mode="json") for run in found])
    elif not found:
        say('No runs yet. Start one with `assay ask "QUESTION"`.')
    else:
        rows = (
            (
                run.trace_id,
                f"{run.created_at.astimezone():%Y-%m-%d %H:%M}",
                run.kind,
                described_status(store, run),
                f"{run.findings_tested}/{run.findings}",
                run.subject[:SUBJECT_WIDTH],
            )
            for run in found
        )
        show_table(("ID", "STARTED", "KIND", "STATUS", "TESTED", "SUBJECT"), rows)


@app.command()
def replay(trace_id: RunId, as_json: Json = False) -> None:
    """Show what a run did, step by step, and its result. Nothing is searched or judged again."""
    from assay.runs.run import Run
    from assay.settings import load_settings
    from assay.tasks.pulse import why_no_result

    run = Run(open_store(), load_settings().home, trace_id)
    if not run.has_final_files:
        run.write_files()
    events, result = run.store.runs.events(run.id), run.store.runs.result(run.id)
    if not as_json:
        rows = ((f"{e.timestamp.astimezone():%H:%M:%S}", e.step, e.action, e.decision[:SUBJECT_WIDTH]) for e in events)
        show_table(("TIME", "STEP", "ACTION", "DECISION"), rows)
        print()
    if result is None:
        if not as_json:
            _show_findings(run.store.findings.of_run(run.id))
        say(why_no_result(run.store, run.summary))
        raise typer.Exit(1 if run.summary.error else PARTIAL)
    if as_json or run.summary.kind == "ask":
        show_result(result, as_json=as_json)
    else:
        from assay.cli.render import closing_view

        _show_findings(result.findings)
        show(closing_view(result))


def _show_findings(findings: "Sequence[Finding]") -> None:
    from assay.cli.render import finding_view

    show(*(part for finding in findings for part in (finding_view(finding), "")))


@app.command()
def audit(trace_id: RunId, as_json: Json = False) -> None:
    """Check a run's quotes and verdicts against the stored texts and the rules, with no model and no network."""
    from assay.audit import audit
    from assay.runs.run import Run
    from assay.settings import load_settings

    report = audit(Run(open_store(), load_settings().home, trace_id))
    if as_json:
        print_json(report.model_dump() | {"passed": not report.problems})
    else:
        for line in (*(f"FAILS  {problem}" for problem in report.problems), *(f"note   {n}" for n in report.notes)):
            print(inert(line))
        outcome = f"failed, with {plural(len(report.problems), 'problem')}" if report.problems else "passed"
        checked = f"{plural(report.verdicts_checked, 'verdict')} and {plural(report.quotes_checked, 'quote')}"
        print(f"The audit {outcome}. It checked {checked}.")
    if report.problems:
        raise typer.Exit(1)
