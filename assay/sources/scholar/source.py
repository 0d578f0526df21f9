"""Searches the scholarly catalogues together, and reads what they find."""

from assay.errors import InputError, SourceUnavailableError, UnreadableFileError
from assay.schemas.sources import Candidate, Document
from assay.settings import Settings
from assay.sources.base import distinct, summary_document
from assay.sources.fetching import Fetcher
from assay.sources.scholar.dois import parse_doi
from assay.sources.scholar.europe_pmc import EuropePmc, pmcid_in
from assay.sources.scholar.openalex import OpenAlex
from assay.sources.service import CombinedSource, ask_each, is_on, outage
from assay.store.database import Database


class ScholarSource(CombinedSource):
    def __init__(self, settings: Settings, database: Database, fetcher: Fetcher) -> None:
        self._europe_pmc = EuropePmc(settings, database) if is_on(settings.europe_pmc_url) else None
        openalex = OpenAlex(settings, database) if is_on(settings.openalex_url) else None
        self._catalogues = [catalogue for catalogue in (self._europe_pmc, openalex) if catalogue]
        super().__init__("scholar", self._catalogues)
        self._fetcher = fetcher

    def lookup(self, doi: str) -> Candidate | None:
        """None only if every catalogue answered, and none has it."""
        if not (bare := parse_doi(doi)):
            raise InputError(f"{doi[:80]!r} is not a DOI: give one such as 10.1038/nature14539.")
        self._require_a_service()
        asked = [catalogue for catalogue in self._catalogues if catalogue.name in self.services]
        answers, failed = ask_each(asked, lambda catalogue: catalogue.lookup(bare))
        found = distinct(filter(None, answers))
        if failed and not found:
            raise outage(failed)
        return found[0] if found else None

    def read(self, candidate: Candidate) -> Document:
        """The full text, or else the abstract with a warning that says why. Raises only if there is neither."""
        try:
            return self._full_text(candidate)
        except (SourceUnavailableError, InputError) as error:
            if not candidate.summary:
                raise
            document = summary_document(candidate)
            document.warnings = [f"only its abstract was read: {error}"]
            return document

    def _full_text(self, candidate: Candidate) -> Document:
        work = candidate.work.model_copy(update={"abstract_only": False})
        if candidate.fetch_url is None:
            raise UnreadableFileError("no open-access copy is known")
        if pmcid := pmcid_in(candidate.fetch_url):
            if self._europe_pmc is None or self._europe_pmc.name not in self.services:
                raise SourceUnavailableError("Europe PMC unavailable: it is down or set to off")
            return Document(work=work, blocks=self._europe_pmc.full_text(pmcid))
        document = self._fetcher.read(candidate.fetch_url)
        # Only a PDF has pages. Anything else here is a paywall or an error page, and must not pass for the paper.
        if all(block.page is None for block in document.blocks):
            raise UnreadableFileError("its open-access link leads to a web page, not a PDF")
        return document.model_copy(update={"work": work})

    def _is_readable(self, candidate: Candidate) -> bool:
        return bool(candidate.summary or candidate.fetch_url)
