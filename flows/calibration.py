"""plan the night → a subflow a question, and one for the claims → score, refit and report"""

from prefect import State, flow, get_run_logger
from prefect.runtime import flow_run
from prefect.states import Completed, Failed

from assay.calibration.report import FailedNightError
from assay.flows.check import check
from assay.flows.lifecycle import attended
from assay.flows.research import research
from assay.progress import log
from assay.runs.inputs import checked_text, make_request
from assay.schemas.calibration import Night, Report, SetName
from assay.schemas.requests import Depth, EngineName
from assay.schemas.sources import DEFAULT_COLLECTION, SourceName
from assay.tasks.calibration import report_night, sources_in_place, start_trial, unfinished_runs
from assay.tasks.calibration_plan import plan_night
from assay.tasks.workspace import workspace


def _night_name() -> str:
    """By the time that it was due, so that a retry on the next day finds the same night."""
    return flow_run.parameters.get("night") or f"{flow_run.scheduled_start_time.astimezone():%Y-%m-%d}"


@flow(name="calibration", flow_run_name=lambda: f"calibration {_night_name()}", persist_result=False)
@attended
def calibration(
    question_set: SetName = "auto",
    questions: str | None = None,
    claims: str | None = None,
    engine: EngineName = "local",
    depth: Depth = "balanced",
    sources: list[SourceName] | None = None,
    collection: str = DEFAULT_COLLECTION,
    max_cost: float | None = None,
    night: str | None = None,
) -> State[Report]:
    """Ask a fixed set of questions, and measure confidence against outcomes. Fails on a real drop.

    Args:
        question_set: `auto` is the standard questions, or the regression check when there is nothing to search.
        questions: In place of that set, the path on the worker of your own questions: text, CSV or JSON Lines.
        claims: The path on the worker of labelled claims: CSV or JSON Lines.
        engine: What answers and tests. Only `claude` spends money.
        depth: A preset for each question's limits.
        sources: Where to search. By default, the worker's ASSAY_SOURCES.
        collection: The part of the library to search.
        max_cost: The most that the claude engine may spend on the whole night, in US dollars. By default 20.
        night: The night's name, by default its date. Running a night again does only what is missing.
    """
    space = workspace()
    name = checked_text(night or _night_name(), "The night's name")
    request = make_request(space.settings, engine=engine, depth=depth, sources=sources, collection=collection)
    if engine == "claude":
        request = make_request(space.settings, **request.model_dump() | {"max_cost": max_cost})
    with space.store.database.exclusive("calibration", on_wait=_say_waiting):
        planned = plan_night(name, request, question_set, questions, claims)
        with sources_in_place(planned):
            _run_what_is_missing(planned)
        report = report_night(planned.id)
    if report.status == "failed":
        return Failed(message=report.summary, data=FailedNightError(report))
    return Completed(name="Partial" if report.status == "partial" else "Completed", message=report.summary, data=report)


def _run_what_is_missing(night: Night) -> None:
    """One at a time, so that each run's cap is what the last one left."""
    missing = unfinished_runs(night)
    for number, run_id in enumerate(missing, 1):
        run = start_trial(night, run_id)
        if run is None:
            return
        log.info("Calibrating, %d of %d: %s", number, len(missing), run.summary.subject)
        if question := run.request.question:
            state = research(question, engine=run.request.engine, run_key=run.id, return_state=True)
        else:
            state = check(engine=run.request.engine, run_key=run.id, return_state=True)
        if not state.is_completed():
            get_run_logger().warning("The night goes on without %r: %s", run.summary.subject, state.message)


def _say_waiting() -> None:
    for logger in (log, get_run_logger()):
        logger.info("Another calibration night is running. This one starts when it ends.")
