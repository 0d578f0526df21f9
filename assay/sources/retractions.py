"""Whether a work has been retracted: by Crossref and OpenAlex for a DOI, and by arXiv for its papers."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta

from assay.progress import log
from assay.schemas.base import Record
from assay.schemas.sources import Retraction, Work
from assay.settings import Settings
from assay.sources.arxiv.source import Arxiv
from assay.sources.base import gravest
from assay.sources.http import Deadline
from assay.sources.records import arxiv_id_in
from assay.sources.scholar.crossref import Crossref
from assay.sources.scholar.dois import parse_doi
from assay.sources.scholar.openalex import OpenAlex
from assay.sources.service import ask_each, is_on
from assay.store.database import Database
from assay.store.memos import Memos

_WORKERS = 8


class _Answer(Record):
    state: Retraction


@dataclass
class _Register:
    name: str
    id_of: Callable[[Work], str | None]
    state_of: Callable[[str, Deadline], Retraction]


class Retractions:
    def __init__(self, settings: Settings, database: Database) -> None:
        registers = (
            (settings.crossref_url, Crossref, _doi),
            (settings.openalex_url, OpenAlex, _doi),
            (settings.arxiv_url, Arxiv, _arxiv_id),
        )
        self._registers = [
            _Register(client.name, id_of, client(settings, database).retraction)
            for url, client, id_of in registers
            if is_on(url)
        ]
        self._answers = Memos(database, "retractions", timedelta(days=1))
        self._patience = settings.http_timeout / 4  # A look-up is quick, and a run can go on without it.

    def check(self, work: Work) -> Retraction:
        """`unknown` if the work has no DOI or arXiv id, or no service that could be reached has a record of it."""
        [checked] = self.checked([work.model_copy(update={"retraction": "unknown"})])
        return gravest([checked.retraction, work.retraction])

    def checked(self, works: Iterable[Work]) -> list[Work]:
        """The works, in order, with each unknown state looked up. A service that fails is not asked about the rest."""
        down: dict[str, str] = {}

        def settled(work: Work) -> Work:
            if work.retraction != "unknown":
                return work
            return work.model_copy(update={"retraction": self._check(work, down)})

        with ThreadPoolExecutor(_WORKERS, thread_name_prefix="retractions") as pool:
            checked = list(pool.map(settled, works))
        for reason in down.values():
            log.warning("Could not check for retractions: %s", reason)
        return checked

    def _check(self, work: Work, down: dict[str, str]) -> Retraction:
        concerned = [register for register in self._registers if register.id_of(work)]
        states, failed = ask_each(concerned, lambda register: self._ask(register, work, register.name in down))
        down.update(failed)
        return gravest(states)

    def _ask(self, register: _Register, work: Work, is_down: bool) -> Retraction:
        identifier = register.id_of(work) or ""
        key = f"{register.name} {identifier}"
        if answer := self._answers.get(key, _Answer):
            return answer.state
        state = "unknown" if is_down else register.state_of(identifier, Deadline(self._patience))
        if state != "unknown":
            self._answers.put(key, _Answer(state=state))
        return state


def _doi(work: Work) -> str | None:
    """Not arXiv's own, since the catalogues do not learn of a withdrawal there."""
    doi = parse_doi(work.doi or "")
    return None if arxiv_id_in(doi) else doi


def _arxiv_id(work: Work) -> str | None:
    paper = arxiv_id_in(work.arxiv_id, work.doi)
    return paper.base if paper else None
