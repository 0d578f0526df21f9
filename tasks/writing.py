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
from assay.text.words import coverage

MIN_COVERAGE = 0.5


def checked_prose(space: Workspace, run: Run, findings: Sequence[Finding]) -> list[Statement]:
    """Prose is a nicety: without it the findings are shown in their own words, and nothing is lost."""
    if not findings or not run.request.question:
        return []
    if (earlier := space.store.runs.result(run.id)) and earlier.status == "complete":
        return [statement for statement in earlier.statements if statement.written]
    try:
        sentences = space.engine(run).write(run.request.question, findings)
    except (BudgetExhaustedError, ModelError) as error:
        log.warning("The findings are shown in their own words. %s", error)
        run.record("publish", "prose_skipped", str(error))
        return []
    sayable, kept = {finding.id: finding for finding in findings}, []
    for sentence in sentences:
        text = " ".join(sentence.text.split())
        # A finding that is only named would vanish from the answer, and lend its citation to another's words.
        named = (i for i in dict.fromkeys(sentence.finding_ids) if i in sayable)
        ids = [i for i in named if coverage(sayable[i].content, text) >= MIN_COVERAGE]
        fault = prose_fault(text, ids, sayable)
        premise = " ".join(sayable[i].content for i in ids)
        if not fault and support(space.models.entailment, premise, text) < MIN_SUPPORT:
            fault = "its findings do not support it"
        if fault:
            run.record("publish", "sentence_rejected", fault, text=text)
        else:
            run.record("publish", "sentence_accepted", text, finding_ids=ids)
            kept.append(Statement(role="finding", text=text, finding_ids=ids, written=True))
    return kept
