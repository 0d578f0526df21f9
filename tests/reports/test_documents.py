"""What the HTML, Markdown and JSON reports say."""

import json
import re

import lxml.html
import pytest
from markdown_it import MarkdownIt

from assay.reports.excerpts import excerpt
from assay.reports.export import SUFFIXES, render
from assay.reports.privacy import shared_folder, without_folders
from assay.reports.references import link, page_link, reference
from assay.schemas.drafts import DraftBlock, DraftSentence, Manuscript, Place
from assay.schemas.results import Gap, Result
from assay.schemas.snapshots import Snapshot
from assay.schemas.sources import Block, Document
from tests.reports.runs import AFTER, BEFORE, DEPTH, GROWS, LIGHT, RYE, SHRINKS, URCHINS
from tests.support.records import work

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
both = pytest.mark.parametrize("format", ["html", "md"])


def page(run, format="html"):
    text = render(run, format)
    return lxml.html.document_fromstring(text if format == "html" else MARKDOWN.render(text))


def words(element):
    return " ".join(element.text_content().split())


def texts(element, path):
    return [words(each) for each in element.xpath(path)]


def test_an_answer_comes_first_and_a_disputed_sentence_opens_its_finding(runs):
    report = page(runs.question())
    assert texts(report, "//main//h2") == [
        *("Answer", "Falsified findings", "Gaps", "Open questions", "Leads", "References", "Cost and timeline")
    ]
    [one], [other] = (side.xpath("details") for side in report.xpath("//div[@class='sides']/div"))
    assert "disputed (falsified by the other side) own source only" in words(one.find("summary"))
    assert (texts(one, ".//mark"), texts(other, ".//mark")) == ([GROWS, SHRINKS], [SHRINKS, GROWS])
    assert f"{BEFORE} {GROWS} {AFTER}" in texts(one, ".//blockquote")
    assert "https://arxiv.org/pdf/2101.00001v2#page=4" in one.xpath(".//a/@href")
    assert texts(one, ".//li") == ["kelp failed replication library: found stone"]
    assert RYE in texts(report, "//section[h2='Falsified findings']//summary")[0]
    assert RYE not in " ".join(texts(report, "//section[h2='Answer']//summary"))


def test_written_prose_opens_every_finding_that_it_rests_on(runs):
    [prose] = page(runs.question()).xpath("//details[contains(summary, 'Light helps kelp, and urchins')]")
    assert texts(prose, ".//mark") == [LIGHT, DEPTH, URCHINS]
    assert texts(prose, "summary//*[contains(@class, 'badge')]") == ["! weakened", "✓ survived"]
    assert "✓" not in words(prose.getnext().find("summary")), "a qualifier does not borrow its finding's verdict"


@both
def test_a_report_has_references_cost_and_a_timeline(runs, format):
    said = words(page(runs.question(), format))
    assert "Mia Reed (2021). Kelp in 2021. arXiv:2101.00001v2. https://arxiv.org/abs/2101.00001v2" in said
    assert (
        "Omar Stone (2023). Kelp in 2023. Journal of Kelp. doi:10.1000/kelp_1. https://doi.org/10.1000/kelp_1" in said
    )
    for part in ("about $0.042. It took 1 min 15 s.", "Try to disprove", "behind a paywall", "How cold?", RYE):
        assert part in said
    assert "Partial" not in said


@both
def test_claims_keep_their_order_and_a_partial_run_says_so(runs, format):
    report = page(runs.claims(), format)
    rows = texts(report, "//summary | //tbody/tr")
    assert rows[0].replace(" ✕", "") == "1 Kelp likes it warm. falsified no support found"
    labels = [re.search("disputed|falsified|survived|untested", row)[0] for row in rows]
    assert labels == ["falsified", "survived", "disputed", "untested"]
    assert words(report.body).index("Partial run.") < words(report.body).index("Kelp likes it warm.")
    assert "failed: cannot read index.db" in words(report)


def test_a_draft_is_whole_and_marked_with_what_needs_attention_first(runs):
    report = page(runs.draft())
    assert texts(report, "//main//h2")[:2] == ["Summary", "The draft"]
    assert report.xpath("//ol[@class='attention']//a/@href") == [f"#finding-{number}" for number in (2, 3, 4, 5)]
    assert texts(report, "//div[@class='draft']/*[not(self::article)]") == [
        "Background",
        "We begin with the sea. Reed (2021) found that cold helps. supported · disputed"
        " Reed (2021) found that rye is red. ⚑ misquoted · survived, unsupported",
        "Ames (1999) counted otters. ⚑ source missing · survived, unsupported"
        " Kelp likes it warm. ⚑ uncited · falsified Stone (2023) weighed fronds. ⚑ not checked yet · untested",
    ]
    assert (
        texts(report.get_element_by_id("finding-2"), ".//mark") == texts(report, "//ol[@class='attention']//q") == [RYE]
    )


