"""The works that a draft can cite: its .bib files and its own list of references."""

from pathlib import Path

from assay.drafts.entries import dating, read_entry
from assay.drafts.names import same_person
from assay.drafts.outline import Paragraph
from assay.errors import InputError
from assay.runs.user_files import read_text
from assay.schemas.drafts import Reference


class Bibliography:
    def __init__(self, paragraphs: list[Paragraph], bib_files: list[Path]) -> None:
        self.warnings: list[str] = []
        self.notes: dict[str, list[Reference]] = {}
        """What each footnote gives as a source."""
        self._keyed: dict[str, Reference] = {}
        self._labelled: dict[str, Reference] = {}
        self._listed: list[Reference] = []
        for path in bib_files:
            self._load(path)
        for label, reference in (read_entry(entry) for entry in paragraphs if entry.kind == "reference"):
            self._listed.append(reference)
            if label and self._labelled.setdefault(label, reference) is not reference:
                self._labelled[label] = Reference(marker="", problem=f"the list of references has [{label}] twice")

    @property
    def is_numbered(self) -> bool:
        return any(label.isdigit() for label in self._labelled)

    def has_label(self, label: str) -> bool:
        return label in self._labelled

    def by_label(self, label: str) -> Reference:
        lack = "is not in the list of references" if self._labelled else "has no numbered list of references to go by"
        found = self._labelled.get(label) or Reference(marker="", problem=f"[{label}] {lack}; add its entry")
        return found.model_copy(update={"marker": f"[{label}]"})

    def by_key(self, key: str) -> Reference:
        in_any_case = (work for other, work in self._keyed.items() if other.casefold() == key.casefold())
        if found := self._keyed.get(key) or self._labelled.get(key) or next(in_any_case, None):
            return found.model_copy(update={"key": key})
        if self._keyed or self._labelled:
            return Reference(marker=key, key=key, problem=f'the bibliography has no readable entry "{key}"; add one')
        return Reference(marker=key, key=key, problem=f'no bibliography says what "{key}" is; supply the .bib file')

    def by_authors(self, cited: Reference, letter: str = "", *, and_others: bool = False) -> Reference:
        """The entry for an author-year citation, or the citation itself unless just one entry fits."""
        works = [work for work in self._listed if _fits(work, cited)]
        works = works or [work for work in self._keyed.values() if _fits(work, cited)]
        if letter:
            works = [work for work in works if dating(work.entry or "")[4:] in (letter, "")]
        if len(works) > 1:
            works = [w for w in works if (len(w.authors) > 2 if and_others else len(w.authors) == len(cited.authors))]
        return works[0].model_copy(update={"marker": cited.marker}) if len(works) == 1 else cited

    def _load(self, path: Path) -> None:
        from assay.library.bibtex import parse_bib

        try:
            bib = parse_bib(read_text(path), path.name)
        except InputError as error:
            self.warnings.append(f"The bibliography could not be read. {error}")
            return
        self.warnings += bib.problems
        for entry in bib.entries:
            self._keyed.setdefault(entry.reference.key or "", entry.reference)


def _fits(work: Reference, cited: Reference) -> bool:
    enough = len(work.authors) >= len(cited.authors)
    return enough and cited.year in (None, work.year) and all(map(same_person, work.authors, cited.authors))
