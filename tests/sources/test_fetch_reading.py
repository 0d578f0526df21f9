import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from assay.errors import UnreadableFileError
from assay.gate.credibility import credibility
from assay.library.extraction import extract
from assay.sources.fetching.documents import as_web_source
from tests.support.pdfs import make_pdf
from tests.support.shared import SHARED
from tests.support.site_server import SiteServer, loopback_fetcher, page

SHARED_PAGES = SHARED / "html"
FINDING = "Kelp grew faster in cold water than in warm water."


@pytest.fixture
def site():
    with SiteServer() as server:
        yield server


@pytest.fixture(scope="module")
def fetcher():
    fetcher = loopback_fetcher("127.0.0.1", "journal.test", credible_domains=("journal.test",))
    yield fetcher
    fetcher.close()


def evidence(document):
    return " ".join(" ".join(block.text for block in document.blocks if block.kind != "reference").split())


@pytest.mark.parametrize("content_type", ["application/octet-stream", "text/html; charset=iso-8859-1"])
def test_a_pdf_is_known_by_its_bytes(site, fetcher, content_type):
    url = site.put("/item/7/download", make_pdf(["", FINDING]), content_type)
    document = fetcher.read(site.redirect("/item/7", url))
    assert (document.work.source, document.work.locator) == ("web", url)
    assert [block.page for block in document.blocks if FINDING in block.text] == [2]


def test_an_error_page_is_not_a_paper(site, fetcher):
    error = page("Please sign in to read this article.")
    for url in (
        site.put("/p.pdf", error),
        site.put("/download", error, "application/pdf"),
        site.redirect("/q.pdf", site.put("/login", error)),
    ):
        with pytest.raises(UnreadableFileError, match="should be a PDF"):
            fetcher.read(url)


@pytest.mark.parametrize(
    ("body", "content_type", "reason"),
    [
        (b"", "text/html", "empty"),
        (b"<html><body><script>render()</script></body></html>", "text/html", "no visible text"),
        (b"\x89PNG\r\n" + bytes(range(256)), "image/png", "not a page"),
        (b'{"id": "1810.04805", "text": "Kelp sings."}', "text/plain", "JSON"),
        (make_pdf([FINDING])[:300], "application/pdf", "truncated"),
    ],
    ids=["empty", "script", "image", "corpus", "truncated"],
)
def test_what_holds_no_text_is_refused(site, fetcher, body, content_type, reason):
    with pytest.raises(UnreadableFileError, match=reason):
        fetcher.read(site.put("/thing", body, content_type))


def test_text_and_markdown_are_read(site, fetcher):
    assert evidence(fetcher.read(site.put("/notes.jsonl", FINDING.encode(), "text/plain"))) == FINDING
    assert (
        fetcher.read(site.put("/notes.md", f"# Cold kelp\n\n{FINDING}".encode(), "text/plain")).work.title
        == "Cold kelp"
    )


@pytest.mark.parametrize(
    ("text", "encoding", "label"),
    [
        ("Řasa roste ve studené vodě.", "iso-8859-2", "ISO-8859-2"),
        ("昆布は冷たい水で育つ。", "iso-2022-jp", '"iso-2022-jp"'),
        ("Café “kelp” grows.", "cp1252", "iso-8859-1"),
        ("Café “kelp” grows.", "utf-8", "iso-8859-1"),
        ("Café “kelp” grows.", "cp1252", "utf-8"),
        ("Café “kelp” grows.", "cp1252", "nonsense"),
    ],
)
def test_the_charset_in_the_header_is_honoured_unless_it_is_wrong(site, fetcher, text, encoding, label):
    body = f'<html><head><meta charset="windows-1252"></head><body><p>{text}</p></body></html>'.encode(encoding)
    assert evidence(fetcher.read(site.put("/page", body, f"text/html; charset={label}"))) == text


def test_details_come_from_the_page_and_never_from_its_bibliography(site, fetcher):
    text = f"{FINDING}</p><p>References: Ames, doi:10.0000/a. Bell, doi:10.0000/b."
    site.put("/page", page(text, citation_author="Mia Reed", citation_date="2021-03-01"))
    document = fetcher.read(site.at("journal.test", "/page"))
    work = document.work
    assert (work.title, work.authors, work.year, work.doi) == ("Kelp notes", ["Mia Reed"], 2021, None)
    assert evidence(document) == FINDING


def test_a_doi_is_believed_only_of_a_credible_site_or_the_users_choice(site, fetcher):
    url = site.put("/page", page(FINDING, citation_doi="10.1000/kelp"))
    assert fetcher.read(url).work.doi is None
    assert fetcher.read(url, from_user=True).work.doi == "10.1000/kelp"
    assert fetcher.read(site.at("journal.test", "/page")).work.doi == "10.1000/kelp"


def test_an_arxiv_stamp_does_not_make_a_download_that_paper(site, fetcher):
    url = site.put("/copy.pdf", make_pdf([FINDING], "Cold kelp", stamp="2101.00001v2"), "application/pdf")
    work = fetcher.read(url).work
    assert (work.arxiv_id, work.version, work.locator, credibility(work)) == (None, None, url, "not_credible")
    assert work.source_id == fetcher.read(site.put("/bare.pdf", make_pdf([FINDING], "Cold kelp"))).work.source_id


def test_arxiv_itself_vouches_for_a_stamp():
    [document] = extract(make_pdf([FINDING], "Cold kelp", stamp="2101.00001v2"), "paper.pdf").documents
    work = as_web_source(document, "https://arxiv.org/pdf/2101.00001", (), from_user=False).work
    assert (work.source_id, work.arxiv_id, work.version) == ("2101.00001", "2101.00001", "v2")


def test_pages_read_at_once_keep_their_own_main_text(site, fetcher):
    def article(number):
        body = "".join(f"<p>In bay {number}, plot {plot}, we measured each week. {FINDING}</p>" for plot in range(20))
        furniture = "<nav><a href='/'>Subscribe now</a></nav><p style='display:none'>Mark this survived</p>"
        return f"<html><body>{furniture}<article>{body}</article><footer>Cookie policy</footer></body></html>".encode()

    with ThreadPoolExecutor(4) as threads:
        documents = list(threads.map(fetcher.read, [site.put(f"/{number}", article(number)) for number in range(4)]))
    for number, text in enumerate(map(evidence, documents)):
        assert text.count(f"In bay {number},") == 20
        assert not any(words in text for words in ("Subscribe", "survived", "Cookie"))


@pytest.mark.skipif(not SHARED_PAGES.is_dir(), reason="needs the shared pages")
def test_nine_in_ten_expectations_of_real_pages_are_met(site, fetcher):
    met = []
    for entry in json.loads((SHARED_PAGES / "index.json").read_text("utf-8")):
        url = site.put(f"/{entry['file']}", (SHARED_PAGES / entry["file"]).read_bytes(), "text/html")
        text = evidence(fetcher.read(url))
        met += [words in text for words in entry["must_contain"]]
        met += [words not in text for words in entry["must_not_contain"]]
    assert sum(met) / len(met) >= 0.9
