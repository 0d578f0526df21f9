from datetime import date

import pytest

from assay.errors import InputError, SourceUnavailableError, UnreadableFileError
from assay.schemas.sources import Filters
from assay.sources.scholar import ScholarSource
from assay.sources.scholar.dois import parse_doi
from assay.sources.scholar.jats import read_jats
from tests.support.pdfs import make_pdf
from tests.support.scholar_servers import jats

ABSTRACT = "Coffee raised blood pressure, and tea raised nothing."


@pytest.fixture
def scholar(build, europe_pmc, openalex):
    return build(ScholarSource)


def test_one_paper_in_both_catalogues_counts_once_and_retraction_wins(scholar, europe_pmc, openalex):
    abstract = "<h4>Results</h4>Coffee raised blood pressure (p<0.05)."
    europe_pmc.add("10.1000/AB", "&lt;i&gt;Coffee&lt;/i&gt;", abstract, authors=["Ada Ames", "Bo van Bell"])
    openalex.add("10.1000/ab", "Coffee raised blood pressure", "", retracted=True)
    openalex.add("10.1000/unreadable", "Coffee raised blood pressure too", "")
    [hit] = scholar.search('Is it true (or NOT) that "coffee" raised blood pressure?', 5).candidates
    assert (hit.work.title, hit.work.byline, hit.work.doi) == ("Coffee", "Ames and Bell (2020)", "10.1000/ab")
    assert (hit.summary, hit.work.retraction) == ("Results: Coffee raised blood pressure (p<0.05).", "retracted")


def test_an_arxiv_paper_keeps_its_id_and_its_abstract_its_order(scholar, openalex):
    openalex.add("10.48550/arXiv.2101.00001", "Coffee", ABSTRACT)
    [hit] = scholar.search("coffee", 5).candidates
    assert (hit.work.source_id, hit.summary) == ("2101.00001", ABSTRACT)


def test_filters_go_by_date_and_by_publisher(scholar, europe_pmc, openalex):
    for catalogue in (europe_pmc, openalex):
        catalogue.add("10.1038/old", "Old", ABSTRACT, published="2020-05-31")
        catalogue.add("10.3390/new", "MDPI", ABSTRACT)
        catalogue.add("10.1038/new", "Nature", ABSTRACT)

    def titles(limit, **filters):
        return [hit.work.title for hit in scholar.search("coffee", limit, Filters(**filters)).candidates]

    assert titles(1, since=date(2020, 6, 1)) == ["MDPI"]
    assert titles(2, include_domains=("nature.com",)) == titles(2, exclude_domains=("mdpi.com",)) == ["Old", "Nature"]


def test_full_text_comes_from_europe_pmc_or_else_the_abstract_says_why(scholar, europe_pmc):
    europe_pmc.add("10.1000/a", "Coffee", ABSTRACT, xml=jats(Results="It rose by 3 mmHg."))
    [hit] = scholar.search("coffee", 5).candidates
    document = scholar.read(hit)
    assert [block.text for block in document.blocks] == ["Results", "It rose by 3 mmHg."]
    assert (document.work.abstract_only, document.work.doi) == (False, "10.1000/a")
    europe_pmc.always("/PMC", 503)
    document = scholar.read(hit)
    assert (document.work.abstract_only, document.blocks[-1].text) == (True, ABSTRACT)
    assert "HTTP 503" in document.warnings[0]


def test_an_open_pdf_is_read_and_a_paywall_is_not(scholar, openalex, publisher):
    pdf = publisher.put("/paper", make_pdf(["It rose by 3 mmHg in all the adults."]), "application/pdf")
    paywall = publisher.put("/login", b"<html><body><p>Please sign in to read this.</p></body></html>")
    openalex.add("10.1000/a", "Open coffee", ABSTRACT, pdf_url=pdf)
    openalex.add("10.1000/b", "Closed coffee", ABSTRACT, pdf_url=paywall)
    openalex.add("10.1000/c", "Bare coffee", "", pdf_url=paywall)
    free, closed, bare = scholar.search("coffee", 5).candidates
    document = scholar.read(free)
    assert (document.work.title, document.work.abstract_only, document.blocks[0].page) == ("Open coffee", False, 1)
    assert "not a PDF" in scholar.read(closed).warnings[0]
    with pytest.raises(UnreadableFileError):
        scholar.read(bare)


