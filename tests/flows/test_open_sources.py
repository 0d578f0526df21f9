"""The web and the scholarly indexes, in whole runs."""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from assay.tasks.workspace import workspace
from tests.support.notes import KELP, KELP_RESULT, QUESTION, RIVAL_RESULT, TRUE_CLAIM
from tests.support.pdfs import make_pdf
from tests.support.researcher import PROSE
from tests.support.scholar_servers import CrossrefServer, EuropePmcServer, OpenAlexServer
from tests.support.site_server import SiteServer
from tests.support.web_servers import SearxngServer, WikipediaServer

TITLE = "Kelp growth in cold water"
SERVERS = {
    "wikipedia": WikipediaServer,
    "searxng": SearxngServer,
    "europe_pmc": EuropePmcServer,
    "openalex": OpenAlexServer,
    "crossref": CrossrefServer,
}


@pytest.fixture
def outside(monkeypatch):
    with ExitStack() as stack:
        servers = {name: stack.enter_context(kind()) for name, kind in SERVERS.items()}
        for name, server in servers.items():
            monkeypatch.setenv(f"ASSAY_{name.upper()}_URL", server.url)
        yield SimpleNamespace(**servers, site=stack.enter_context(SiteServer()))


def check(assay, *options, status=0):
    found = assay("check", TRUE_CLAIM, "--depth", "shallow", "--json", *options).json(status)
    return found["extensions"]["harness"]["verification"]


def test_claude_reads_every_source_and_the_audit_passes(outside, assay, arxiv, claude, monkeypatch):
    monkeypatch.setenv("ASSAY_CREDIBLE_DOMAINS", "127.0.0.1")
    pdf = make_pdf([f"# Results\n\n{KELP_RESULT}"], title=TITLE)
    arxiv.add("2101.00001", TITLE, "Does cold water speed kelp?", pdf, authors=["Mia Reed"])
    outside.wikipedia.add("Kelp", f"Kelp lives in cold water.\n\n== Growth ==\n{KELP_RESULT}")
    outside.europe_pmc.add("10.1000/kelp", "A trial of cold water on kelp", KELP_RESULT, authors=["Omar Stone"])
    result = assay("ask", QUESTION, "--engine", "claude", "--sources", "arxiv,web,scholar", "--json").json()
    assert result["answer"] == f"{PROSE} [1]"
    assert result["searched"] == "Searched arXiv, the web and scholarly indexes."
    [found] = result["findings"]
    assert found["extensions"]["assay"]["support"] == "supported by 3 independent works"
    assert found["extensions"]["harness"]["verification"]["sources_covered"] == ["arxiv", "scholar", "web"]
    assert len({event.decision for event in workspace().store.runs.events(result["trace_id"], "fetch")}) == 3
    assert assay("audit", result["trace_id"]).status == 0


def test_the_local_engine_answers_from_the_web_while_one_service_is_down(outside, assay):
    outside.wikipedia.add("Kelp", f"Cold water can increase kelp growth.\n\n== Growth ==\n{KELP_RESULT}")
    outside.searxng.always("/", 503)
    result = assay("ask", QUESTION, "--sources", "web", "--depth", "shallow", "--json").json()
    assert {citation["source"] for citation in result["citations"]} == {"web"}
    assert [(gap["topic"], gap["category"]) for gap in result["gaps"]] == [("SearXNG", "access_denied")]


def test_with_no_network_the_library_answers_and_the_rest_is_named(assay, add_notes, arxiv):
    add_notes(kelp=KELP)
    arxiv.always("/", 503)
    result = assay("ask", QUESTION, "--json").json()
    assert KELP_RESULT in result["answer"]
    assert {(gap["topic"], gap["category"]) for gap in result["gaps"]} == {
        (name, "access_denied") for name in ("arxiv", "web", "scholar")
    }
    assert result["searched"].endswith("Not reached: arXiv, the web, scholarly indexes.")


def test_a_paper_falsifies_unless_it_is_retracted_or_filtered_out(outside, assay):
    outside.europe_pmc.add("10.1000/old", "Kelp growth in cold water", RIVAL_RESULT, published="2001-01-01")
    outside.europe_pmc.add("10.1000/bad", "Cold water and kelp growth", RIVAL_RESULT, retracted=True)
    [against] = check(assay, "--sources", "scholar")["claims"][0]["evidence"]
    assert (against["stance"], against["work"]["doi"]) == ("contradicts", "10.1000/old")
    assert check(assay, "--sources", "scholar", "--since", "2010")["verdict"] == "inconclusive"


def test_a_retracted_paper_in_the_library_counts_for_nothing(outside, assay, add_notes):
    add_notes(rival=f"---\ntitle: Kelp revisited\ndoi: 10.1000/rival\n---\n\n## Results\n\n{RIVAL_RESULT}\n")
    outside.crossref.add("10.1000/rival", "retraction")
    assert check(assay, "--sources", "library,scholar")["verdict"] == "inconclusive"


def test_a_private_address_in_a_result_is_not_fetched_and_an_unknown_site_only_weakens(outside, assay):
    outside.searxng.add(f"{outside.site.url}/kelp", TITLE, RIVAL_RESULT)
    verification = check(assay, "--sources", "web")
    assert (verification["verdict"], outside.site.requests) == ("weakened", [])
    assert verification["claims"][0]["evidence"][0]["work"]["abstract_only"]
    assert outside.site.url in verification["claims"][0]["queries"][0]["unread"][0]


@pytest.mark.parametrize("option", [("--since", "last year"), ("--include-domain", "a b"), ("--max-cost", "0")])
def test_a_bad_limit_is_named(assay, option):
    assert option[0] in assay("ask", QUESTION, *option).refusal()
