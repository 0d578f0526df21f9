"""Has the engine write the answer's prose, and keeps only the sentences that its findings bear out."""

from collections.abc import Sequence

from assay.errors import BudgetExhaustedError, ModelError
from assay.gate.prose import prose_fault
from assay.library.quotes import MIN_SUPPORT, support
from assay.progress import log
from assay.runs.run import Run
from assay.schemas.findings import Finding
from assay.schemas.results import Statement
from assay.tasks.workspace import Workspace


def checked_prose(space: Workspace, run: Run, findings: Sequence[Finding]) -> list[Statement]:
    """Prose is a nicety: without it the findings are shown in their own words, and nothing is lost."""
    if not findings or not run.request.question:
        return []
    try:
        sentences = space.engine(run).write(run.request.question, findings)
    except (BudgetExhaustedError, ModelError) as error:
        log.warning("The findings are shown in their own words. %s", error)
        run.record("publish", "prose_skipped", str(error))
        return []
    sayable, kept = {finding.id: finding for finding in findings}, []
    for sentence in sentences:
        text, ids = " ".join(sentence.text.split()), list(dict.fromkeys(sentence.finding_ids))
        fault = prose_fault(text, ids, sayable)
        if (
            not fault
            and support(space.models.entailment, " ".join(sayable[i].content for i in ids), text) < MIN_SUPPORT
        ):
            fault = "its findings do not support it"
        if fault:
            run.record("publish", "sentence_rejected", fault, text=text)
        else:
            run.record("publish", "sentence_accepted", text, finding_ids=ids)
            kept.append(Statement(role="finding", text=text, finding_ids=ids, written=True))
    return kept
