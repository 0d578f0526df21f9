"""The doctor's checks of the local models: each is loaded, and tried on one sentence."""

from collections.abc import Callable, Iterator
from functools import partial

from assay.inference.hub import is_downloaded
from assay.inference.loading import is_prepared
from assay.inference.models import Model, Models
from assay.orchestration.doctor_checks import Check, Outcome, attempt
from assay.schemas.requests import EngineName

QUESTION, ANSWER = "When did the bridge open?", "The bridge opened in 1932."
DOWNLOAD = "`assay doctor --download`"


def checks(models: Models, engine: EngineName, *, download: bool) -> Iterator[Check]:
    trials: dict[str, tuple[Model, Callable[[], object]]] = {
        "embedding": (models.embedder, lambda: models.embedder.embed_passages([ANSWER])),
        "reranker": (models.reranker, lambda: models.reranker.score(QUESTION, [ANSWER])),
        "entailment": (models.entailment, lambda: models.entailment.judge([(ANSWER, ANSWER)])),
    }
    if engine == "local":
        trials["reader"] = models.reader, lambda: models.reader.read(QUESTION, [ANSWER])
        trials["second opinion"] = models.second_opinion, lambda: models.second_opinion.judge([(ANSWER, ANSWER)])
    for role, (model, trial) in trials.items():
        advice = f"Check ASSAY_{role.upper().replace(' ', '_')}_MODEL, or delete its folder in ASSAY_MODEL_CACHE."
        yield attempt(f"{role} model", partial(_try, model, trial, download=download), advice)


def is_ready(model: Model) -> bool:
    return is_prepared(model.job, model.name, model.settings)


def _try(model: Model, trial: Callable[[], object], *, download: bool) -> Outcome:
    if is_ready(model):
        trial()
        return "ok", f"{model.name} loads and runs."
    if download:
        trial()
        return "repaired", f"{model.name} was set up, and runs."
    if is_downloaded(model.name):
        return "skipped", f"{model.name} is downloaded. Its first use converts it, or {DOWNLOAD} does."
    return "problem", f"{model.name} is not on this machine. Its first use downloads it, or {DOWNLOAD} does."
