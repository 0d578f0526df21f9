"""Which works count as separate voices."""

from collections.abc import Iterable

from assay.schemas.sources import Work, surname


def shared_authors(first: Work, second: Work) -> int:
    return len(_people(first) & _people(second))


def same_work(first: Work, second: Work) -> bool:
    return bool(_identifiers(first) & _identifiers(second))


def are_independent(first: Work, second: Work) -> bool:
    """Not when they are one work, or when most authors of the shorter list wrote both."""
    shorter = min(len(_people(first)), len(_people(second)))
    return not same_work(first, second) and shared_authors(first, second) * 2 <= shorter


def count_independent(works: Iterable[Work]) -> int:
    groups: list[list[Work]] = []
    for work in works:
        related = [group for group in groups if not all(are_independent(work, other) for other in group)]
        groups = [group for group in groups if group not in related]
        groups.append([work, *(other for group in related for other in group)])
    return len(groups)


def _people(work: Work) -> set[tuple[str, str]]:
    """Surname and initial, which are the same in "Ada Byron" and "Byron, A."."""
    given_names = (author.partition(",")[2].strip() or author for author in work.authors)
    return {(surname(a).casefold(), given[:1].casefold()) for a, given in zip(work.authors, given_names, strict=True)}


def _identifiers(work: Work) -> set[str]:
    return {identifier.lower() for identifier in (work.source_id, work.arxiv_id, work.doi) if identifier}