@both
def test_a_draft_keeps_attribution_apart_from_truth(runs, format):
    said = words(page(runs.draft(), format))
    for part in ("4 of 5 checked sentences need", "old.bib was not found.", "We begin with the sea.", "paper.md:4"):
        assert part in said
    assert re.search("Attribution.*supported.*Truth.*The sentence is accurate, but the result is disputed", said)


@both
def test_a_draft_with_nothing_to_check_says_so(runs, format):
    run = runs.start()
    block = DraftBlock(sentences=[DraftSentence(text="Thank you.", place=Place(file="a.md", line=1))])
    run.memos.put("draft", Manuscript(name="a.md", blocks=[block]))
    said = words(page(runs.publish(run, []), format))
    assert "No sentence of this draft could be checked." in said
    assert "Thank you." in said


@both
def test_a_purged_source_keeps_its_quotes_and_says_that_they_cannot_be_checked(runs, format):
    run = runs.question()
    runs.store.sources.remove("default", "stone", purge=True)
    said = words(page(run, format))
    assert SHRINKS in said
    assert "The stored text was purged" in said


@both
def test_a_later_release_is_told(runs, format):
    run = runs.claims()
    runs.store.findings.release(run.finding_id(0), "Reed measured another species.")
    assert "Reed measured another species." in words(page(run, format))


@both
def test_an_imported_verdict_shows_no_quote_as_checked(runs, format):
    run = runs.start()
    finding = runs.finding(run, 0, "Kelp likes it warm.", contradicts=runs.quote(runs.reed, GROWS))
    finding.assay.verdict_imported = True
    said = words(page(runs.publish(run, [finding]), format))
    assert "Imported, not tested here." in said
    assert GROWS not in said


def test_an_excerpt_keeps_a_tables_header_and_flags_a_quote_that_is_not_in_place(runs):
    rows = "\n".join(f"tank {number} | {number}.5" for number in range(80))
    table = Block(kind="table", text=f"Tank | Growth\n{rows}", header_lines=1)
    runs.store.sources.save(snapshot := Snapshot.of(Document(work=work("tanks"), blocks=[table]), {}))
    quote = runs.quote(snapshot, "tank 40 | 40.5")
    around = excerpt(runs.store.sources, quote)
    assert re.fullmatch(r"Tank \| Growth\n…\n(tank \d+ \| \d+\.5\n)+…", around.before + quote.quote + around.after)
    assert "does not match" in excerpt(runs.store.sources, quote.model_copy(update={"quote": "tank 40 | 90.5"})).problem


@both
def test_hostile_text_stays_text(hostile_run, format):
    report = page(hostile_run, format)
    assert not report.xpath("//script | //img | //@onerror | //@src")
    assert len(report.xpath("//h1")) == 1
    assert "<script>alert(1)</script>" in words(report.body)
    for address in report.xpath("//@href"):
        assert (
            address.startswith(("https://arxiv.org/", "https://doi.org/")) or report.get_element_by_id(address[1:]).tag
        )


def test_no_format_has_a_control_character_or_a_folder(hostile_run):
    for format in set(SUFFIXES.values()):
        text = render(hostile_run, format)
        assert text.replace("\n", "").isprintable()
        assert not re.search("/home|Jo Doe|secret|/srv", text), format


def test_json_is_the_result(runs):
    run = runs.question()
    assert Result.model_validate_json(render(run, "json")) == runs.store.runs.result(run.id)
    assert json.loads(render(runs.draft(), "json"))["draft"]["name"] == "paper.md"


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("/home/jo/My Papers/refs.bib is missing and/or empty.", "refs.bib is missing and/or empty."),
        (r"Cannot read 'C:\Users\Jo Doe\refs.bib'.", "Cannot read 'refs.bib'."),
        ("See ~/work/a.tex, then ../up/b.tex.", "See a.tex, then b.tex."),
        *((same, same) for same in ["https://a.org/b/c: 3 m / s, 1/2/3", r"math/0309136 in \cite{a}"]),
    ],
)
def test_messages_lose_their_folders_and_nothing_else(written, shown):
    assert without_folders(Gap(topic="", detail=written, category="access_denied")).detail == shown


def test_a_drafts_files_stay_apart():
    files = ["/home/jo/thesis/one/main.tex", "/home/jo/thesis/other/main.tex"]
    places = [without_folders(Place(file=file), shared_folder(files)).file for file in files]
    assert places == ["one/main.tex", "other/main.tex"]


@pytest.mark.parametrize(
    "locator", ["javascript:alert(1)", "file:///home/jo/a.pdf", "data:,x", "//a.org", "https://jo:pw@a.org", "http://["]
)
def test_only_a_plain_web_address_is_linked(locator):
    assert link(work("a", locator=locator)) is None


def test_a_page_is_linked_only_in_a_known_version():
    assert page_link(work("a", arxiv_id="math/0309136"), 3) == "https://arxiv.org/abs/math/0309136"
    assert reference(work("a", title="Why kelp?")) == "Why kelp? (n.d.)."