def test_a_look_up_tells_absent_from_unreachable(scholar, europe_pmc, openalex):
    doi = "10.1002/(sici)1-2<3::a>3.0.co;2-#"
    europe_pmc.add(doi, "Coffee", ABSTRACT)
    openalex.add(doi, "Coffee", ABSTRACT, retracted=True)
    assert scholar.lookup(f"doi:{doi.upper()}").work.retraction == "retracted"
    assert scholar.lookup("10.1000/none") is None
    openalex.always("/", 500)
    assert scholar.lookup(doi).work.title == "Coffee"
    with pytest.raises(SourceUnavailableError, match="OpenAlex"):
        scholar.lookup("10.1000/none")
    with pytest.raises(InputError, match="not a DOI"):
        scholar.lookup("coffee")


@pytest.mark.parametrize("text", ["10.1000/A(1)", " DOI: 10.1000/a(1).", "https://dx.doi.org/10.1000%2Fa%281%29?x=1"])
def test_a_doi_as_people_paste_it(text):
    assert parse_doi(text) == "10.1000/a(1)"


@pytest.mark.parametrize(
    "text", ["", "papers/10.1000/a", "10.1000/a b", '10.1000/a"', "10.1000/../a", "10.1000/\ud800"]
)
def test_what_is_not_a_doi(text):
    assert parse_doi(text) is None


def test_jats_keeps_structure_and_figures_apart_from_citations():
    xml = b"""<article><front><article-meta><abstract><p>In short.</p></abstract></article-meta></front><body>
    <sec><title>2. Results</title><sec><title>Dose</title>
      <p>It rose 12<sup><xref ref-type="bibr">3</xref></sup> in 10<sup>9</sup> <italic>cells</italic>
      [<xref ref-type="bibr">4</xref>].<table-wrap><label>Table 1</label><caption><p>Doses</p></caption>
      <table><tr><th>Arm</th><th>mg</th></tr><tr><td>A</td><td>5</td></tr></table></table-wrap></p>
      <fig><label>Figure 1</label><caption><title>Rise</title></caption></fig></sec></sec></body>
    <back><ref-list><ref><mixed-citation>Ames. It fell.</mixed-citation></ref></ref-list></back>
    <sub-article><body><p>A reviewer doubts it.</p></body></sub-article></article>"""
    assert [(block.kind, block.level, block.text) for block in read_jats(xml)] == [
        ("heading", 2, "Abstract"),
        ("text", 0, "In short."),
        ("heading", 1, "Results"),
        ("heading", 2, "Dose"),
        ("text", 0, "It rose 12 [3] in 10^9 cells [4]."),
        ("table", 0, "Table 1 Doses\nArm | mg\nA | 5"),
        ("caption", 0, "Figure 1 Rise"),
        ("heading", 1, "References"),
        ("reference", 0, "Ames. It fell."),
    ]


def test_jats_expands_no_entity_of_its_own(tmp_path):
    (note := tmp_path / "note.txt").write_text("private")
    declarations = f'<!DOCTYPE article [<!ENTITY file SYSTEM "{note.as_uri()}"><!ENTITY own "grown">]>'
    [block] = read_jats(f"{declarations}<article><body><p>&file; &own;</p></body></article>".encode())
    assert block.text == "&file; &own;"


@pytest.mark.parametrize("xml", [b"", b"<html><body><p>Busy</p></body></html>", b"<article/>", b"<article><body>"])
def test_what_is_not_an_article(xml):
    with pytest.raises(UnreadableFileError):
        read_jats(xml)
