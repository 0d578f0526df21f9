"""A handle on one stored run."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from assay.runs.writing import write_atomically
from assay.schemas.base import now
from assay.schemas.findings import OWN_ID_PREFIX, Finding
from assay.schemas.requests import Request
from assay.schemas.results import Gap
from assay.schemas.runs import Event, RunSummary, Step
from assay.store import Store
from assay.store.memos import Memos


class Run:
    def __init__(self, store: Store, home: Path, run_id: str) -> None:
        self.store = store
        self.summary = store.runs.find(run_id)
        self.id = self.summary.trace_id
        self.request = self.summary.request
        self.memos = Memos(store.database, self.id)
        self.trace_path = home / "traces" / f"{self.id}.jsonl"
        self.result_path = self.trace_path.with_suffix(".result.json")

    @classmethod
    def start(
        cls,
        store: Store,
        home: Path,
        run_id: str,
        request: Request,
        subject: str,
        *,
        night_id: str | None = None,
        category: str | None = None,
    ) -> "Run":
        """Creates the run, or finds it again."""
        summary = RunSummary(
            trace_id=run_id,
            kind="ask" if request.question else "check",
            subject=subject,
            status="partial",
            request=request,
            created_at=now(),
            night_id=night_id,
            category=category,
        )
        store.runs.create(summary)
        run = cls(store, home, run_id)
        run.record("start", "run_started", subject, request=run.request.model_dump())
        return run

    @property
    def has_findings(self) -> bool:
        return bool(self.store.findings.ids_of_run(self.id))

    def finding_id(self, position: int) -> str:
        return f"{OWN_ID_PREFIX}{self.id}:{position + 1}"

    def commit_findings(self, findings: Sequence[Finding]) -> list[str]:
        """Stores the run's findings, unless an earlier attempt has. Returns the ids of those that are stored."""
        with self.store.database.write() as connection:
            if findings and self.memos.put_first(connection, "findings", self.summary):
                self.store.findings.add(connection, self.id, findings)
        return self.store.findings.ids_of_run(self.id)

    def record(self, step: Step, action: str, decision: str, **details: Any) -> None:
        self.store.runs.record(self.id, Event(step=step, action=action, decision=decision, **details))

    def record_gap(self, step: Step, gap: Gap) -> None:
        self.record(step, "gap_recorded", gap.detail, category=gap.category, topic=gap.topic)

    @contextmanager
    def step(self, step: Step, subject: str = "") -> Iterator[None]:
        """Closes a step in the trace, whether it ends well or not."""
        started, action, decision = time.monotonic(), "step_finished", subject or "done"
        try:
            yield
        except Exception as error:
            action, decision = "step_failed", f"{subject}: {error}".removeprefix(": ")
            raise
        finally:
            self.record(step, action, decision, duration_ms=round((time.monotonic() - started) * 1000))

    @property
    def has_final_files(self) -> bool:
        """False too where the run was finished from another home, and left a partial result in this one."""
        if self.summary.status != "complete" or not (self.trace_path.exists() and self.result_path.exists()):
            return False
        return b'\n  "status": "partial"' not in self.result_path.read_bytes()

    def write_files(self) -> None:
        """Writes the trace and the result from the database."""
        with self.store.database.exclusive("traces"):
            events = self.store.runs.events(self.id)
            write_atomically(self.trace_path, "".join(f"{event.model_dump_json()}\n" for event in events))
            if result := self.store.runs.result(self.id):
                write_atomically(self.result_path, result.model_dump_json(indent=2) + "\n")
