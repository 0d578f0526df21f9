"""find what is due → give each a successor → falsify → list the verdicts that changed"""

from prefect import State, flow, get_run_logger
from prefect.runtime import flow_run
from prefect.states import Completed

from assay.flows.check import check
from assay.flows.lifecycle import attended
from assay.schemas.rechecks import Recheck
from assay.schemas.requests import EngineName
from assay.schemas.sources import SourceName
from assay.tasks.recheck import compare_verdicts, create_successors, find_due


def _run_name() -> str:
    return f"Recheck of {flow_run.scheduled_start_time:%Y-%m-%d}"


@flow(name="recheck", flow_run_name=_run_name, persist_result=False)
@attended
def recheck(
    finding_ids: list[str] | None = None, sources: list[SourceName] | None = None, engine: EngineName = "local"
) -> State[Recheck]:
    """Test again the findings whose verdict is old, or whose subject has new sources in the library.

    Args:
        finding_ids: Recheck these, whether or not they are due.
        sources: Where to search. By default, where each finding's own run did.
        engine: What tests them. Only `claude` spends money, whichever engine tested them first.
    """
    run_ids = create_successors(find_due(finding_ids or []), sources, engine)
    checks = [check(run_key=run_id) for run_id in run_ids]
    report = compare_verdicts(run_ids, wait_for=checks)
    for change in report.changes:
        get_run_logger().info("%s: %s -> %s. %s", change.finding_id, change.before, change.after, change.basis)
    message = f"Rechecked: {report.rechecked}. Verdicts changed: {len(report.changes)}. Pending: {report.pending}."
    return Completed(name="Partial" if report.pending else "Completed", message=message, data=report)
