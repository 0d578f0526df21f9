"""Step 4: the gate. It tries to disprove one finding, and gives it one round however often it is called."""

import logging
from contextlib import suppress

from prefect import get_run_logger
from prefect.exceptions import MissingContextError
from pydantic import ValidationError

from assay.calibration.calibrators import calibrate_claim
from assay.drafts.attribution import Attributor
from assay.engines.base import MAX_CLAIMS, ClaimPlan
from assay.errors import BadReplyError, BudgetExhaustedError, ModelBusyError, RefusalError
from assay.gate.remediation import defer, settle
from assay.gate.verdict import claim_verdict
from assay.progress import log
from assay.runs.lease import leased
from assay.runs.run import Run
from assay.schemas.base import Record, now
from assay.schemas.findings import Finding, Verdict
from assay.schemas.runs import Event
from assay.store.passages import Scope
from assay.tasks.counter_search import CounterSearch, InvalidRecordError
from assay.tasks.policy import step
from assay.tasks.workspace import Workspace, workspace

OVER_THE_CLAIM_BUDGET = "past the claim budget"
OUT_OF_BUDGET = "out of budget"
# What keeps a model from testing one finding now. The finding keeps its round for later.
_SETBACKS = (BudgetExhaustedError, ModelBusyError, RefusalError, BadReplyError)


class _Split(Record):
    claims: list[ClaimPlan]


@step("falsify")
def falsify(run_id: str, finding_id: str) -> Verdict | None:
    """Returns the verdict, or None if the finding is still pending."""
    space = workspace()
    run = space.run(run_id)
    with space.gate_slots[run.request.engine]:
        if space.interrupted.is_set():
            return None
        finding = gate(space, run, finding_id)
    return finding.verdict if finding.attempted else None


def gate(space: Workspace, run: Run, finding_id: str) -> Finding:
    findings = space.store.findings
    while True:
        with leased(findings, finding_id, space.settings.lease_seconds) as owner:
            if owner is None:
                run.record("falsify", "gate_skipped", "already attempted", finding_id=finding_id)
                _announce(f"skipped (already attempted): {finding_id}")
                return findings.get(finding_id)
            started = now()
            finding = _one_round(space, run, findings.get(finding_id))
            reason = finding.verification.verdict_basis.removeprefix("Untested: ")
            event = Event.model_validate(
                {
                    "step": "falsify",
                    "action": "gate_run" if finding.attempted else "gate_deferred",
                    "decision": finding.verdict if finding.attempted else reason,
                    "finding_id": finding_id,
                    "duration_ms": round((now() - started).total_seconds() * 1000),
                }
            )
            if findings.commit_round(run.id, finding, owner, event):
                ran = f"run ({finding_id} -> {finding.verdict})"
                _announce(ran if finding.attempted else f"deferred ({reason}): {finding_id}")
                return finding
        # The lease ran out and another worker took over: wait for its verdict.


def _one_round(space: Workspace, run: Run, finding: Finding) -> Finding:
    if not _within_claim_budget(space, run, finding):
        return defer(finding, OVER_THE_CLAIM_BUDGET)
    counter_search = CounterSearch(space, run, space.engine(run), finding)
    try:
        _attribute(space, run, finding, counter_search.library_scope)
        plans = _split(space, run, finding)
        claims = [counter_search.plan(plan) for plan in plans]
        for plan, claim in zip(plans, claims, strict=True):
            counter_search.test(plan, claim)
            if claim_verdict(claim) == "falsified":
                break
        settled = settle(finding, claims, now())
        calibrate_claim(space.store, space.engine(run).model_id, settled)
        return settled
    except (InvalidRecordError, ValidationError) as error:
        return defer(finding, f"its record is not valid: {str(error).splitlines()[0]}")
    except _SETBACKS as error:
        return defer(finding, f"{OUT_OF_BUDGET}. {error}" if isinstance(error, BudgetExhaustedError) else str(error))


def _attribute(space: Workspace, run: Run, finding: Finding, scope: Scope) -> None:
    if finding.assay.sentence and not finding.assay.attribution:
        copies = run.request.draft.copies if run.request.draft else []
        attributor = Attributor(space.library, space.engine(run), scope, copies)
        finding.assay.attribution = attributor.attribute(finding.assay.sentence)


def _split(space: Workspace, run: Run, finding: Finding) -> list[ClaimPlan]:
    if finding.assay.sentence:
        finding = finding.model_copy(update={"content": finding.assay.sentence.claim})
    return run.memos.remember(
        f"split {finding.id}", _Split, lambda: _Split(claims=space.engine(run).split(finding))
    ).claims


def _within_claim_budget(space: Workspace, run: Run, finding: Finding) -> bool:
    """Claims are counted in the findings' order, so the outcome does not depend on which task is quicker."""
    left = run.request.claim_limit
    if left is None or MAX_CLAIMS * (space.store.findings.ids_of_run(run.id).index(finding.id) + 1) <= left:
        return True
    for earlier in space.store.findings.of_run(run.id):
        with suppress(*_SETBACKS):  # One that cannot be split is not tested either.
            left -= len(earlier.verification.claims or _split(space, run, earlier))
        if left < 0 or earlier.id == finding.id:
            break
    return left >= 0


def _announce(outcome: str) -> None:
    loggers: list[logging.Logger | logging.LoggerAdapter[logging.Logger]] = [log]
    with suppress(MissingContextError):
        loggers.append(get_run_logger())
    for logger in loggers:
        logger.info("falsification-gate: %s", outcome)
