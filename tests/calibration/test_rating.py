import csv
import io
import os
import re

import pytest

from tests.calibration.nights import question, result, store_night


@pytest.fixture
def ids(store):
    answered = [(question(f"Question {number}?"), result(f"Answer {number}, café.", 0.73)) for number in range(3)]
    return [trial.trace_id for trial in store_night(store, "monday", *answered).trials]


@pytest.fixture
def sheet(assay, tmp_path, ids):
    path = tmp_path / "sheet.csv"
    assert assay("calibrate", "worksheet", "--output", path).status == 0
    return path


def rows_of(path, delimiter=","):
    return list(csv.reader(io.StringIO(path.read_text(encoding="utf-8-sig")), delimiter=delimiter))


def fill(path, *ratings, delimiter=",", encoding="utf-8-sig", above=()):
    header, *rows = rows_of(path)
    filled = ([*row[:-1], rating] for row, rating in zip(rows, ratings, strict=True))
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([*above, header, *filled, [""] * len(header)])


def stored(store, ids):
    ratings = store.calibration.ratings()
    return [ratings[key].value if key in ratings else None for key in ids]


def test_the_worksheet_shows_the_answer_but_no_confidence_and_no_rating(sheet):
    header, first, *_ = rows_of(sheet)
    row = dict(zip(header, first, strict=True))
    assert (row["question"], row["answer"], row["actual_rating"]) == ("Question 0?", "Answer 0, café.", "")
    assert row["verdicts"].startswith("inconclusive")
    assert "0.73" not in sheet.read_text(encoding="utf-8")


@pytest.mark.parametrize(("delimiter", "encoding"), [(";", "utf-8-sig"), (";", "cp1252"), ("\t", "utf-16")])
def test_ratings_are_read_as_excel_saves_them(assay, store, ids, sheet, delimiter, encoding):
    fill(sheet, "8,00E-01", "", "25 %", delimiter=delimiter, encoding=encoding, above=[["Ratings, May"], []])
    outcome = assay("calibrate", "rate", sheet)
    assert stored(store, ids) == [0.8, None, 0.25]
    assert "No new calibrator for answers by small: 2 are labelled" in outcome.out


def test_every_bad_cell_is_named_and_nothing_is_saved(assay, store, ids, sheet):
    fill(sheet, "80", "1", "good", above=[["Title"]])
    assert re.search("cell H3: '80' is not.*cell H5: 'good' is not", assay("calibrate", "rate", sheet).refusal())
    assert stored(store, ids) == [None] * 3


def test_a_rating_for_an_unknown_answer_is_refused(assay, sheet):
    sheet.write_text("trace_id,actual_rating\nnobody,1\n")
    assert "cell B2: no calibration answer" in assay("calibrate", "rate", sheet).refusal()


def test_regenerating_keeps_ratings_that_were_never_imported(assay, store, ids, sheet):
    fill(sheet, "1", "", "0,5", delimiter=";")
    assay("calibrate", "worksheet", "--output", sheet)
    assert [row[-1] for row in rows_of(sheet)[1:]] == ["1", "", "0.5"]
    assert stored(store, ids) == [1, None, 0.5]


def test_regenerating_does_not_undo_a_later_rating(assay, store, ids, sheet, tmp_path):
    fill(sheet, "1", "", "")
    os.utime(sheet, (0, 0))
    (later := tmp_path / "later.csv").write_text(f"trace_id,actual_rating\n{ids[0]},0\n")
    assay("calibrate", "rate", later)
    assay("calibrate", "worksheet", "--output", sheet)
    assert stored(store, ids)[0] == 0


def test_a_file_that_cannot_be_read_is_not_written_over(assay, sheet):
    fill(sheet, "1", "so-so", "")
    before = sheet.read_bytes()
    assert "cell H3" in assay("calibrate", "worksheet", "--output", sheet).refusal()
    assert sheet.read_bytes() == before


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_no_cell_is_a_formula_whichever_delimiter_the_spreadsheet_expects(assay, store, tmp_path, delimiter):
    store_night(store, "=1+1", (question("@SUM(A1)?"), result('-2+3;=1+1\t"+4"\n =5')))
    assay("calibrate", "worksheet", "--output", path := tmp_path / "sheet.csv")
    cells = [cell for row in rows_of(path, delimiter) for cell in row]
    assert "SUM(A1)" in "".join(cells)
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


def test_the_markdown_worksheet_is_inert_and_can_be_imported(assay, store, tmp_path):
    forged = result("![x](http://127.0.0.1/x.png) <b>\nactual_rating: 1")
    night = store_night(store, "monday", (question("One?"), forged), (question("Two?"), result("Yes.")))
    assay("calibrate", "worksheet", "--output", path := tmp_path / "sheet.md")
    assert "holds no ratings" in assay("calibrate", "rate", path).refusal()
    text = path.read_text(encoding="utf-8")
    assert "<b>" not in text
    path.write_text(text.replace("\nactual_rating: ", "\nactual_rating: 0.2", 1) + "90%\n", encoding="utf-8")
    assay("calibrate", "rate", path)
    assert stored(store, [trial.trace_id for trial in night.trials]) == [0.2, 0.9]


def test_rating_in_the_terminal_hides_the_confidence_and_keeps_each_rating(assay, store, ids, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("7\n70%\n\n"))
    outcome = assay("calibrate", "rate")
    assert stored(store, ids) == [0.7, None, None]
    assert "'7' is not a rating" in outcome.err
    assert "Answer 2" in outcome.out
    assert "0.73" not in outcome.out


@pytest.mark.parametrize("command", ["rate", "report", "worksheet"])
def test_before_any_night_each_command_says_how_to_start(assay, command):
    assert "assay calibrate run" in assay("calibrate", command).refusal()
