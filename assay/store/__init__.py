"""The database, which is the only truth: the vector index, traces and reports can be rebuilt from it."""

from assay.errors import StoreError
from assay.settings import Settings
from assay.store.calibration import CalibrationStore
from assay.store.database import Database
from assay.store.findings import FindingStore
from assay.store.ledger import Ledger
from assay.store.runs import RunStore
from assay.store.sources import SourceStore

__all__ = ["Store"]


class Store:
    def __init__(self, settings: Settings) -> None:
        try:
            settings.home.mkdir(parents=True, exist_ok=True)
            self.database = Database(settings)
        except OSError as error:
            raise StoreError(
                f"Cannot write to {settings.home}: {error.strerror}. Set ASSAY_HOME to a writable folder."
            ) from error
        self.sources = SourceStore(self.database)
        self.runs = RunStore(self.database)
        self.findings = FindingStore(self.database)
        self.ledger = Ledger(self.database)
        self.calibration = CalibrationStore(self.database)
