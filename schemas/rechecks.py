"""What a recheck looked at, and what it changed."""

from assay.schemas.base import Record
from assay.schemas.findings import Verdict


class Due(Record):
    finding_id: str
    content: str
    reason: str


class Change(Record):
    previous_id: str
    finding_id: str
    content: str
    before: Verdict
    after: Verdict
    basis: str


class Recheck(Record):
    trace_ids: list[str]
    rechecked: int
    pending: int
    changes: list[Change]
