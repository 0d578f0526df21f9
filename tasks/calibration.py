"""A night's steps: store each run under the night's cost cap, then score, refit and report."""

from collections.abc import Iterator
from contextlib import contextmanager

from prefect.artifacts import create_markdown_artifact

from assay.calibration.layout import as_markdown
from assay.calibration.report import build_report, cost_left
from assay.calibration.scoring import refit_calibrators, score_nights
from assay.calibration.sets import EXAMPLE_NOTES
from assay.errors import AssayError
from assay.library.files import add_paths
from assay.reports.escaping import markdown_text
from assay.runs.budget import DEFAULT_MAX_COST, Budget
from assay.runs.claims import commit_claims, describe_claims
from assay.runs.run import Run
from assay.schemas.calibration import Night, Report
from assay.tasks.policy import step
from assay.tasks.workspace import workspace


def unfinished_runs(night: Night) -> list[str]:
    stored = workspace().store.runs.of_night(night.id)
    run_ids = dict.fromkeys(trial.trace_id for trial in night.trials)
    return [run_id for run_id in run_ids if run_id not in stored or stored[run_id].status != "complete"]


@contextmanager
def sources_in_place(night: Night) -> Iterator[None]:
    """The example notes are held, in a collection of their own, only while a regression check needs them."""
    space, collection = workspace(), night.request.collection
    if night.is_regression and unfinished_runs(night):
        added = add_paths(space.library, [EXAMPLE_NOTES], collection, parse_timeout=space.settings.parse_timeout)
        if added.problems:
            raise AssayError(f"The example notes could not be read. Install Assay again. {added.problems[0]}")
    yield
    if night.is_regression and not unfinished_runs(night):
        for holding in space.store.sources.holdings(collection):
            space.store.sources.remove(collection, holding.work.source_id, purge=False)
        space.library.update_index(collection)


def start_trial(night: Night, run_id: str) -> Run | None:
    """Stores the run, with a cap that keeps the night within its own. None if too little of that is left."""
    space = workspace()
    cases = [trial.case for trial in night.trials if trial.trace_id == run_id]
    first, texts, request = cases[0], [case.text for case in cases], night.request.model_copy()
    is_question = first.kind == "answer"
    if is_question:
        request.question, request.budget = first.text, first.budget
    if (left := cost_left(space.store, night)) == 0:
        return None
    if left:
        request.max_cost = min(left, DEFAULT_MAX_COST[request.depth]) if is_question else left
    space.check(request)
    subject, category = (first.text, first.category) if is_question else (describe_claims(texts), "labelled claims")
    run = Run.start(space.store, space.settings.home, run_id, request, subject, night_id=night.id, category=category)
    if not is_question:
        commit_claims(run, texts)
    if request.max_cost:
        # A run's cap also counts what its earlier attempts spent.
        run.request.max_cost = request.max_cost + Budget(space.settings, run).spent().priced_cost_usd
        space.store.runs.set_request(run.id, run.request)
    return run


@step("report-night")
def report_night(night_id: str) -> Report:
    store = workspace().store
    history = score_nights(store)
    night = next(each.night for each in history if each.night.id == night_id)
    night.calibrators = refit_calibrators(store, history)
    store.calibration.save_night(night)
    report = build_report(store, history, night_id)
    description = markdown_text(f"Calibration {report.night}: {report.status}")
    create_markdown_artifact(as_markdown(report, markdown_text), key="assay-calibration", description=description)
    return report
