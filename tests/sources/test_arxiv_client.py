from contextlib import nullcontext

import pytest

from assay.errors import SourceUnavailableError, UnreadableFileError
from assay.schemas.sources import Work
from assay.sources.arxiv.client import ArxivClient
from assay.sources.arxiv.ids import ArxivId
from tests.support.arxiv_server import API, ArxivServer
from tests.support.http_server import HTML_PAGE, USUAL

PDF = b"%PDF-1.7 kelp"
KELP = ArxivId("2001.00001")


@pytest.fixture
def server():
    with ArxivServer() as server:
        server.add("2001.00001", "Kelp growth", "Cold water helps.", PDF, authors=["Mia Reed"])
        server.add("2001.00002", "Kelp decline", "Warm water harms.")
        server.add("2001.00003", "Urchins", "They eat kelp in water that is cold.")
        yield server


def client(server, **options):
    return ArxivClient(server.url, **{"turn": nullcontext, "timeout": 5, "retries": 2, "backoff": 0, **options})


def numbers(candidates):
    return [int(candidate.work.source_id[-1]) for candidate in candidates]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("all:kelp AND abs:cold", [1, 3]),
        ('all:"cold water"', [1]),
        ("(ti:kelp OR ti:urchins) ANDNOT au:reed", [2, 3]),
        ("ti:growth ti:decline", [1, 2]),
        ("all:zorblax", []),
    ],
)
def test_search_finds_what_matches(server, query, expected):
    outcome = client(server).search(query, 10)
    assert (numbers(outcome.candidates), outcome.incomplete) == (expected, None)


@pytest.mark.parametrize("query", ["all:kelp AND", "(all:kelp", "all:kelp)", 'all:"kelp', "title:kelp"])
def test_a_rejected_query_is_reported_and_not_retried(server, query):
    with pytest.raises(SourceUnavailableError, match=r"rejected the request \(Invalid query"):
        client(server).search(query, 10)
    assert len(server.requests) == 1


@pytest.mark.parametrize(("limit", "expected", "requests"), [(0, [], 0), (1, [1], 1), (10, [1, 2, 3], 2)])
def test_paging_asks_for_no_more_than_it_needs(server, limit, expected, requests):
    assert numbers(client(server, page_size=2).search("all:kelp", limit).candidates) == expected
    assert len(server.requests) == requests


def test_an_empty_later_page_keeps_the_first(server):
    server.empty_later_pages = True
    outcome = client(server, page_size=2).search("all:kelp", 10)
    assert numbers(outcome.candidates) == [1, 2]
    assert "only 2 of 3 results" in outcome.incomplete


def test_a_failing_later_page_keeps_the_first(server):
    server.script(API, USUAL, 503, 503, 503)
    outcome = client(server, page_size=2).search("all:kelp", 10)
    assert numbers(outcome.candidates) == [1, 2]
    assert "HTTP 503" in outcome.incomplete


def test_throttling_is_waited_out(server):
    server.script(API, 429, 406)
    assert numbers(client(server).search("ti:growth", 10).candidates) == [1]


@pytest.mark.parametrize("fault", [429, HTML_PAGE])
def test_an_outage_is_never_nothing_found(server, fault):
    server.always(API, fault)
    with pytest.raises(SourceUnavailableError, match=r"^arXiv unavailable: "):
        client(server).search("all:kelp", 10)


def test_an_entry_becomes_a_work(server):
    details = {"year": 2000, "doi": "10.0000/a 10.0000/erratum", "journal_ref": "J. Tests 1"}
    server.add("math/0000001v2", "A/B\n  tests & more", " Two\n  lines. ", **details)
    [candidate] = client(server).lookup([ArxivId("math/0000001")])
    assert candidate.summary == "Two lines."
    assert candidate.work == Work(
        source="arxiv",
        source_id="math/0000001",
        arxiv_id="math/0000001",
        version="v2",
        title="A/B tests & more",
        locator="https://arxiv.org/abs/math/0000001v2",
        authors=["Ada Author"],
        year=2000,
        doi="10.0000/a",
        venue="J. Tests 1",
        abstract_only=True,
        retraction="no_notice",
    )


def test_lookup_gives_the_version_asked_for_or_the_latest(server):
    server.add(KELP.base, "Kelp growth", "Gone.", version="v2", comment="This paper has been withdrawn")
    first, latest = client(server).lookup([ArxivId(KELP.base, "v1"), KELP])
    assert (first.work.version, latest.work.version, latest.work.retraction) == ("v1", "v2", "retracted")


def test_lookup_leaves_out_unknown_ids(server):
    ids = [ArxivId(f"2001.0000{number}") for number in (1, 9, 3)]
    assert numbers(client(server, page_size=2).lookup(ids)) == [1, 3]


def test_looking_up_nothing_asks_nothing(server):
    assert (client(server).lookup([]), server.requests) == ([], [])


def test_a_download_needs_no_link_takes_a_turn_and_names_assay(server):
    turns = []
    server.add("math/0000001v2", "A/B tests", "Old.", PDF, pdf_link=False)
    arxiv = client(server, turn=lambda: nullcontext(turns.append("taken")))
    [candidate] = arxiv.lookup([ArxivId("math/0000001")])
    assert arxiv.download(ArxivId.parse(candidate.work.locator)) == PDF
    assert len(turns) == len(server.requests) == 2
    assert server.requests[-1].headers["User-Agent"].startswith("Assay/")


@pytest.mark.parametrize(("fault", "cause"), [(404, "arXiv has no PDF for it"), (HTML_PAGE, "not a PDF")])
def test_a_download_that_is_no_pdf_is_unreadable(server, fault, cause):
    server.script("/pdf/", fault)
    with pytest.raises(UnreadableFileError, match=cause):
        client(server).download(KELP)


def test_a_download_is_capped(server):
    with pytest.raises(UnreadableFileError, match="over the limit"):
        client(server, max_pdf_bytes=8).download(KELP)
