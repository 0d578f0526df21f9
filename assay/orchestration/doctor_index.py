"""The doctor's check of the vector index against the database.

Chroma is opened in a process of its own, because a damaged file can crash its compiled core.
"""

import json
import subprocess
import sys

from assay.errors import StoreError
from assay.inference.models import Models
from assay.library.library import Library
from assay.library.vectors import Mended
from assay.orchestration.doctor_checks import Outcome, reason_for
from assay.orchestration.doctor_models import is_ready
from assay.schemas.sources import DEFAULT_COLLECTION
from assay.settings import Settings
from assay.store import Store


def check(settings: Settings, store: Store, models: Models) -> Outcome:
    library = Library(settings, store, models)
    collections = sorted({DEFAULT_COLLECTION, *store.sources.sizes()})
    unread = [name for name in collections if library.passages.snapshots_without_passages(name)]
    if unread and not is_ready(models.embedder):
        return "problem", f"Sources must be embedded again, with {models.embedder.name}. Add --download."
    for name in unread:
        library.embed_missing(name)

    try:
        mended = _mend_in_a_process(settings, collections)
    except StoreError as error:
        for name in collections:
            library.discard_index(name)
        passages = _mend_in_a_process(settings, collections).passages
        return "repaired", f"It was damaged, and was rebuilt from the database ({passages:,} passages). {error}"
    faults = {"missing": mended.missing, "not in the database": mended.surplus, "wrong": mended.wrong}
    if found := ", ".join(f"{count:,} {fault}" for fault, count in faults.items() if count):
        return "repaired", f"Passages were corrected: {found}. It now holds {mended.passages:,}."
    return "ok", f"Keys and vectors match the database ({mended.passages:,} checked)."


def _mend_in_a_process(settings: Settings, collections: list[str]) -> Mended:
    job = json.dumps([settings.model_dump(mode="json"), collections])
    command = [sys.executable, "-P", "-m", __name__]
    done = subprocess.run(command, input=job, capture_output=True, text=True, check=False)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] if done.returncode > 0 else f"signal {-done.returncode}"
        raise StoreError(f"Chroma failed with: {cause}.")
    return Mended(*json.loads(done.stdout.splitlines()[-1]))


def _main() -> None:
    fields, collections = json.load(sys.stdin)
    settings = Settings(**fields)
    library = Library(settings, Store(settings), Models(settings))
    try:
        each = [library.mend_index(name) for name in collections]
    except StoreError as error:
        sys.exit(reason_for(error.__cause__ or error))
    print(json.dumps([sum(counts) for counts in zip(*each, strict=True)]))


if __name__ == "__main__":
    _main()
