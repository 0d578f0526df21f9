"""Finds the works in the library that a draft cites, and those that are the draft itself."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from assay.library.library import Library
from assay.schemas.drafts import Manuscript, Reference
from assay.schemas.sources import Work, surname
from assay.store.passages import Scope
from assay.text.words import coverage, unaccented, words

# A paper is often cited by the year of its venue, and stored by the year that it was first posted.
YEARS_BEFORE, YEARS_AFTER = 1, 2
MIN_TITLE_COVERAGE = 0.7
MIN_TITLE_WORDS = 3
SENTENCES_SEARCHED = 8
MIN_SHARED_TEXT = 0.3


def cited_works(reference: Reference, works: Sequence[Work], keys: Mapping[str, str]) -> list[Work]:
    """Several, where authors and year fit more than one."""
    described = " ".join(filter(None, (reference.title, reference.entry)))
    by_id = [work for work in works if _has_id(work, reference, keys)]
    by_name = [work for work in works if _has_authors(work, reference) and _has_year(work, reference)]
    if by_id or not described:
        return by_id or by_name
    # A title rules out other papers by the same people. It may have changed a little since the preprint.
    by_title = [work for work in works if _has_title(work, reference)]
    return by_title or [work for work in by_name if coverage(work.title, described) >= MIN_TITLE_COVERAGE]


def copies_of(manuscript: Manuscript, path: Path, library: Library, collection: str) -> list[str]:
    """The draft and its other versions: sources with its path, or that share much of their text with it."""
    sentences = [_folded(sentence.text) for block in manuscript.blocks for sentence in block.sentences]
    longest = sorted((sentence.text for sentence in manuscript.checkable), key=len)[-SENTENCES_SEARCHED:]
    found = {passage.snapshot_id for hits in library.retrieve(longest, Scope(collection), 3) for passage in hits}
    copies = [h.work.source_id for h in library.sources.holdings(collection) if h.path == str(path.resolve())]
    for snapshot in map(library.sources.snapshot, sorted(found)):
        text = _folded(" ".join(snapshot.text_of(span) for span in snapshot.layout if span.kind != "reference"))
        shared = sum(len(sentence) for sentence in sentences if sentence in text)
        # Of the source's text too: a short draft may well be made of quotations from a long paper.
        is_a_version = shared >= MIN_SHARED_TEXT * max(len(text), sum(map(len, sentences)))
        # Notes on a paper may bear its title, but then they cite it.
        is_cited = any(cited_works(each, [snapshot.work], {}) for s in manuscript.checkable for each in s.references)
        if is_a_version or (is_titled(snapshot.work, manuscript.title) and not is_cited):
            copies.append(snapshot.work.source_id)
    return list(dict.fromkeys(copies))


def is_titled(work: Work, title: str | None) -> bool:
    return title is not None and len(words(title)) >= MIN_TITLE_WORDS and _folded(title) == _folded(work.title)


def _has_id(work: Work, reference: Reference, keys: Mapping[str, str]) -> bool:
    pairs = (
        (keys.get(reference.key or ""), work.source_id),
        (reference.arxiv_id, work.arxiv_id),
        (reference.doi, work.doi),
        (reference.url, work.locator),
    )
    return any(cited and held and cited.lower() == held.lower() for cited, held in pairs)


def _has_title(work: Work, reference: Reference) -> bool:
    if reference.title and _folded(reference.title) == _folded(work.title):
        return True
    # One title can be part of another, so the first author must be there too.
    entry = _folded(reference.entry or "")
    named = not work.authors or _family(work.authors[0]) in entry.split()
    return named and len(words(work.title)) >= MIN_TITLE_WORDS and _folded(work.title) in entry


def _has_authors(work: Work, reference: Reference) -> bool:
    cited, held = [_family(name) for name in reference.authors], [_family(name) for name in work.authors]
    return bool(cited) and cited[:2] == held[: len(cited[:2])]


def _has_year(work: Work, reference: Reference) -> bool:
    return not (work.year and reference.year) or -YEARS_BEFORE <= reference.year - work.year <= YEARS_AFTER


def _family(author: str) -> str:
    """Its last word, which is the same in "van der Maaten" and "Laurens van der Maaten"."""
    return _folded(surname(author)).rpartition(" ")[2]


def _folded(text: str) -> str:
    return " ".join(words(unaccented(text)))
