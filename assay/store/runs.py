"""Runs, their trace events and their results."""

from sqlalchemy import Connection, func, select, update

from assay.errors import InputError
from assay.schemas.requests import Request
from assay.schemas.results import Result
from assay.schemas.runs import Event, RunStatus, RunSummary
from assay.schemas.snapshots import sha256
from assay.store.database import Database
from assay.store.tables import events, findings, run_findings, runs

_count = select(func.count()).select_from(run_findings.join(findings)).where(run_findings.c.run_id == runs.c.id)
_summaries = select(
    runs.c.id.label("trace_id"),
    *runs.c["kind", "subject", "status", "request", "created_at", "error", "night_id", "category"],
    _count.scalar_subquery().label("findings"),
    _count.where(findings.c.attempted_at.is_not(None)).scalar_subquery().label("findings_tested"),
)


class RunStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, run: RunSummary) -> None:
        """Does nothing if the run exists, so that a retry finds it again."""
        row = run.model_dump(exclude={"trace_id", "findings", "findings_tested"}) | {"id": run.trace_id}
        with self._database.write() as connection:
            connection.execute(self._database.insert(runs).on_conflict_do_nothing(), row)

    def find(self, id_or_prefix: str) -> RunSummary:
        with self._database.read() as connection:
            query = _summaries.where(runs.c.id.startswith(id_or_prefix, autoescape=True)).limit(2)
            rows = connection.execute(query).mappings().all() if id_or_prefix else []
        if len(rows) != 1:
            problem = "More than one run starts with" if rows else "No run has the id"
            raise InputError(f"{problem} {id_or_prefix!r}. `assay runs` lists them.")
        return RunSummary.model_validate(dict(rows[0]))

    def latest(self, limit: int | None = None) -> list[RunSummary]:
        with self._database.read() as connection:
            rows = connection.execute(_summaries.order_by(runs.c.created_at.desc()).limit(limit)).mappings()
            return [RunSummary.model_validate(dict(row)) for row in rows]

    def of_night(self, night_id: str) -> dict[str, RunSummary]:
        with self._database.read() as connection:
            rows = connection.execute(_summaries.where(runs.c.night_id == night_id)).mappings()
            return {row["trace_id"]: RunSummary.model_validate(dict(row)) for row in rows}

    def set_status(self, run_id: str, status: RunStatus, error: str | None = None) -> None:
        self._update(run_id, status=status, error=error)

    def set_request(self, run_id: str, request: Request) -> None:
        self._update(run_id, request=request.model_dump())

    def save_result(self, result: Result) -> None:
        self._update(result.trace_id, status=result.status, error=None, result=result.model_dump_json())

    def result(self, run_id: str) -> Result | None:
        with self._database.read() as connection:
            stored = connection.scalar(select(runs.c.result).where(runs.c.id == run_id))
        return Result.model_validate_json(stored) if stored else None

    def record(self, run_id: str, event: Event) -> None:
        with self._database.write() as connection:
            insert_event(self._database, connection, run_id, event)

    def events(self, run_id: str, action: str | None = None) -> list[Event]:
        query = select(events.c.record).where(events.c.run_id == run_id).order_by(events.c.id)
        with self._database.read() as connection:
            records = connection.scalars(query.where(events.c.action == action) if action else query)
            return [Event.model_validate_json(record) for record in records]

    def _update(self, run_id: str, **values: object) -> None:
        with self._database.write() as connection:
            connection.execute(update(runs).where(runs.c.id == run_id).values(values))


def insert_event(database: Database, connection: Connection, run_id: str, event: Event) -> None:
    """An event that differs from an earlier one only in its time is a retry's, and is not recorded again."""
    key = sha256(event.model_dump_json(exclude={"timestamp"}))
    row = {"run_id": run_id, "key": key, "action": event.action, "record": event.model_dump_json()}
    connection.execute(database.insert(events).on_conflict_do_nothing(), row)
