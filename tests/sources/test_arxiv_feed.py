import json
from pathlib import Path

import pytest

from assay.errors import SourceUnavailableError
from assay.sources.arxiv.feed import parse_feed
from assay.sources.arxiv.withdrawal import announces_withdrawal
from tests.support.arxiv_server import API, ArxivServer
from tests.support.http_server import HTML_PAGE, Request
from tests.support.shared import SHARED

WIRE = SHARED / "wire"


@pytest.mark.skipif(not (WIRE / "arxiv").is_dir(), reason="the recorded arXiv replies are not beside this checkout")
def test_replies_recorded_from_arxiv():
    index = json.loads((WIRE / "index.json").read_text())
    recordings = [item for item in index if Path(item["file"]).match("arxiv/*.xml")]
    assert recordings
    for recording in recordings:
        content = (WIRE / recording["file"]).read_bytes()
        if recording["status"] == 400:
            with pytest.raises(SourceUnavailableError, match="incorrect id format for abc"):
                parse_feed(content)
            continue
        works = [candidate.work for candidate in parse_feed(content).candidates]
        assert len(works) == recording["entries"]
        assert all(work.title and work.authors and work.version and work.retraction == "no_notice" for work in works)


@pytest.mark.parametrize(
    "damage",
    [
        lambda feed: b"",
        lambda feed: b"\x00\xff junk",
        lambda feed: HTML_PAGE.body,
        lambda feed: feed[:-40],
        lambda feed: feed.replace(b"2020-06-01", b"last June"),
        lambda feed: feed.replace(b"published>", b"posted>"),
        lambda feed: feed.replace(b"abs/2001.00001", b"abs/what"),
    ],
    ids=["empty", "junk", "html", "cut off", "bad date", "no date", "bad id"],
)
def test_a_damaged_feed_is_never_zero_results(damage):
    server = ArxivServer()
    server.add("2001.00001", "Kelp", "Kelp grows.")
    feed = server.respond(Request(API, 0, {"search_query": "all:kelp"}, {})).body
    with pytest.raises(SourceUnavailableError, match=r"^arXiv unavailable: "):
        parse_feed(damage(feed))


@pytest.mark.parametrize(
    ("text", "withdrawn"),
    [
        ("This paper has been\n withdrawn by the author due to an error", True),
        ("This has been withdrawn by arXiv administrators", True),
        ("12 pages. Withdrawn", True),
        ("Paper withdrawn", True),
        ("The authors have decided to withdraw this manuscript", True),
        ("Supersedes arXiv:1001.0001, which has been withdrawn", False),
        ("The drug was withdrawn by its maker in 2004.", False),
        ("Withdrawn patients were followed for a year.", False),
        ("v2: Theorem 3 is withdrawn", False),
        ("This paper has not been withdrawn", False),
    ],
)
def test_only_this_papers_withdrawal_counts(text, withdrawn):
    assert announces_withdrawal(text) is withdrawn
