"""Which works count as separate voices."""

import re
from collections.abc import Iterable

from assay.schemas.sources import Work, surname
from assay.text.words import unaccented

_DOI_PREFIX = re.compile(r"^(?:doi:\s*|https?://(?:dx\.)?doi\.org/)")
_ARXIV_DOI = re.compile(r"10\.48550/arxiv\.(.+?)(?:v\d+)?")
_TITLE_WORD = re.compile(r"[^\W_]+")
# Short titles recur by chance ("Editorial", "Deep learning"), the more harmfully where no authors tell them apart.
_MIN_TITLE_WORDS = 3
_MIN_TITLE_WORDS_WITHOUT_AUTHORS = 6
_YEARS_TO_PUBLICATION = 2


def shared_authors(first: Work, second: Work) -> int:
    return len(_people(first) & _people(second))


def same_work(first: Work, second: Work) -> bool:
    """By a shared id, or else as a preprint and its published version are: by title, authors and year."""
    return bool(_identifiers(first) & _identifiers(second)) or _described_alike(first, second)


def are_independent(first: Work, second: Work) -> bool:
    """Not when they are one work, or when most authors of the shorter list wrote both."""
    return not same_work(first, second) and not _share_most_authors(first, second)


def count_independent(works: Iterable[Work]) -> int:
    groups: list[list[Work]] = []
    for work in works:
        related = [group for group in groups if not all(are_independent(work, other) for other in group)]
        groups = [group for group in groups if group not in related]
        groups.append([work, *(other for group in related for other in group)])
    return len(groups)


def _share_most_authors(first: Work, second: Work) -> bool:
    return shared_authors(first, second) * 2 > min(len(_people(first)), len(_people(second)))


def _described_alike(first: Work, second: Work) -> bool:
    title = _title_words(first)
    if title != _title_words(second) or (first.arxiv_id and second.arxiv_id):
        return False
    if first.authors and second.authors:
        years_apart = abs(first.year - second.year) if first.year and second.year else 0
        is_near = years_apart <= _YEARS_TO_PUBLICATION
        return len(title) >= _MIN_TITLE_WORDS and is_near and _share_most_authors(first, second)
    same_year = first.year is not None and first.year == second.year
    return len(title) >= _MIN_TITLE_WORDS_WITHOUT_AUTHORS and same_year and not (first.doi and second.doi)


def _title_words(work: Work) -> list[str]:
    return _TITLE_WORD.findall(unaccented(work.title))


def _people(work: Work) -> set[tuple[str, str]]:
    """Surname and initial, which are the same in "Ada Byron" and "Byron, A."."""
    given_names = (author.partition(",")[2].strip() or author for author in work.authors)
    return {(unaccented(surname(a)), unaccented(given)[:1]) for a, given in zip(work.authors, given_names, strict=True)}


def _identifiers(work: Work) -> set[str]:
    bare = (_DOI_PREFIX.sub("", name.lower()) for name in (work.source_id, work.arxiv_id, work.doi) if name)
    return {arxiv[1] if (arxiv := _ARXIV_DOI.fullmatch(name)) else name for name in bare}
