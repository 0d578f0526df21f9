"""`assay report`, and the file that it writes."""

from pathlib import Path

import pytest

from assay.errors import InputError
from assay.reports.export import check_writable, render, write_report
from tests.support.cli import in_subprocess

OPENINGS = {"r.HTML": "<!doctype html>", "r.md": "# Does", "r.json": "{", "r.bib": "@misc", "r.ris": "TY  - "}


def test_the_suffix_picks_the_format_unless_one_is_named(assay, runs, tmp_path):
    run = runs.question()
    for name, opening in OPENINGS.items():
        outcome = assay("report", run.id[:8], "--output", tmp_path / name)
        assert (outcome.status, outcome.out) == (0, "")
        assert (tmp_path / name).read_text(encoding="utf-8").startswith(opening)
    assay("report", run.id, "--format", "ris", "--output", tmp_path / "r.txt")
    assert (tmp_path / "r.txt").read_text() == assay("report", run.id, "--format", "ris").out


def test_markdown_goes_to_stdout_as_utf8_with_no_model_or_prefect(runs, monkeypatch):
    run = runs.question()
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    outcome = in_subprocess("report", run.id, python_options=("-X", "importtime"))
    assert (outcome.status, outcome.out) == (0, render(run, "md"))
    assert not any(heavy in outcome.err for heavy in ("onnxruntime", "torch", "httpx", "prefect"))


def test_a_partial_run_is_reported_and_exits_as_partial(assay, runs):
    outcome = assay("report", runs.claims().id)
    assert (outcome.status, "**Partial run.**" in outcome.out, "assay resume" in outcome.err) == (3, True, True)


def test_a_run_with_no_result_says_how_to_finish_it(assay, runs, tmp_path):
    run = runs.unfinished()
    outcome = assay("report", run.id, "--output", tmp_path / "r.md")
    assert (outcome.status, outcome.out, list(tmp_path.iterdir())) == (1, "", [])
    assert f"is unfinished. Finish it with `assay resume {run.id}`." in outcome.err


def test_an_empty_bibliography_is_explained(assay, runs):
    outcome = assay("report", runs.publish(runs.unfinished(), []).id, "--format", "bibtex")
    assert (outcome.status, outcome.out, "cites no work" in outcome.err) == (0, "", True)


def test_bad_paths_are_refused_and_nothing_is_lost(assay, runs, tmp_path):
    run, draft = runs.draft(), tmp_path / "paper.md"
    draft.write_text("Mine.")
    (tmp_path / "folder.md").mkdir()
    causes = {"r.pdf": ".html, .md", "no/r.md": "No such file", "folder.md": "is a folder", "paper.md": "draft's name"}
    for name, cause in causes.items():
        assert cause in assay("report", run.id, "--output", tmp_path / name).refusal()
    with pytest.raises(InputError, match="would overwrite"):
        check_writable(tmp_path / "folder.md/../paper.md", inputs=[draft])
    check_writable(tmp_path / "new.html")
    assert (draft.read_text(), sorted(path.name for path in tmp_path.iterdir())) == ("Mine.", ["folder.md", "paper.md"])


def test_a_full_disk_leaves_the_earlier_report(runs, tmp_path, monkeypatch):
    run, path = runs.question(), tmp_path / "r.html"
    path.write_text("Earlier.")

    def fill_up(unfinished, text, **_):
        unfinished.write_bytes(text[:10].encode())
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_text", fill_up)
    with pytest.raises(InputError, match="No space left"):
        write_report(run, path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("Earlier.", [path])
