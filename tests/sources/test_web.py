import json
import re
from datetime import date, timedelta

import pytest

from assay.errors import SourceUnavailableError, UnreadableFileError
from assay.schemas.base import now
from assay.schemas.sources import Filters
from assay.sources.filters import allows
from assay.sources.web import WebSource
from tests.support.http_server import Request, Response
from tests.support.shared import SHARED

WIRE = SHARED / "wire"
recorded = pytest.mark.skipif(not WIRE.is_dir(), reason="the recorded replies are not beside this checkout")
KELP = """Kelp grows <fast> & tall.

== Ecology ==
Urchins graze kelp.
=== Sources ===
Nitrogen comes from upwelling.
== References ==
=== Books ===
Ames says kelp shrinks.
== Uses ==
People eat it.
"""


def titles(outcome):
    return [candidate.work.title for candidate in outcome.candidates]


def test_wikipedia_alone_needs_no_set_up(build, wikipedia):
    wikipedia.add("Kelp / wrack?", KELP)
    web = build(WebSource)
    [hit] = web.search("How fast does kelp grow where urchins graze?", 5).candidates
    assert web.services == ["Wikipedia"]
    assert (hit.summary, hit.work.locator) == ("Kelp grows <fast> & tall.", f"{wikipedia.url}/wiki/Kelp_/_wrack%3F")
    document = web.read(hit)
    assert document.work == hit.work
    assert [(b.text, b.level) for b in document.blocks if b.kind == "heading"][:2] == [("Ecology", 1), ("Sources", 2)]
    assert [b.text for b in document.blocks if b.kind == "reference"] == ["Ames says kelp shrinks."]
    wikipedia.articles.clear()
    with pytest.raises(UnreadableFileError, match="no such article"):
        web.read(hit)


def test_results_are_interleaved_and_a_page_counts_once(build, wikipedia, tavily, searxng):
    for number in "12":
        wikipedia.add(f"W{number}", "Kelp grows.")
        tavily.add(f"https://www.t.example/{number}/", f"T{number}", "Kelp grows.")
    searxng.add("http://t.example/1?utm_source=x#top", "T1 again", "Kelp grows.")
    searxng.add("https://s.example/", "S2", "Kelp grows.")
    assert titles(build(WebSource).search("kelp", 9)) == ["W1", "T1", "W2", "T2", "S2"]


def test_operators_never_reach_a_service(build, wikipedia, tavily, searxng):
    build(WebSource).search('!!g :fr <3 -kelp --x insource:/a*/ OR "C++" site:x.org ' + "forests " * 80, 30)
    sent = [r.query["srsearch"] for r in wikipedia.requests] + [r.query["q"] for r in searxng.requests]
    sent.append(tavily.requests[0].json()["query"])
    assert tavily.credits_spent == 1
    assert "C++" in sent[-1]
    assert all(not set(text) & set('!:<"*') and " -" not in text and "OR" not in text for text in sent)


def test_a_query_with_no_words_asks_nobody(build, wikipedia, tavily, searxng):
    assert build(WebSource).search("?! …", 5).candidates == []
    assert not wikipedia.requests + tavily.requests + searxng.requests


def test_hits_are_cleaned_and_only_web_addresses_are_kept(build, searxng):
    for url in ("javascript:alert(1)", "file:///notes", "https://u:p@x.example/", "http://[bad", "https://x.example:z"):
        searxng.add(url, "Kelp", "Kelp")
    searxng.add("https://x.example/a b", "<b>Kelp</b>\x00\ud800", "10<sup>9</sup> if a<b and c>d &amp; e")
    [hit] = build(WebSource, wikipedia_url="off").search("kelp", 9).candidates
    assert (hit.work.locator, hit.work.title) == ("https://x.example/a%20b", "Kelp")
    assert hit.summary == "10^9 if a<b and c>d & e"


def test_an_address_says_which_paper_a_hit_is(build, searxng):
    for url in ("arxiv.org/pdf/1706.03762v2", "arxiv.org/abs/1706.03762", "doi.org/10.1000/AB", "x.example/10.1000/c"):
        searxng.add(f"https://{url}", "Kelp", "Kelp")
    paper, article, page = (c.work for c in build(WebSource, wikipedia_url="off").search("kelp", 9).candidates)
    assert (paper.source_id, paper.arxiv_id, paper.year) == ("1706.03762", "1706.03762", 2017)
    assert (article.doi, page.doi) == ("10.1000/ab", None)


