"""What only a process of its own can show."""

import re

import pytest

from tests.support.cli import in_subprocess
from tests.support.notes import KELP, KELP_RESULT, QUESTION

HEAVY = {"prefect", "torch", "chromadb", "sentence_transformers", "onnxruntime", "pymupdf"}
OUR_LINES = re.compile(r"(Added|Starting Prefect|Searching|Reading|Downloading|Converting|falsification-gate:)")


@pytest.mark.parametrize("command", ["--help", "list", "runs", "info nobody", "arxiv remove 2101.00001"])
def test_quick_commands_import_nothing_heavy(command):
    outcome = in_subprocess(*command.split(), python_options=("-X", "importtime"))
    imported = set(re.findall(r"^import time:.*\| +(\w+)", outcome.err, re.MULTILINE))
    assert outcome.status in (0, 2)
    assert "typer" in imported
    assert imported & HEAVY == set()


@pytest.mark.slow
def test_with_its_private_server_a_question_prints_nothing_but_its_own(tmp_path, home):
    (tmp_path / "kelp.md").write_text(KELP)
    outcome = in_subprocess("ask", QUESTION, "--from", tmp_path, "--sources", "library", "--json")
    assert KELP_RESULT in outcome.json()["answer"]
    assert [line for line in outcome.err.splitlines() if not OUR_LINES.match(line)] == []
    assert "Traceback" not in (home / "prefect/server.log").read_text()
