import json
from collections import Counter

import pytest

from assay.calibration.matching import states_answer
from assay.calibration.sets import EXAMPLE_NOTES, own_set, regression_set, standard_set
from tests.support.shared import SHARED


def written(path, *rows):
    path.write_text("\n".join(row if isinstance(row, str) else json.dumps(row) for row in rows), encoding="utf-8")
    return path


def test_the_standard_set_has_five_questions_a_category_and_four_stresses():
    cases = standard_set().cases
    fixed = Counter(case.category for case in cases if not case.raises)
    assert fixed == dict.fromkeys(("factual", "comparative", "contradiction-prone", "scope-edge"), 5)
    stresses = [case.category.removeprefix("stress: ") for case in cases if case.raises]
    assert stresses == ["recency", "contradiction", "scope", "budget"]


def test_the_example_notes_hold_the_regression_answers():
    notes = "".join(path.read_text(encoding="utf-8") for path in EXAMPLE_NOTES.iterdir())
    assert {states_answer(notes, case.answers) for case in regression_set().cases if case.answers} == {True}


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        (
            "q.csv",
            [
                "My questions",
                "",
                "Question;Category;Answers",
                "Who?;Fact;Mia | Reed",
                ";;",
                "Why?;;",
                "When?;;unanswerable",
            ],
        ),
        (
            "q.jsonl",
            [
                {"question": "Who?", "category": "fact", "answers": ["Mia", "Reed"]},
                {"question": "Why?"},
                {"question": "When?", "paper": None, "answers": []},
            ],
        ),
    ],
)
def test_a_question_has_answer_strings_or_waits_for_a_person_or_is_unanswerable(tmp_path, name, rows):
    cases = own_set(written(tmp_path / name, *rows), None).cases
    assert [(case.text, case.category, case.answers, case.origin) for case in cases] == [
        ("Who?", "fact", ["Mia", "Reed"], name),
        ("Why?", "uncategorised", None, name),
        ("When?", "uncategorised", [], name),
    ]


def test_a_repeated_question_is_asked_once(tmp_path):
    assert [case.text for case in own_set(written(tmp_path / "q.txt", "Who?", "", "Who? "), None).cases] == ["Who?"]


def test_claims_take_their_labels_from_either_format(tmp_path):
    path = written(
        tmp_path / "c.jsonl",
        {"claim": "A", "evidence": {"1": [{"label": "SUPPORT"}]}},
        {"claim": "B", "evidence": {"1": [{"label": "CONTRADICT"}]}},
        {"claim": "C", "evidence": {}},
        {"claim": "D", "evidence": {"1": [{"label": "SUPPORT"}], "2": [{"label": "CONTRADICT"}]}},
        {"claim": "E", "expected": "weakened", "kind": "overstated"},
    )
    found = own_set(None, path)
    assert {case.text: case.verdict for case in found.cases} == {"A": "survived", "B": "falsified", "E": "weakened"}
    assert found.notes == ["Claims of c.jsonl left out, as their evidence is missing or mixed: 2."]


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the shared data")
def test_the_probes_and_scifact_are_read_as_they_are():
    probes = own_set(SHARED / "probes" / "questions.jsonl", SHARED / "probes" / "claims.jsonl").cases
    assert sum(case.kind == "claim" for case in probes) == 80
    assert any(case.answers == [] for case in probes)
    scifact = own_set(None, SHARED / "scifact" / "claims_train.jsonl").cases
    assert {case.verdict for case in scifact} == {"survived", "falsified"}


@pytest.mark.parametrize(
    ("option", "name", "rows", "message"),
    [
        ("--questions", "q.txt", [""], "holds no questions"),
        ("--questions", "q.csv", ["topic", "kelp"], 'no header row with "question"'),
        ("--questions", "q.csv", ["question", "Who, then?"], "row 2: it has more cells"),
        ("--questions", "q.jsonl", [{"question": "Who?"}, "{"], "line 2 is not JSON"),
        ("--questions", "q.jsonl", [{"question": "Who?", "answers": ["?"]}], 'line 1: "answers" must be'),
        ("--claims", "c.jsonl", [{"claim": "A"}], "line 1 has no label"),
        ("--claims", "c.csv", ["claim,label", "A,maybe"], "row 2: 'maybe' is not a label"),
        ("--claims", "c.csv", ["claim,label", "A,true", "A,false"], "row 3 repeats an earlier claim"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(assay, tmp_path, option, name, rows, message):
    assert message in assay("calibrate", "run", option, written(tmp_path / name, *rows)).refusal()


def test_an_answer_string_matches_whole_words_and_numbers():
    text = "We know that the Thomas-Fermi screen-\ning lengths gave 28.4 BLEU."
    answers = ["thomas fermi screening length", "28.4", "no", "2.84", "28", "4"]
    assert [states_answer(text, [answer]) for answer in answers] == [True, True, False, False, False, False]
