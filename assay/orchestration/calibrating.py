"""Runs a calibration night from a face."""

from pathlib import Path
from typing import cast

from assay.calibration.report import FailedNightError
from assay.orchestration.session import prefect_session
from assay.schemas.calibration import Report, SetName
from assay.schemas.requests import Request
from assay.tasks.workspace import workspace


def run_calibration(
    request: Request, question_set: SetName, questions: Path | None, claims: Path | None, night: str | None
) -> Report:
    """A night that fails has a report too, and its status says so."""
    space, is_local = workspace(), request.engine == "local"
    space.models.preload(reader=is_local, second_opinion=is_local)
    with prefect_session(space.settings):
        from assay.flows.calibration import calibration

        files = [path and str(path.absolute()) for path in (questions, claims)]
        shared = request.model_dump(include={"engine", "depth", "sources", "collection", "max_cost"})
        try:
            return cast(Report, calibration(question_set, files[0], files[1], night=night, **shared))
        except FailedNightError as error:
            return error.report
