"""Findings, their leases, and the one transaction that stamps a verdict."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, select, update

from assay.errors import InputError
from assay.schemas.base import now
from assay.schemas.findings import Finding, Release
from assay.schemas.runs import Event
from assay.store.database import Database
from assay.store.runs import insert_event
from assay.store.tables import cited_snapshots, findings, run_findings, snapshots

_NO_LEASE = {"lease_owner": None, "lease_expires": None}


class FindingStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, connection: Connection, run_id: str, new: Sequence[Finding]) -> None:
        """Gives a run its findings, in the caller's transaction. One whose id is already stored is left as it is."""
        for position, finding in enumerate(new):
            stored = connection.scalar(select(findings.c.content).where(findings.c.id == finding.id))
            if stored is None:
                connection.execute(findings.insert(), {"id": finding.id, "run_id": run_id} | _columns(finding))
            elif stored != finding.content:
                raise InputError(f"{finding.id} already names a finding with other content. Give this one a new @id.")
            connection.execute(
                run_findings.insert(), {"run_id": run_id, "position": position, "finding_id": finding.id}
            )
            self._keep_cited(connection, run_id, finding)

    def get(self, finding_id: str) -> Finding:
        with self._database.read() as connection:
            row = connection.execute(select(findings).where(findings.c.id == finding_id)).first()
        if row is None:
            raise InputError(f"No finding has the id {finding_id!r}.")
        return _finding(row)

    def ids_of_run(self, run_id: str) -> list[str]:
        query = select(run_findings.c.finding_id).where(run_findings.c.run_id == run_id)
        with self._database.read() as connection:
            return list(connection.scalars(query.order_by(run_findings.c.position)))

    def of_run(self, run_id: str) -> list[Finding]:
        query = select(findings).join(run_findings).where(run_findings.c.run_id == run_id)
        with self._database.read() as connection:
            return [_finding(row) for row in connection.execute(query.order_by(run_findings.c.position))]

    def lease(self, finding_id: str, owner: str, seconds: float) -> bool:
        """Takes or renews the right to test an unattempted finding."""
        free = findings.c.lease_owner.is_(None) | (findings.c.lease_owner == owner) | (findings.c.lease_expires < now())
        with self._database.write() as connection:
            lease = {"lease_owner": owner, "lease_expires": now() + timedelta(seconds=seconds)}
            return _update_unattempted(connection, finding_id, free, lease)

    def give_up_lease(self, finding_id: str, owner: str) -> None:
        with self._database.write() as connection:
            _update_unattempted(connection, finding_id, findings.c.lease_owner == owner, _NO_LEASE)

    def commit_round(self, run_id: str, finding: Finding, owner: str, event: Event) -> bool:
        """Writes a round's outcome and its event together, if `owner` has the lease and no verdict is stamped."""
        with self._database.write() as connection:
            values = _columns(finding) | _NO_LEASE
            if not _update_unattempted(connection, finding.id, findings.c.lease_owner == owner, values):
                return False
            self._keep_cited(connection, run_id, finding)
            insert_event(self._database, connection, run_id, event)
        return True

    def _keep_cited(self, connection: Connection, run_id: str, finding: Finding) -> None:
        quoted = {quote.snapshot_id for quote in (*finding.assay.quotes, *finding.evidence())}
        # An imported record may quote texts that this store never had.
        for snapshot_id in connection.scalars(select(snapshots.c.id).where(snapshots.c.id.in_(quoted))).all():
            row = {"run_id": run_id, "snapshot_id": snapshot_id}
            connection.execute(self._database.insert(cited_snapshots).on_conflict_do_nothing(), row)


def _update_unattempted(
    connection: Connection, finding_id: str, condition: ColumnElement[bool], values: dict[str, Any]
) -> bool:
    chosen = (findings.c.id == finding_id) & findings.c.attempted_at.is_(None) & condition
    return connection.execute(update(findings).where(chosen).values(values)).rowcount == 1


def _columns(finding: Finding) -> dict[str, Any]:
    return {
        "content": finding.content,
        "status": finding.assay.status,
        "verdict": finding.verdict if finding.attempted else None,
        "attempted_at": finding.verification.attempted_at,
        "record": finding.model_dump_json(),
    }


def _finding(row: Row[Any]) -> Finding:
    """The stamped record never changes; what may happen to a finding afterwards has columns of its own."""
    finding = Finding.model_validate_json(row.record)
    finding.assay.status = row.status
    if row.release:
        finding.assay.release = Release.model_validate_json(row.release)
    return finding
