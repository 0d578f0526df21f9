import pytest

from assay.drafts.resolving import cited_works
from assay.schemas.drafts import Reference
from assay.schemas.sources import Work

KELP = Work(
    source_id="kelp",
    title="Kelp growth in cold water",
    locator="urn:a",
    authors=["Mia van Rééd", "Omar Stone"],
    year=2020,
)
COD = KELP.model_copy(update={"source_id": "cod", "title": "Cod among the kelp", "doi": "10.1000/Cod"})


@pytest.mark.parametrize(
    ("described", "expected"),
    [
        ({"authors": ["van Reed"], "year": 2021}, ["kelp", "cod"]),
        ({"authors": ["Reed", "Stone"], "year": 2020, "title": "Kelp Growth in Cold Water."}, ["kelp"]),
        ({"entry": "M. van Reed, O. Stone. Cod among the kelp. Fisheries, 2021."}, ["cod"]),
        ({"key": "mine"}, ["kelp"]),
        ({"doi": "10.1000/cod"}, ["cod"]),
        ({"authors": ["Reed"], "year": 2020, "title": "Seals of the Baltic"}, []),
        ({"authors": ["Reed"], "year": 2011}, []),
        ({"authors": ["Stone"], "year": 2020}, []),
        ({"authors": ["Reed", "Frost"], "year": 2020}, []),
        ({"entry": "A. Frost. Against Cod among the kelp. 2022."}, []),
    ],
)
def test_a_reference_finds_only_the_works_that_it_describes(described, expected):
    found = cited_works(Reference(marker="[1]", **described), [KELP, COD], {"mine": "kelp"})
    assert [work.source_id for work in found] == expected
