"""One row for each paid call: written before it, at the most that it can cost, and corrected after."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, RowMapping, func, or_, select, update

from assay.schemas.base import now
from assay.schemas.costs import CallState, Grouping, Role, Spending, Usage
from assay.store.database import Database
from assay.store.tables import ledger, runs

_TOKEN_KINDS = tuple(Usage.model_fields)
_GROUPS: dict[Grouping, ColumnElement[Any]] = {
    "day": func.date(ledger.c.started_at),
    "model": ledger.c.model,
    "run": ledger.c.run_id,
    "step": ledger.c.step,
}
_sums = select(
    *(func.coalesce(func.sum(ledger.c[kind]), 0).label(kind) for kind in _TOKEN_KINDS),
    func.coalesce(func.sum(ledger.c.cost_usd), 0.0).label("priced_cost_usd"),
    func.count().label("calls"),
    func.count().filter(ledger.c.state == "failed").label("failed_calls"),
    func.count().filter(ledger.c.state.in_(["reserved", "unknown"])).label("unsettled_calls"),
    func.count().filter(ledger.c.cost_usd.is_(None)).label("unpriced_calls"),
)


class Account:
    """One run's rows, within one transaction."""

    def __init__(self, connection: Connection, run_id: str) -> None:
        self._connection = connection
        self._run_id = run_id

    def spent(self, step: Role | None = None, *, without_open: Collection[str] = ()) -> Spending:
        """Leaves out those of the calls in `without_open` that are still reserved."""
        counted = or_(ledger.c.state != "reserved", ledger.c.id.not_in(without_open))
        query = _sums.where(ledger.c.run_id == self._run_id, counted)
        rows = self._connection.execute(query.where(ledger.c.step == step) if step else query)
        return _spending(rows.mappings().one())

    def reserve(self, step: Role, model: str, usage: Usage, cost_usd: float | None) -> str:
        call_id = uuid4().hex
        call = {"id": call_id, "run_id": self._run_id, "step": step, "model": model, "started_at": now()}
        charge = usage.model_dump() | {"cost_usd": cost_usd, "state": "reserved"}
        self._connection.execute(ledger.insert(), call | charge)
        return call_id

    def close(self, call_id: str, state: CallState, usage: Usage, cost_usd: float | None) -> None:
        charge = usage.model_dump() | {"cost_usd": cost_usd, "state": state}
        self._connection.execute(update(ledger).where(ledger.c.id == call_id).values(charge))


class Ledger:
    def __init__(self, database: Database) -> None:
        self._database = database

    @contextmanager
    def reading(self, run_id: str) -> Iterator[Account]:
        with self._database.read() as connection:
            yield Account(connection, run_id)

    @contextmanager
    def locked(self, run_id: str) -> Iterator[Account]:
        """No other thread or process reserves for the run until this ends."""
        with self._database.write() as connection:
            # SQLite has no row locks and needs none: its writers take turns.
            connection.execute(select(runs.c.id).where(runs.c.id == run_id).with_for_update(key_share=True))
            yield Account(connection, run_id)

    def total(self) -> Spending:
        with self._database.read() as connection:
            return _spending(connection.execute(_sums).mappings().one())

    def of_night(self, night_id: str) -> Spending:
        its_runs = select(runs.c.id).where(runs.c.night_id == night_id)
        with self._database.read() as connection:
            return _spending(connection.execute(_sums.where(ledger.c.run_id.in_(its_runs))).mappings().one())

    def by(self, grouping: Grouping) -> dict[str, Spending]:
        """In order of first use. Days are UTC's."""
        group = _GROUPS[grouping]
        query = _sums.add_columns(group.label("name")).group_by(group).order_by(func.min(ledger.c.started_at))
        with self._database.read() as connection:
            return {str(row["name"]): _spending(row) for row in connection.execute(query).mappings()}


def _spending(row: RowMapping) -> Spending:
    tokens = sum(row[kind] for kind in _TOKEN_KINDS)
    cost = round(row["priced_cost_usd"], 9)
    derived = {"tokens": tokens, "priced_cost_usd": cost, "cost_usd": None if row["unpriced_calls"] else cost}
    return Spending.model_validate({**row, **derived})
