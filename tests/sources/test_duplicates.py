import pytest

from assay.gate.independence import same_work
from assay.schemas.sources import Candidate
from assay.sources.base import distinct
from tests.support.records import work

PREPRINT = {"title": "Kelp grows faster in cold water", "authors": ["Ada Müller", "Bo Bell"], "year": 2020}
PUBLISHED = {"title": "Kelp Grows Faster in Cold Water.", "authors": ["Muller, A", "Bell, B"], "year": 2021}


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ({"doi": "10.1000/AB"}, {"doi": "https://doi.org/10.1000/ab"}, True),
        ({"arxiv_id": "2101.00001"}, {"doi": "10.48550/arXiv.2101.00001"}, True),
        (PREPRINT, PUBLISHED, True),
        (PREPRINT, PREPRINT | {"authors": []}, True),
        (PREPRINT, PUBLISHED | {"authors": []}, False),
        (PREPRINT, PUBLISHED | {"authors": ["Cy Cole"]}, False),
        (PREPRINT, PUBLISHED | {"year": 2025}, False),
        (PREPRINT | {"arxiv_id": "2101.00001"}, PREPRINT | {"arxiv_id": "2101.00002"}, False),
        (PREPRINT | {"title": "Editorial"}, PREPRINT | {"title": "Editorial"}, False),
    ],
)
def test_when_two_records_are_one_work(first, second, same):
    first, second = work("a", **first), work("b", **second)
    assert same_work(first, second) == same_work(second, first) == same


def test_duplicates_merge_into_the_catalogues_record_in_the_first_ones_place():
    works = [
        work("page", source="web", arxiv_id="2101.00001"),
        work("other"),
        work("journal", source="scholar", doi="10.1000/a", retraction="no_notice"),
        work("both", source="scholar", doi="10.1000/a", arxiv_id="2101.00001", retraction="retracted", year=2021),
    ]
    merged, other = (hit.work for hit in distinct(Candidate(work=work, summary="") for work in works))
    assert (merged.title, merged.source_id, merged.year) == ("journal", "2101.00001", 2021)
    assert (merged.retraction, other, works[2].retraction) == ("retracted", works[1], "no_notice")
