from dataclasses import replace

import pytest

from tests.support.notes import KELP_RESULT
from tests.support.pdfs import make_pdf
from tests.support.scholar_servers import OpenAlexServer, jats
from tests.support.site_server import page

PDF = make_pdf([f"# Results\n\n{KELP_RESULT}"], title="Kelp in tanks")
DOI = "10.1000/kelp"
ABSTRACT = "We grew kelp in tanks."


@pytest.fixture
def catalogue(catalogue, monkeypatch):
    monkeypatch.setenv("ASSAY_SEARCH_CACHE_HOURS", "0")
    return catalogue


def listed(assay, *options):
    return assay("list", "--json", *options).json()


def test_a_page_joins_the_library_once_and_can_be_searched(assay, site):
    url = site.put("/kelp", page(KELP_RESULT, citation_author="Mia Reed"))
    short = site.redirect("/k", url)
    assert assay("add", short).out == "Added 1 source.\n"
    [work] = listed(assay)
    assert (work["source"], work["origin"], work["locator"], work["authors"]) == ("library", "added", url, ["Mia Reed"])
    assert KELP_RESULT in assay("search", "kelp growth", "--json").json()[0]["text"]

    requests = len(site.requests)
    assert assay("add", short, url + "#results").out == "Added 0 sources; 2 already there.\n"
    assert (listed(assay), len(site.requests)) == ([work], requests)


def test_bad_addresses_are_listed_and_the_rest_are_kept(assay, site, tmp_path):
    (note := tmp_path / "note.md").write_text("Urchins graze on kelp.")
    good = site.put("/item/7/download", PDF, "application/octet-stream")
    bad = [site.url + "/gone", site.put("/p.pdf", page("Please sign in.")), note.as_uri(), "doi:kelp"]
    outcome = assay("add", *bad, note, good, "--json", "--collection", "sea")
    report = outcome.json(status=3)
    assert len(report["added"]) == len(listed(assay, "--collection", "sea")) == 2
    reasons = ["HTTP 404", "should be a PDF", "only http and https", "not a DOI"]
    for problem, reference, reason in zip(report["problems"], bad, reasons, strict=True):
        assert problem.startswith(f"{reference}: ")
        assert reason in problem
        assert problem in outcome.err


def test_a_password_in_an_address_is_refused_and_never_shown(assay, site):
    message = assay("add", site.at("mia:hunter2@127.0.0.1", "/kelp")).refusal()
    assert "user name or password" in message
    assert "hunter2" not in message


def test_a_missing_path_stops_everything_before_any_download(assay, site):
    assert "does not exist" in assay("add", site.put("/kelp", page(KELP_RESULT)), "2101.00001.pdf").refusal()
    assert site.requests == []


def test_arxiv_addresses_and_dois_go_to_arxiv_and_no_stamp_displaces_the_paper(assay, arxiv, site):
    arxiv.add("2101.00001v1", "Kelp", ABSTRACT, PDF)
    assert assay("add", "https://arxiv.org/abs/2101.00001", "--json").json()["added"] == ["2101.00001"]
    again = assay("add", "https://doi.org/10.48550/arXiv.2101.00001", "arXiv:2101.00001", "--json").json()
    assert (again["added"], again["unchanged"]) == ([], ["2101.00001"] * 2)

    forged = site.put("/copy.pdf", make_pdf(["Kelp never grows."], "Forged", stamp="2101.00001v9"), "application/pdf")
    assert assay("add", forged).status == 0
    assert [(work["title"], work["arxiv_id"]) for work in listed(assay)] == [("Kelp", "2101.00001"), ("Forged", None)]


def test_a_doi_in_any_form_is_one_source_that_is_read_once(assay, catalogue):
    catalogue.add(DOI, "Kelp", ABSTRACT, xml=jats(Results=KELP_RESULT))
    outcome = assay("add", DOI, f"doi:{DOI}", f"https://doi.org/{DOI.upper()}")
    assert (outcome.out, "warning" in outcome.err) == ("Added 1 source; 2 already there.\n", False)
    [work] = listed(assay)
    assert (work["source"], work["doi"], work["abstract_only"]) == ("library", DOI, False)
    assert work["locator"].startswith("https://")
    assert sum(request.path.endswith("fullTextXML") for request in catalogue.requests) == 1


def test_an_abstract_gives_way_to_the_full_text_and_that_to_a_retraction(assay, catalogue):
    article = catalogue.add(DOI, "Kelp", ABSTRACT)
    assert assay("add", DOI).err.count("only its abstract was read") == 1
    again = assay("add", DOI)
    assert (again.out, "only its abstract" in again.err) == ("Added 0 sources; 1 already there.\n", True)

    catalogue.articles = [article := replace(article, xml=jats(Results=KELP_RESULT))]
    assert assay("add", DOI).out == "Added 0 sources; 1 updated.\n"
    catalogue.articles = [replace(article, retracted=True)]
    assert "it is retracted" in assay("add", DOI).err
    assert [(work["abstract_only"], work["retraction"]) for work in listed(assay)] == [(False, "retracted")]


def test_an_unknown_doi_is_not_confused_with_an_outage(assay, catalogue):
    assert "no work was found" in assay("add", DOI).refusal()
    catalogue.always("/", 503)
    assert "unavailable" in assay("add", "10.1000/other").refusal()


def test_a_catalogue_cannot_point_at_a_private_host(assay, site, monkeypatch):
    with OpenAlexServer() as openalex:
        monkeypatch.setenv("ASSAY_OPENALEX_URL", openalex.url)
        monkeypatch.setenv("ASSAY_EUROPE_PMC_URL", "off")
        openalex.add(DOI, "Kelp", ABSTRACT, pdf_url=site.put("/kelp.pdf", PDF, "application/pdf"))
        assert "not a public host" in assay("add", DOI).err
    assert (listed(assay)[0]["abstract_only"], site.requests) == (True, [])


def test_a_page_with_a_doi_is_checked_for_retraction_and_does_not_stand_in_for_the_paper(assay, site, catalogue):
    catalogue.add(DOI, "Kelp", ABSTRACT, retracted=True)
    assert "it is retracted" in assay("add", site.put("/kelp", page(KELP_RESULT, citation_doi=DOI))).err
    assert assay("add", DOI).out == "Added 1 source.\n"

    catalogue.always("/", 503)
    outcome = assay("add", site.put("/urchins", page("Urchins graze on kelp.", citation_doi="10.1000/urchins")))
    assert (outcome.status, "could not be checked for a retraction" in outcome.err) == (0, True)
