"""Findings, their leases, and the one transaction that stamps a verdict."""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, exists, func, select, update

from assay.errors import InputError
from assay.schemas.base import now
from assay.schemas.findings import OWN_ID_PREFIX, Finding, Release, Status, Verdict
from assay.schemas.runs import Event
from assay.store.database import Database
from assay.store.runs import insert_event
from assay.store.tables import cited_snapshots, events, findings, run_findings, runs, snapshots

_NO_LEASE = {"lease_owner": None, "lease_expires": None}
_NOT_FROM_CALIBRATION = runs.c.night_id.is_(None)


class FindingStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, connection: Connection, run_id: str, new: Sequence[Finding]) -> None:
        """Gives a run its findings, in the caller's transaction. One whose id is already stored is left as it is."""
        for position, finding in enumerate(new):
            if not connection.scalar(select(findings.c.id).where(findings.c.id == finding.id)):
                connection.execute(findings.insert(), {"id": finding.id, "run_id": run_id} | _columns(finding))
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

    def content_of(self, finding_id: str) -> str | None:
        with self._database.read() as connection:
            content: str | None = connection.scalar(select(findings.c.content).where(findings.c.id == finding_id))
        return content

    def find(self, name: str) -> Finding:
        """By its id, or by the start of its run's id and its position: 431c8bc1:2."""
        run, _, position = name.rpartition(":")
        short = findings.c.id.startswith(OWN_ID_PREFIX + run, autoescape=True)
        short &= findings.c.id.endswith(f":{position}", autoescape=True)
        found = self._select(short) if run else []
        return found[0] if len(found) == 1 else self.get(name)

    def search(
        self, *, verdict: Verdict | None, status: Status | None, run_id: str | None, words: Sequence[str]
    ) -> list[Finding]:
        """Calibration's findings are left out, unless their run is named."""
        conditions = [findings.c.verdict == verdict] if verdict else []
        conditions += [findings.c.status == status] if status else []
        if run_id:
            conditions.append(
                findings.c.id.in_(select(run_findings.c.finding_id).where(run_findings.c.run_id == run_id))
            )
        else:
            conditions.append(_NOT_FROM_CALIBRATION)
        # Matched here, because SQLite ignores case only in ASCII.
        return [f for f in self._select(*conditions) if all(word.casefold() in f.content.casefold() for word in words)]

    def without_successor(self) -> list[Finding]:
        """Those of the user's own findings whose verdict is the current one."""
        successors = findings.alias()
        succeeded = exists().where(successors.c.supersedes == findings.c.id)
        return self._select(findings.c.status.in_(["active", "quarantined"]), ~succeeded, _NOT_FROM_CALIBRATION)

    def runs_with_pending_successors(self) -> list[str]:
        pending = findings.c.supersedes.is_not(None) & findings.c.attempted_at.is_(None)
        with self._database.read() as connection:
            return sorted(connection.scalars(select(findings.c.run_id).where(pending).distinct()))

    def first_run(self, finding_id: str) -> str:
        with self._database.read() as connection:
            return str(connection.scalar(select(findings.c.run_id).where(findings.c.id == finding_id)))

    def stamp(self, finding_id: str) -> tuple[str | None, datetime | None, list[str]]:
        """The verdict and time in their own columns, and the verdict of each `gate_run` event on the finding."""
        its_runs = select(run_findings.c.run_id).where(run_findings.c.finding_id == finding_id)
        mentions = events.c.record.contains(json.dumps(finding_id, ensure_ascii=False), autoescape=True)
        logged = select(events.c.record).where(events.c.run_id.in_(its_runs), events.c.action == "gate_run", mentions)
        with self._database.read() as connection:
            row = connection.execute(select(findings).where(findings.c.id == finding_id)).one()
            decisions = [Event.model_validate_json(record).decision for record in connection.scalars(logged)]
        return row.verdict, row.attempted_at, decisions

    def release(self, finding_id: str, reason: str) -> None:
        release = Release(reason=reason, released_at=now())
        quarantined = (findings.c.id == finding_id) & (findings.c.status == "quarantined")
        change = update(findings).where(quarantined).values(status="active", release=release.model_dump_json())
        with self._database.write() as connection:
            run_id = connection.scalar(change.returning(findings.c.run_id))
            if run_id is None:
                raise InputError(f"{finding_id} is not in quarantine, so there is nothing to release.")
            event = {"step": "review", "action": "finding_released", "decision": reason, "finding_id": finding_id}
            insert_event(self._database, connection, run_id, Event.model_validate(event))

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
            if finding.attempted and finding.assay.supersedes:
                predecessor = update(findings).where(findings.c.id == finding.assay.supersedes)
                connection.execute(predecessor.values(status="superseded"))
            self._keep_cited(connection, run_id, finding)
            insert_event(self._database, connection, run_id, event)
        return True

    def _select(self, *conditions: ColumnElement[bool]) -> list[Finding]:
        """In the order in which they were made."""
        first_listing = (run_findings.c.finding_id == findings.c.id) & (run_findings.c.run_id == findings.c.run_id)
        position = select(func.min(run_findings.c.position)).where(first_listing).scalar_subquery()
        query = select(findings).join(runs).where(*conditions).order_by(runs.c.created_at, position)
        with self._database.read() as connection:
            return [_finding(row) for row in connection.execute(query)]

    def _keep_cited(self, connection: Connection, run_id: str, finding: Finding) -> None:
        quoted = {quote.snapshot_id for quote in finding.all_quotes}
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
        "supersedes": finding.assay.supersedes,
    }


def _finding(row: Row[Any]) -> Finding:
    """The stamped record never changes; what may happen to a finding afterwards has columns of its own."""
    finding = Finding.model_validate_json(row.record)
    finding.assay.status = row.status
    if row.release:
        finding.assay.release = Release.model_validate_json(row.release)
    return finding
