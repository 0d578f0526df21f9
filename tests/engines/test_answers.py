"""What a reader gets for a question, from the real models."""

from pathlib import Path

import pytest

from assay.library.files import add_paths
from tests.support.notes import KELP, note
from tests.support.shared import SHARED_PAPERS, needs_shared_papers

pytestmark = pytest.mark.usefixtures("prefect_server")

EXAMPLES = Path(__file__).parents[2] / "examples" / "notes"


@pytest.fixture
def ask(assay):
    return lambda question: assay("ask", question, "--sources", "library", "--json").json()


def cited(result):
    return {citation["source_id"] for citation in result["citations"]}


def test_a_fact_is_answered_by_its_sentence(add_notes, ask):
    answer = "The tanks were kept at 9 degrees throughout."
    add_notes(
        tanks=note("Growing kelp in tanks", "Mia Reed", f"We grew kelp in six tanks. {answer} Light was natural.")
    )
    assert ask("At what temperature were the kelp tanks kept?")["citations"][0]["raw_excerpt"] == answer


def test_an_old_belief_is_not_reported_as_the_papers_finding(add_notes, ask):
    result = "We show that warm water does not increase kelp growth."
    add_notes(kelp=note("Kelp", "Mia Reed", f"It was long believed that warm water increases kelp growth. {result}"))
    answer = ask("Does warm water increase kelp growth?")
    assert [citation["raw_excerpt"] for citation in answer["citations"]] == [result]
    assert answer["findings"][0]["extensions"]["assay"]["status"] == "active"


def test_sources_that_disagree_are_both_quoted(add_notes, ask):
    sides = ["We find that coffee raises blood pressure.", "We find that coffee does not raise blood pressure."]
    add_notes(one=note("Coffee trial", "Ana Ruiz", sides[0]), other=note("Coffee cohort", "Bo Lind", sides[1]))
    result = ask("Does coffee raise blood pressure?")
    assert result["answer"].startswith("DISPUTED")
    assert all(side in result["answer"] for side in sides)
    assert [gap["category"] for gap in result["gaps"]] == ["contradictory_sources"]


def test_a_question_about_something_else_gets_a_gap(add_notes, ask):
    add_notes(kelp=KELP)
    result = ask("How fast does kelp grow in Patagonia?")
    assert (result["findings"], [gap["category"] for gap in result["gaps"]]) == ([], ["source_not_found"])


def test_a_result_in_another_setting_makes_the_answer_depend_on_it(add_notes, ask):
    works = add_notes(
        rule=note("Mulch and yield", "Ana Ruiz", "We find that straw mulch gives higher yields than bare soil."),
        exception=note("Wet fields", "Bo Lind", "In wet clay fields, straw mulch gives lower yields than bare soil."),
        aside=note("Laying mulch", "Cy Park", "Straw mulch is faster to lay than wood chips on bare soil."),
    )
    result = ask("Does straw mulch give higher yields than bare soil?")
    assert result["answer"].startswith("It depends")
    assert cited(result) == {works["rule"].source_id, works["exception"].source_id}


@needs_shared_papers
@pytest.mark.slow
def test_generalisation_is_not_answered_with_remarks_on_convergence(space, ask):
    papers = [SHARED_PAPERS / f"{name}.pdf" for name in ("1412.6980", "1705.08292", "1712.07628")]
    add_paths(space.library, papers, "default", parse_timeout=60)
    result = ask("Does Adam generalise as well as SGD?")
    assert result["answer"].startswith("It depends")
    assert cited(result) == {"1705.08292", "1712.07628"}


@pytest.mark.slow
def test_the_demo_shows_findings_that_survive_and_ones_that_do_not(space, ask):
    add_paths(space.library, [EXAMPLES], "default", parse_timeout=60)
    result = ask("Does next sentence prediction help BERT pre-training?")
    verdicts = {finding["extensions"]["harness"]["verification"]["verdict"] for finding in result["findings"]}
    assert {"survived", "falsified"} <= verdicts
    assert result["answer"].startswith("DISPUTED")


def test_a_work_on_one_version_does_not_answer_for_another(add_notes, ask):
    add_notes(model=note("The Kelp-3 model", "Mia Reed", "Kelp-3 has 175 billion parameters and 4 heads."))
    assert ask("How many parameters does Kelp-4 have?")["findings"] == []


def test_a_rivals_result_does_not_answer_for_the_method_asked_about(add_notes, ask):
    answer = "KelpNet has no extra drag in a current."
    praise = " ".join(f"In bay {bay}, KelpNet was moored for a season." for bay in range(10))
    rival = "With rope frames, we see a noticeable increase in drag in a current."
    add_notes(net=note("KelpNet moorings", "Mia Reed", f"{praise}\n\n{rival}\n\n{answer}"))
    assert ask("Does KelpNet add drag in a current?")["citations"][0]["raw_excerpt"] == answer
