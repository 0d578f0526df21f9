import pytest

from assay.settings import Settings
from assay.sources.retractions import Retractions
from tests.support.http_server import HTML_PAGE
from tests.support.records import work

PAPER = work("a", doi="10.1000/A")


@pytest.fixture
def retractions(space, crossref, openalex):
    return Retractions(Settings(), space.store.database)


@pytest.mark.parametrize(
    ("notices", "flagged", "state"),
    [
        (["correction", "retraction"], False, "retracted"),
        (["correction", "expression_of_concern"], None, "no_notice"),
        ([], True, "retracted"),
        (None, False, "no_notice"),
        (None, None, "unknown"),
    ],
)
def test_either_service_can_report_a_retraction(retractions, crossref, openalex, notices, flagged, state):
    if notices is not None:
        crossref.add(PAPER.doi, *notices)
    if flagged is not None:
        openalex.add(PAPER.doi, "Kelp", "", retracted=flagged)
    assert retractions.check(PAPER) == state


def test_answers_are_cached_and_outages_are_not(retractions, crossref, openalex, caplog):
    crossref.add(PAPER.doi, "retraction")
    openalex.add(PAPER.doi, "Kelp", "")
    crossref.script("/", HTML_PAGE, HTML_PAGE)
    openalex.script("/", HTML_PAGE)
    assert [retractions.check(PAPER) for _ in range(4)] == ["unknown", "no_notice", "retracted", "retracted"]
    assert (len(crossref.requests), len(openalex.requests)) == (3, 2)
    assert "Could not check for retractions: Crossref" in caplog.text


def test_a_batch_looks_up_only_what_is_unknown(retractions, crossref, arxiv):
    crossref.add(PAPER.doi, "retraction")
    arxiv.add("2101.00001v2", "Kelp", "It grows.", comment="This paper has been withdrawn.")
    known = work("b", doi="10.1000/b", retraction="no_notice")
    works = [PAPER, known, work("c"), work("d", doi="10.48550/arXiv.2101.00001")]
    assert [w.retraction for w in retractions.checked(works)] == ["retracted", "no_notice", "unknown", "retracted"]
    assert (len(crossref.requests), PAPER.retraction) == (1, "unknown")


def test_a_batch_stops_asking_a_service_that_fails(retractions, crossref, caplog):
    crossref.always("/", HTML_PAGE)
    checked = retractions.checked(work(str(n), doi=f"10.1000/{n}") for n in range(24))
    assert {w.retraction for w in checked} == {"unknown"}
    assert len(crossref.requests) <= 8
    assert caplog.text.count("Crossref unavailable") == 1
