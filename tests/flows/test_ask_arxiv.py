import json

import pytest

from assay.errors import AssayError
from assay.flows.arxiv_ingest import arxiv_ingest
from assay.library.library import FETCHED
from tests.support.arxiv_server import API
from tests.support.http_server import HTML_PAGE
from tests.support.notes import KELP, KELP_RESULT, QUESTION
from tests.support.pdfs import make_pdf

ASK = ("ask", QUESTION, "--depth", "shallow", "--sources", "arxiv", "--json")
TITLE = "Kelp growth in cold water"
ABSTRACT = "We ask whether cold water can increase kelp growth."
PDF = make_pdf(["# Method\n\nWe filled twelve tanks.", f"# Results\n\n{KELP_RESULT}"], title=TITLE)


def publish(arxiv, count):
    return [arxiv.add(f"2101.0000{number}", TITLE, ABSTRACT, PDF).id for number in range(1, count + 1)]


def categories(result):
    return {gap["category"] for gap in result["gaps"]}


def test_a_fetched_paper_is_cited_by_page_and_stays_out_of_the_library(assay, arxiv, space):
    [paper] = publish(arxiv, 1)
    result = assay(*ASK).json()
    [cited] = [citation for citation in result["citations"] if citation["raw_excerpt"] == KELP_RESULT]
    assert (cited["source"], cited["source_id"], cited["version"], cited["page"]) == ("arxiv", paper, "v1", 2)
    [fetch] = space.store.runs.events(result["trace_id"], "fetch")
    assert fetch.content_hash == space.store.sources.snapshot(cited["snapshot_id"]).content_hash
    assert assay("list", "--json").json() == []


def test_searches_that_find_nothing_give_a_gap_and_no_synthesis(assay):
    result = assay("ask", "zorblax alloy fatigue", "--sources", "arxiv", "--json").json()
    assert (result["findings"], result["citations"], result["cost_metadata"]["tokens_used"]) == ([], [], 0)
    assert categories(result) == {"source_not_found"}


@pytest.mark.parametrize(
    ("path", "fault"), [(API, 429), (API, HTML_PAGE), ("/pdf/", 429)], ids=["throttled", "html", "downloads"]
)
def test_an_outage_is_never_nothing_found_and_can_be_resumed(assay, arxiv, path, fault):
    publish(arxiv, 1)
    arxiv.always(path, fault)
    result = assay(*ASK).json(status=3)
    assert categories(result) == {"access_denied"}
    assert "arXiv unavailable" in result["gaps"][0]["detail"]

    arxiv.recover()
    resumed = assay("resume", result["trace_id"], "--json").json()
    assert KELP_RESULT in resumed["answer"]
    assert resumed["gaps"] == []


def test_a_source_that_is_down_from_the_start_is_left_out_of_the_gate(assay, add_notes, arxiv):
    add_notes(kelp=KELP)
    arxiv.always(API, 503)
    result = assay("ask", QUESTION, "--sources", "library,arxiv", "--json").json()
    assert categories(result) == {"access_denied"}
    assert result["findings"][0]["extensions"]["harness"]["verification"]["sources_covered"] == ["library"]


def test_bad_papers_are_gaps_and_the_rest_are_read(assay, arxiv, space):
    good, throttled = publish(arxiv, 2)
    arxiv.always(f"/pdf/{throttled}", 429)
    bodiless = arxiv.add("2101.00009", TITLE, ABSTRACT, make_pdf(["# References\n\n[1] A. Ames. Kelp. 2001."], TITLE))
    result = assay(*ASK).json()
    assert {gap["detail"].partition(":")[0] for gap in result["gaps"]} == {throttled, bodiless.id}
    assert good in [holding.work.source_id for holding in space.store.sources.holdings(FETCHED)]
    assert KELP_RESULT in result["answer"]


def test_an_empty_second_page_keeps_the_first_and_marks_the_search_partial(assay, arxiv, space, monkeypatch):
    first, _ = publish(arxiv, 2)
    arxiv.empty_later_pages = True
    monkeypatch.setattr(space.arxiv.client, "_page_size", 1)
    result = json.loads(assay(*ASK).out)
    assert any("is partial" in gap["detail"] for gap in result["gaps"])
    assert [holding.work.source_id for holding in space.store.sources.holdings(FETCHED)] == [first]


def test_the_ingest_flow_keeps_what_it_can_and_a_rerun_fetches_the_rest(arxiv, space):
    ids = publish(arxiv, 3)
    arxiv.always(f"/pdf/{ids[1]}", 429)
    with pytest.raises(AssayError, match="1 of 3 papers were not added"):
        arxiv_ingest(ids)
    assert space.store.sources.sizes() == {"default": 2}

    arxiv.recover()
    arxiv.requests.clear()
    assert [work.source_id for work in arxiv_ingest(ids)] == ids
    assert [request.path for request in arxiv.requests if request.path != API] == [f"/pdf/{ids[1]}v1"]
