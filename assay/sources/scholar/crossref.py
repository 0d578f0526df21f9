"""Crossref, where publishers and Retraction Watch record the notices that update a paper."""

from urllib.parse import quote

from pydantic import BaseModel, Field

from assay.schemas.sources import Retraction
from assay.settings import Settings
from assay.sources.api import Api, Terms
from assay.sources.http import Deadline
from assay.store.database import Database

_INTERVAL_WITH_CONTACT, _INTERVAL_WITHOUT = 0.1, 0.2
# Corrections and expressions of concern are listed too, and leave a paper standing.
_RETRACTING = {"retraction", "withdrawal", "removal"}


class _Update(BaseModel):
    type: str = ""


class _Record(BaseModel):
    updates: list[_Update] = Field([], alias="updated-by")


class _Reply(BaseModel):
    message: _Record


class Crossref:
    name = "Crossref"

    def __init__(self, settings: Settings, database: Database) -> None:
        self._contact = settings.contact_email
        terms = Terms(interval=_INTERVAL_WITH_CONTACT if self._contact else _INTERVAL_WITHOUT, in_series=True)
        self._api = Api(self.name, settings.crossref_url, terms, settings, database)

    def retraction(self, doi: str, deadline: Deadline) -> Retraction:
        reply = self._api.find(f"/works/{quote(doi)}", {"mailto": self._contact}, _Reply, deadline)
        if reply is None:
            return "unknown"
        return "retracted" if any(update.type in _RETRACTING for update in reply.message.updates) else "no_notice"