def test_tavilys_text_is_read_without_a_fetch_even_from_the_cache(build, tavily, publisher):
    tavily.add(f"{publisher.url}/a", "Kelp", "## **Kelp** [grows](/b)", text="## Growth\n\nKelp *grows*.")
    build(WebSource, wikipedia_url="off").search("kelp", 5)
    web = build(WebSource, wikipedia_url="off")
    [hit] = web.search("kelp", 5).candidates
    assert hit.summary == "Kelp grows"
    assert [block.text for block in web.read(hit).blocks] == ["Growth", "Kelp grows."]
    assert (tavily.credits_spent, publisher.requests) == (1, [])


def test_a_fetched_page_completes_its_work_and_is_cited_where_it_is(build, searxng, publisher):
    head = '<title>Kelp in full</title><meta name="author" content="Ada Ames"><meta name="date" content="2011-02-03">'
    page = publisher.put("/new", f"<html><head>{head}</head><body><p>Kelp grows.</p></body></html>".encode())
    publisher.redirect("/old", page)
    searxng.add(f"{publisher.url}/old", "Kelp in ...", "Kelp")
    searxng.add(f"{publisher.url}/gone", "Kelp", "Kelp")
    web, recent = build(WebSource, wikipedia_url="off"), Filters(since=date(2020, 1, 1))
    hit, gone = web.search("kelp", 5, recent).candidates
    work = web.read(hit).work
    assert (work.source_id, work.locator) == (hit.work.source_id, page)
    assert (work.title, work.authors, work.year) == ("Kelp in full", ["Ada Ames"], 2011)
    assert not allows(recent, hit.model_copy(update={"work": work}))
    with pytest.raises(SourceUnavailableError, match="404"):
        web.read(gone)


def test_filters_are_passed_on_and_enforced(build, wikipedia, tavily, searxng):
    since = now().date() - timedelta(days=100)
    for engine in (tavily, searxng):
        engine.add("https://a.example/undated", "Undated", "Kelp")
        engine.add("https://blog.a.example/", "Excluded", "Kelp")
        engine.add("https://nota.example/", "Elsewhere", "Kelp")
    searxng.add("https://a.example/old", "Old", "Kelp", published=str(since - timedelta(days=1)))
    searxng.add("https://a.example/new", "New", "Kelp", published=str(since))
    filters = Filters(since=since, include_domains=("a.example",), exclude_domains=("blog.a.example",))
    assert titles(build(WebSource).search("kelp", 5, filters)) == ["Undated", "New"]
    assert wikipedia.requests == []
    assert tavily.requests[0].json().items() >= {"time_range": "year", "exclude_domains": ["blog.a.example"]}.items()
    assert searxng.requests[0].query["q"] == "kelp site:a.example"


def test_searxng_with_nothing_from_failing_engines_is_down(build, searxng):
    searxng.unresponsive_engines = [["brave", "CAPTCHA"]]
    web = build(WebSource, wikipedia_url="off")
    with pytest.raises(SourceUnavailableError, match="brave: CAPTCHA"):
        web.search("kelp", 5)
    searxng.json_enabled = False
    assert "search.formats" in web.probe_services()["SearXNG"]


@recorded
@pytest.mark.parametrize("file", ["tavily/basic", "tavily/include_domains", "tavily/arxiv_only", "searxng/search"])
def test_recorded_replies_are_read_and_the_servers_resemble_them(build, request, file):
    recording, server = json.loads((WIRE / f"{file}.json").read_text()), request.getfixturevalue(file.split("/")[0])
    server.script("/", Response.json(recording))
    outcome = build(WebSource, wikipedia_url="off").search("kelp", 20)
    assert outcome.incomplete is None
    assert {hit.work.locator for hit in outcome.candidates} <= {result["url"] for result in recording["results"]}
    works = {re.sub(r".*/(\d{4}\.\d{5}).*", r"\1", result["url"]) for result in recording["results"]}
    assert len(outcome.candidates) == len(works)
    assert all(hit.summary and bool(hit.work.arxiv_id) == ("arxiv" in hit.work.locator) for hit in outcome.candidates)

    server.add("https://x.example/", "Kelp", "Kelp")
    asked: Request = server.requests[0]
    imitation = json.loads(server.respond(asked).body)
    assert imitation.keys() == recording.keys()
    assert imitation["results"][0].keys() <= recording["results"][0].keys()
