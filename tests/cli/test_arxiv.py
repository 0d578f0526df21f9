import pytest

from tests.support.arxiv_server import API
from tests.support.http_server import HTML_PAGE
from tests.support.notes import KELP_RESULT
from tests.support.pdfs import make_pdf

PDF = make_pdf([f"# Results\n\n{KELP_RESULT}"], title="Kelp")
ABSTRACT = "We grew kelp in tanks."


def papers(assay):
    return {paper["source_id"]: paper for paper in assay("arxiv", "list", "--json").json()}


def downloads(arxiv):
    return [request.path for request in arxiv.requests if request.path != API]


def test_an_old_id_and_a_title_with_slashes_work_like_any_other(assay, arxiv):
    arxiv.add("math/0000001v2", "A/B tests", ABSTRACT, PDF)
    assert assay("arxiv", "add", "math/0000001v2").out == "In the library: math/0000001v2  A/B tests\n"
    assert papers(assay)["math/0000001"]["title"] == "A/B tests"
    info = assay("arxiv", "info", "arXiv:math/0000001", "--json").json()
    assert "Results" in [section["title"] for section in info["sections"]]
    assert assay("arxiv", "remove", "https://arxiv.org/abs/math/0000001v2").status == 0
    assert papers(assay) == {}


def test_a_later_version_replaces_an_earlier_one(assay, arxiv):
    for version in ("v1", "v2"):
        arxiv.add(f"2101.00001{version}", "Kelp", ABSTRACT, PDF)
    assay("arxiv", "add", "2101.00001v1")
    assert papers(assay)["2101.00001"]["version"] == "v1"
    assay("arxiv", "add", "2101.00001")
    assert [paper["version"] for paper in papers(assay).values()] == ["v2"]


def test_one_throttled_download_keeps_the_rest_and_a_rerun_fetches_only_it(assay, arxiv):
    ids = [arxiv.add(f"2101.0000{number}", "Kelp", ABSTRACT, PDF).id for number in range(1, 6)]
    arxiv.always("/pdf/2101.00003", 429)
    assert assay("arxiv", "add", *ids).status == 3
    assert papers(assay).keys() == set(ids) - {"2101.00003"}

    arxiv.recover()
    arxiv.requests.clear()
    assert assay("arxiv", "add", *ids).status == 0
    assert downloads(arxiv) == ["/pdf/2101.00003v1"]
    assert papers(assay).keys() == set(ids)


def test_throttling_is_waited_out_and_a_missing_link_is_derived(assay, arxiv):
    arxiv.add("2101.00001", "Kelp", ABSTRACT, PDF, pdf_link=False)
    arxiv.script(API, 429, 429)
    assert assay("arxiv", "add", "2101.00001").status == 0
    assert not papers(assay)["2101.00001"]["abstract_only"]


@pytest.mark.parametrize("fault", [429, HTML_PAGE], ids=["throttled", "html"])
def test_an_outage_is_not_an_unknown_paper(assay, arxiv, fault):
    arxiv.always(API, fault)
    outcome = assay("arxiv", "add", "2101.00001")
    assert outcome.status == 1
    assert "arXiv unavailable" in outcome.err


@pytest.mark.parametrize("fault", [404, HTML_PAGE], ids=["missing", "html"])
def test_without_a_pdf_the_abstract_is_kept_and_marked_until_there_is_one(assay, arxiv, fault):
    arxiv.add("2101.00001", "Kelp", ABSTRACT, PDF)
    arxiv.script("/pdf/", fault)
    assert "only its abstract" in assay("arxiv", "add", "2101.00001").err
    assert papers(assay)["2101.00001"]["abstract_only"]
    assert [hit["text"] for hit in assay("search", "try again later", "--json").json()] == [ABSTRACT]

    assay("arxiv", "add", "2101.00001")
    assert not papers(assay)["2101.00001"]["abstract_only"]


def test_a_withdrawal_marks_earlier_versions_too(assay, arxiv):
    arxiv.add("2101.00001v1", "Kelp", ABSTRACT, PDF)
    arxiv.add("2101.00001v2", "Kelp", ABSTRACT, comment="This paper has been withdrawn by the author")
    assert "withdrawn" in assay("arxiv", "add", "2101.00001v1").err
    assert papers(assay)["2101.00001"]["retraction"] == "retracted"
