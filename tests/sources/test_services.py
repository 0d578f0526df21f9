"""What every source does about outages, keys, pace and its cache."""

import logging
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from assay.errors import SourceUnavailableError
from assay.schemas.sources import Filters
from assay.settings import Settings
from assay.sources import api
from assay.sources.arxiv.source import ArxivSource
from assay.sources.scholar import ScholarSource
from assay.sources.web import WebSource
from tests.support.arxiv_server import ArxivServer
from tests.support.http_server import HTML_PAGE, Response, Slow

KINDS = {"wikipedia": WebSource, "tavily": WebSource, "searxng": WebSource}
KINDS |= {"europe_pmc": ScholarSource, "openalex": ScholarSource}
ERROR_BODY = Response.json({"error": {"code": "busy"}, "errMsg": "busy"})


@pytest.mark.parametrize("service", KINDS)
def test_a_bad_reply_is_never_nothing_found(build, request, service):
    server = request.getfixturevalue(service)
    source = build(KINDS[service], **{f"{other}_url": "off" for other in KINDS if other != service})
    for fault in (HTML_PAGE, ERROR_BODY, Response.json([]), 429):
        server.always("/", fault)
        with pytest.raises(SourceUnavailableError, match=f"^{source.services[0]} unavailable"):
            source.search("kelp", 5)
        assert list(source.probe_services()) == source.services
    server.recover()
    source.probe()
    assert source.search("kelp", 5).model_dump() == {"candidates": [], "incomplete": None, "failed": {}}


def test_a_service_that_is_down_does_not_stop_its_sibling_and_can_be_left_out(build, tavily):
    tavily.add("https://x.example/", "Kelp", "Kelp")
    web = build(WebSource)
    web.probe()
    assert (list(web.probe_services()), tavily.credits_spent) == (["Wikipedia"], 0)
    partial, whole = web.search("kelp", 5), web.without(["Wikipedia"]).search("kelp", 5)
    assert partial.failed == {"Wikipedia": partial.incomplete}
    assert (whole.candidates, whole.incomplete, tavily.credits_spent) == (partial.candidates, None, 1)
    assert web.services == ["Wikipedia", "Tavily"]
    with pytest.raises(SourceUnavailableError, match="down or set to off"):
        web.without(web.services).search("kelp", 5)


def test_silent_services_cost_one_deadline_however_many_ask(build, wikipedia, searxng):
    for server in (wikipedia, searxng):
        server.always("/", Slow(30))
    web, started = build(WebSource, http_timeout=1), time.monotonic()
    with ThreadPoolExecutor(6) as pool:
        errors = [future.exception() for future in [pool.submit(web.search, "kelp", 5) for _ in range(6)]]
    assert time.monotonic() - started < 3
    assert all(str(error).count("no answer within 0.7 s") == 2 for error in errors)


def test_a_long_retry_after_is_not_waited_for(build, wikipedia):
    wikipedia.always("/", Response(429, headers={"Retry-After": "40"}))
    with pytest.raises(SourceUnavailableError, match=r"429.*ASSAY_CONTACT_EMAIL"):
        build(WebSource).search("kelp", 5)
    assert len(wikipedia.requests) == 1


@pytest.mark.parametrize(("contact", "interval"), [(None, 6), ("åda@example.org", 0.3)])
def test_wikipedias_pace_depends_on_a_contact(build, wikipedia, monkeypatch, caplog, contact, interval):
    caplog.set_level("INFO", "assay")
    pauses = []
    monkeypatch.setattr(api, "_THIS_MACHINE", api.re.compile("nowhere"))
    monkeypatch.setattr(time, "sleep", pauses.append)
    web = build(WebSource, contact_email=contact)
    web.probe()
    web.probe()
    assert interval - 1 < max(pauses) <= interval
    assert ("da@example.org" in wikipedia.requests[0].headers["User-Agent"]) == bool(contact)
    assert caplog.text.count("Set ASSAY_CONTACT_EMAIL") == (0 if contact else 1)


@pytest.mark.parametrize("key", ["wrong-s3cret", "s3cret\nx", "s3crét"])
def test_keys_stay_out_of_errors_and_logs(build, tavily, openalex, caplog, key):
    caplog.set_level(logging.DEBUG)
    for kind in (WebSource, ScholarSource):
        source = build(kind, tavily_api_key=key, openalex_api_key=key)
        with pytest.raises(SourceUnavailableError, match=r"_API_KEY|copy it again") as failure:
            source.search("kelp", 5)
        assert "s3cr" not in "".join(traceback.format_exception(failure.value)) + caplog.text


def test_a_key_does_not_follow_a_redirect_to_another_server(build, tavily, openalex, publisher):
    tavily.always("/", Response(307, headers={"Location": f"{publisher.url}/search"}))
    openalex.always("/", Response(302, headers={"Location": f"{publisher.url}/works?api_key={openalex.KEY}"}))
    for kind in (WebSource, ScholarSource):
        with pytest.raises(SourceUnavailableError, match="not given the key"):
            build(kind, openalex_api_key=openalex.KEY).search("kelp", 5)
    assert openalex.requests[0].query["api_key"] == openalex.KEY
    assert publisher.requests == []


def test_arxiv_takes_filters(space):
    with ArxivServer() as server:
        server.add("1901.00001", "Old", "Kelp grows.", year=2019)
        server.add("2101.00001", "New", "Kelp grows.", year=2021)
        source = ArxivSource(Settings(arxiv_url=server.url), space.store.database)
        assert source.search("kelp", 1, Filters(include_domains=("nih.gov",))).candidates == server.requests == []
        [hit] = source.search("kelp", 1, Filters(since=date(2020, 1, 1), include_domains=("arxiv.org",))).candidates
        assert (hit.work.title, source.services, source.probe_services()) == ("New", ["arXiv"], {})
