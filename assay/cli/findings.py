"""`findings` and `recheck`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from assay.cli.options import Engine, Json, open_store
from assay.cli.output import PARTIAL, inert, plural, print_json, say, show, show_table
from assay.cli.running import build_request

if TYPE_CHECKING:
    from assay.schemas.findings import Finding

app = typer.Typer()
group = typer.Typer()
app.add_typer(group, name="findings")

CONTENT_WIDTH = 100
FindingId = Annotated[str, typer.Argument(metavar="ID", help="A finding's id, as `assay findings` shows it.")]


@group.callback(invoke_without_command=True)
def findings(
    context: typer.Context,
    verdict: Literal["falsified", "weakened", "inconclusive", "survived"] | None = None,
    status: Literal["pending", "active", "quarantined", "superseded"] | None = None,
    run: Annotated[str | None, typer.Option(metavar="TRACE_ID", help="Only this run's findings.")] = None,
    text: Annotated[str, typer.Option("--text", "--search", help="Only those that have all these words.")] = "",
    output: Annotated[Path | None, typer.Option(help="Export them to this file, a MIF record a line.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a MIF record a line.")] = False,
) -> None:
    """List, search and export findings."""
    if context.invoked_subcommand:
        return
    store = open_store()
    run_id = None if run is None else store.runs.find(run).trace_id
    found = store.findings.search(verdict=verdict, status=status, run_id=run_id, words=text.split())
    if output:
        output.write_text("".join(f"{finding.model_dump_json()}\n" for finding in found), encoding="utf-8")
        say(f"Wrote {plural(len(found), 'finding')} to {output}.")
    elif as_json:
        for finding in found:
            print_json(finding.model_dump(mode="json"))
    elif found:
        show_table(("ID", "VERDICT", "STATUS", "FINDING"), map(_row, found))
    else:
        say("No findings match.")


@group.command("show")
def show_finding(finding_id: FindingId, as_json: Json = False) -> None:
    """Show a finding with its searches and evidence."""
    from assay.cli.render import finding_view, record_view

    finding = open_store().findings.find(finding_id)
    if as_json:
        print_json(finding.model_dump(mode="json"))
    else:
        show(finding_view(finding), record_view(finding))


@group.command()
def release(
    finding_id: FindingId, reason: Annotated[str, typer.Option(help="Why. It is kept with the finding.")]
) -> None:
    """Take a finding out of quarantine. Its verdict stays."""
    from assay.runs.inputs import checked_text

    findings = open_store().findings
    finding = findings.find(finding_id)
    findings.release(finding.id, checked_text(reason, "The reason"))
    print(inert(f"Released {finding.id}. Its verdict stays {finding.verdict}."))


@app.command()
def recheck(
    finding_ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="By default, all that are due.")
    ] = None,
    sources: Annotated[str | None, typer.Option(metavar="LIST", help="By default, where each run searched.")] = None,
    engine: Engine = "local",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what is due, and why.")] = False,
    as_json: Json = False,
) -> None:
    """Test again the findings whose verdict is old, or whose subject has new sources in the library."""
    from assay.orchestration.launch import list_due, run_recheck

    store = open_store()
    named = [store.findings.find(finding_id).id for finding_id in finding_ids or []]
    where = None if sources is None else build_request(sources).sources
    if dry_run:
        due = list_due(named)
        if as_json:
            print_json([each.model_dump() for each in due])
        else:
            show_table(
                ("ID", "WHY", "FINDING"), ((_short(d.finding_id), d.reason, d.content[:CONTENT_WIDTH]) for d in due)
            )
        return
    report = run_recheck(named, where, engine)
    if as_json:
        print_json(report.model_dump())
    else:
        print(f"Rechecked {plural(report.rechecked, 'finding')}; {plural(len(report.changes), 'verdict')} changed.")
        for change in report.changes:
            print(inert(f"\n{change.before} → {change.after}  {_short(change.finding_id)}"))
            print(inert(f"  {change.content}\n  {change.basis}"))
    if report.pending:
        say(f"{plural(report.pending, 'finding')} could not be tested yet. Run `assay recheck` again to finish.")
        raise typer.Exit(PARTIAL)


def _row(finding: "Finding") -> tuple[str, ...]:
    status = "released" if finding.assay.release and finding.assay.status == "active" else finding.assay.status
    return (
        _short(finding.id),
        finding.verdict if finding.attempted else "untested",
        status,
        finding.content[:CONTENT_WIDTH],
    )


def _short(finding_id: str) -> str:
    from assay.schemas.findings import OWN_ID_PREFIX

    run_id, _, position = finding_id.removeprefix(OWN_ID_PREFIX).partition(":")
    return f"{run_id[:8]}:{position}" if finding_id.startswith(OWN_ID_PREFIX) else finding_id
