"""Decides what a night asks and where it searches, and gives each of its runs an id that a rerun finds again."""

from typing import get_args
from uuid import NAMESPACE_URL, uuid5

from assay.calibration.sets import chosen_set, regression_set, standard_set
from assay.engines.local import LocalEngine
from assay.errors import SourceUnavailableError
from assay.runs.prices import check_prices, model_for
from assay.schemas.calibration import Case, CaseSet, Night, SetName, Trial
from assay.schemas.costs import Role
from assay.schemas.requests import Request
from assay.tasks.keys import anthropic_key
from assay.tasks.policy import step
from assay.tasks.searching import Gathered, probe
from assay.tasks.workspace import Workspace, workspace

REGRESSION_COLLECTION = "assay-regression-check"
DEFAULT_NIGHT_COST = 20.0

_WHAT_REGRESSION_SHOWS = (
    "It shows whether Assay still works, not how far to trust it on your sources, and no calibrator is fitted on it."
)


@step("plan-night")
def plan_night(name: str, request: Request, set_name: SetName, questions: str | None, claims: str | None) -> Night:
    """Stores the night, or finds it again with the sources and the cost cap that it began with."""
    space = workspace()
    chosen = chosen_set(set_name, questions, claims)
    cases = chosen or standard_set()
    if cases.is_regression:
        night = _regression_night(space, name, request, "You asked for the regression check.")
    elif begun := space.store.calibration.night(_night_id(space, name, cases, request)):
        night = begun
    elif (found := _reachable(space, request)).sources:
        night = _new_night(space, name, cases, request)
        night.request = request.model_copy(update={"sources": found.sources})
        night.notes = [*_why(cases, found, by_default=chosen is None), *cases.notes]
    elif chosen is None and request.engine == "local":
        why = f"The regression check ran, as there was nothing else to work on. {_obstacles(request, found)}"
        cases, night = regression_set(), _regression_night(space, name, request, why)
    else:
        space.check(request)
        raise SourceUnavailableError(
            f"There is nothing to search. {_obstacles(request, found)} Add sources, or choose the regression set."
        )
    if request.engine == "claude":
        night.request.max_cost = request.max_cost or night.request.max_cost or DEFAULT_NIGHT_COST
        anthropic_key()  # A night that cannot start is not stored.
        check_prices(space.settings, night.request)
    night.trials = _trials(space, night, cases.cases)
    space.store.calibration.save_night(night)
    return night


def _regression_night(space: Workspace, name: str, request: Request, why: str) -> Night:
    fixed = Request(engine=request.engine, sources=["library"], collection=REGRESSION_COLLECTION)
    night = _new_night(space, name, regression_set(), fixed)
    night.notes = [why, _WHAT_REGRESSION_SHOWS]
    return space.store.calibration.night(night.id) or night


def _new_night(space: Workspace, name: str, cases: CaseSet, request: Request) -> Night:
    night_id = _night_id(space, name, cases, request)
    return Night(id=night_id, name=name, set_name=cases.name, is_regression=cases.is_regression, request=request)


def _night_id(space: Workspace, name: str, cases: CaseSet, request: Request) -> str:
    if request.engine == "local":
        models = [LocalEngine(space.library).model_id]
    else:
        models = [model_for(space.settings, role) for role in get_args(Role)]
    return _derived_id(name, cases.name, request.depth, request.collection, *sorted(request.sources), *models)


def _trials(space: Workspace, night: Night, cases: list[Case]) -> list[Trial]:
    claims = [case for case in cases if case.kind == "claim"]
    claims_run = _derived_id(night.id, "claims", *(claim.text for claim in claims))
    trials = [
        *(Trial(case=case, trace_id=_derived_id(night.id, case.text)) for case in cases if case.kind == "answer"),
        *(Trial(case=claim, trace_id=claims_run, position=position) for position, claim in enumerate(claims)),
    ]
    # An answer to a question that has since left the file stays in the night: someone may have rated it.
    answered = {key for key, run in space.store.runs.of_night(night.id).items() if run.status == "complete"}
    answered -= {trial.trace_id for trial in trials}
    return trials + [trial for trial in night.trials if trial.trace_id in answered and trial.case.kind == "answer"]


def _reachable(space: Workspace, request: Request) -> Gathered:
    """Asked once, so that each question need not wait for a source that is down."""
    size = space.store.sources.sizes().get(request.collection, 0)
    found = Gathered(sources=[name for name in request.sources if size or name != "library"])
    probe(space, found, found.sources)
    return found


def _why(cases: CaseSet, found: Gathered, *, by_default: bool) -> list[str]:
    notes = ["The standard questions ran, as there were sources to search and no other set was named."] * by_default
    if cases.name == "standard" and found.sources == ["library"]:
        notes.append("Your library may not cover them. Questions of your own (`--questions`) will tell you more.")
    return notes + [f"{gap.topic} could not be reached: {gap.detail}" for gap in found.gaps]


def _obstacles(request: Request, found: Gathered) -> str:
    down = ", ".join(gap.topic for gap in found.gaps)
    return " ".join(["The library is empty."] * ("library" in request.sources) + [f"Not reached: {down}."] * bool(down))


def _derived_id(*parts: str) -> str:
    return str(uuid5(NAMESPACE_URL, "\n".join(("urn:assay:calibration", *parts))))
