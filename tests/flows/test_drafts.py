import pytest
from prefect import get_client

from tests.support.mif import violations
from tests.support.notes import BREAD, KELP, KELP_RESULT, RIVAL, note
from tests.support.shared import SHARED_PAPERS, needs_shared_papers

YIELD = note("Harvests of farmed kelp", "Ana Frost", "We harvested 28.4 tonnes of kelp per hectare.", year=2020)
DRAFT = """# Seaweed farming in the north

Reed (2021) found that cold water increases kelp growth.
Reed (2021) showed that rye dough rises faster in a warm oven.

Frost (2021) harvested 24.8 tonnes of kelp per hectare.
Kelp shelters young cod from seals (Frost, 2020).
Nobody (1999) found that kelp grows at night.
What should farmers do?
"""


@pytest.fixture
def draft(tmp_path, add_notes):
    add_notes(kelp=KELP, rival=RIVAL, bread=BREAD, harvest=YIELD)

    def write(text):
        (path := tmp_path / "draft.md").write_text(text, encoding="utf-8")
        return path

    return write


def check(assay, path, *options):
    return assay("check", "--document", path, "--shared-server", "--depth", "shallow", *options)


def test_attribution_is_told_apart_from_truth(assay, draft, arxiv, monkeypatch, tmp_path):
    monkeypatch.setenv("ASSAY_SOURCES", "library,arxiv")
    outcome = check(assay, draft(DRAFT), "--json", "--fail-on", "falsified", "--output", tmp_path / "report.html")
    findings = outcome.json_lines(status=4)
    told = [finding["extensions"]["assay"] for finding in findings]
    assert [(each["sentence"]["place"]["line"], each["attribution"]["status"]) for each in told] == [
        (3, "supported"),
        (4, "found_elsewhere"),
        (6, "misquoted"),
        (7, "not_found"),
        (8, "source_missing"),
    ]
    assert told[0]["attribution"]["quote"]["quote"] == KELP_RESULT
    assert "Baker (2021)" in told[1]["attribution"]["detail"]
    assert "28.4" in told[2]["attribution"]["quote"]["quote"]
    assert "assay add" in told[4]["attribution"]["detail"]
    assert "matched 2 findings" in outcome.err
    assert "What should farmers do?" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert arxiv.requests == []
    assert assay("audit", told[0]["trace_id"]).status == 0
    assert assay("recheck", findings[0]["@id"]).status == 2
    assert violations(findings[0]) == []


def test_an_accurate_report_of_a_disputed_result_passes_and_asserting_it_does_not(assay, draft):
    reported = check(assay, draft("Reed (2021) found that cold water increases kelp growth."), "--fail-on", "weakened")
    assert (reported.status, "the result is disputed" in reported.out) == (0, True)
    assert check(assay, draft("Cold water increases kelp growth (Reed, 2021)."), "--fail-on", "falsified").status == 4


def test_a_summary_of_several_sentences_is_supported_and_its_reverse_is_not(assay, draft, add_notes):
    text = "Young oysters were reared in two lagoons. One was shaded with nets. More of them survived in that one."
    add_notes(oysters=note("Rearing oysters", "Ida Marsh", text, year=2022))
    path = draft(
        "Marsh (2022) reared young oysters in lagoons and saw better survival in the shade.\n\n"
        "Marsh (2022) reared young oysters in lagoons and saw worse survival in the shade."
    )
    right, wrong = (f["extensions"]["assay"]["attribution"] for f in check(assay, path, "--json").json_lines())
    assert (right["status"], right["quote"]["quote"] in text) == ("supported", True)
    assert wrong["status"] in ("misquoted", "not_found")


def test_a_draft_is_no_evidence_for_itself_even_from_another_file(assay, draft, add_notes):
    text = "Zorblax alloy resists metal fatigue at high temperatures."
    [earlier] = add_notes(earlier=f"# Version one\n\n{text}\n").values()
    [finding] = check(assay, draft(text), "--json").json_lines()
    [claim] = finding["extensions"]["harness"]["verification"]["claims"]
    assert claim["verdict"] == "inconclusive"
    assert not any(earlier.source_id in query["hits"] for query in claim["queries"])


@pytest.mark.parametrize("passage", ["nowhere", None])
def test_claude_checks_attribution_too_and_an_invented_quote_is_no_support(assay, draft, claude, passage):
    honest = claude.brain.judge

    def embellish(*data):
        reply = honest(*data)
        invented = {"passage": passage or reply["labels"][0]["passage"], "quote": "Kelp adores the cold."}
        return reply | {"labels": [*reply["labels"], invented | {"stance": "supports", "strength": 1}]}

    claude.brain.judge = embellish
    path = draft("Stone (2023) found that cold water increases kelp growth.")
    [finding] = check(assay, path, "--engine", "claude", "--json").json_lines()
    assert finding["extensions"]["assay"]["attribution"]["status"] == "misquoted"


def test_a_report_that_only_seems_supported_is_marked_and_does_not_excuse_a_verdict(assay, draft, claude):
    honest = claude.brain.judge
    claude.brain.judge = lambda *data: {
        "on_subject": [],
        "labels": [label | {"strength": 0.6} for label in honest(*data)["labels"]],
    }
    path = draft("Reed (2021) found that cold water increases kelp growth.")
    outcome = check(assay, path, "--engine", "claude", "--fail-on", "falsified")
    assert (outcome.status, "seems supported" in outcome.out, "is accurate" in outcome.out) == (4, True, False)


def test_bad_input_is_refused_before_anything_runs(assay, draft, space):
    assert "no sentence that can be checked" in check(assay, draft("# Title\n\nWhat next?")).refusal()
    assert "--fail-on takes" in check(assay, draft(DRAFT), "--fail-on", "wrong").refusal()
    assert ".html" in check(assay, draft(DRAFT), "--output", "report.xyz").refusal()
    assert "draft.md" in check(assay, path := draft(DRAFT), "--output", path).refusal()
    assert space.store.runs.latest() == []


@pytest.mark.slow
def test_a_draft_stays_off_the_shared_server(assay, draft):
    with get_client(sync_client=True) as client:
        before = len(client.read_flow_runs(limit=200)), len(client.read_task_runs(limit=200))
        assert assay("check", "--document", draft("Rye dough rises faster in a warm oven.")).status == 0
        assert (len(client.read_flow_runs(limit=200)), len(client.read_task_runs(limit=200))) == before


@needs_shared_papers
@pytest.mark.slow
def test_attribution_on_real_papers(assay, tmp_path):
    papers = [SHARED_PAPERS / f"{name}.pdf" for name in ("1810.04805", "1907.11692", "1909.11942", "1706.03762")]
    assert assay("add", *papers).status == 0
    (path := tmp_path / "draft.md").write_text(
        "Devlin et al. (2019) found that removing NSP hurts performance.\n"
        "Liu et al. (2019) showed that NSP ends up modelling only topic shift.\n"
        "Vaswani et al. (2017) report 24.8 BLEU on English-to-German.\n"
    )
    outcome = check(assay, path, "--json", "--fail-on", "falsified")
    told = [finding["extensions"]["assay"]["attribution"] for finding in outcome.json_lines(status=4)]
    assert [each["status"] for each in told] == ["supported", "found_elsewhere", "misquoted"]
    assert ("ALBERT" in told[1]["detail"], "28.4" in told[2]["quote"]["quote"]) == (True, True)
    assert "matched 2 findings" in outcome.err
