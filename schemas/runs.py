"""Runs and their trace events."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from assay.schemas.base import Record, now
from assay.schemas.requests import Request

RunKind = Literal["ask", "check"]
# A run is partial from its start, so one that is killed shows as what it is.
RunStatus = Literal["complete", "partial", "failed"]
Step = Literal["start", "gather", "arxiv-ingest", "synthesize", "falsify", "publish", "review"]


class RunSummary(Record):
    trace_id: str
    kind: RunKind
    subject: str
    status: RunStatus
    request: Request
    created_at: datetime
    error: str | None = None
    night_id: str | None = Field(None, description="Set on a run that a calibration night made")
    category: str | None = None
    findings: int = 0
    findings_tested: int = 0


class Event(Record, extra="allow"):
    """A line of a trace. Further fields depend on its action."""

    step: Step
    action: str
    decision: str
    timestamp: datetime = Field(default_factory=now)
