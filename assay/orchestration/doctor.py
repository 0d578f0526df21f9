"""Checks an installation, and repairs what can be rebuilt from the database."""

from collections.abc import Iterator
from functools import partial

from assay.inference.models import Models
from assay.orchestration import doctor_database, doctor_index, doctor_models, doctor_services
from assay.orchestration.doctor_checks import Check, attempt
from assay.schemas.requests import EngineName
from assay.settings import Settings
from assay.store import Store


def examine(settings: Settings, engine: EngineName = "local", *, download: bool = False) -> Iterator[Check]:
    """Asks no outside service but those of `settings.sources`, Claude for that engine, and the hub for `download`."""
    models = Models(settings)
    yield attempt("home", partial(doctor_database.home, settings), "Set ASSAY_HOME to a writable folder.")
    yield from doctor_models.checks(models, engine, download=download)

    database_is_sound = True
    for check in doctor_database.checks(settings):
        database_is_sound &= check.status != "problem"
        yield check
    store = Store(settings) if database_is_sound else None
    if store:
        yield attempt("vector index", partial(doctor_index.check, settings, store, models))
    else:  # The index is never made to agree with a database that may be wrong.
        yield Check(name="vector index", status="skipped", detail="It needs a sound database.")

    yield from doctor_services.checks(settings, engine, store)
