"""Opt-in checks against the real services: `make test-live`. They need the internet, and use a home of their own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from assay.schemas.sources import Work
from assay.tasks.workspace import workspace

NOTES = Path(__file__).parents[1] / "examples" / "notes"
# Wakefield et al. (1998), retracted by The Lancet in 2010.
RETRACTED_DOI = "10.1016/S0140-6736(97)11096-0"


@pytest.fixture(autouse=True)
def _home(tmp_path, monkeypatch):
    monkeypatch.setenv("ASSAY_HOME", str(tmp_path))
    for name in ("ASSAY_DATABASE_URL", "ASSAY_CHROMA_URL", "PREFECT_API_URL"):
        monkeypatch.delenv(name, raising=False)


def assay(*arguments):
    done = subprocess.run([sys.executable, "-m", "assay", *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", ["arxiv", "web", "scholar"])
def test_every_service_of_a_source_finds_a_common_subject(name):
    source = workspace().source(name)
    for service in source.services:
        alone = source.without([other for other in source.services if other != service])
        assert alone.search("protein folding", 3).candidates, service


@pytest.mark.parametrize("name", ["web", "scholar"])
def test_a_hit_can_be_read(name):
    source = workspace().source(name)
    assert source.read(source.search("protein folding", 3).candidates[0]).blocks


def test_a_known_retraction_is_found():
    work = Work(source_id="wakefield", title="", locator=f"https://doi.org/{RETRACTED_DOI}", doi=RETRACTED_DOI)
    assert workspace().retractions.check(work) == "retracted"


@pytest.mark.skipif(not os.environ.get("ANTHROPIC_API_KEY"), reason="ANTHROPIC_API_KEY is not set")
def test_claude_answers_within_its_cap_and_passes_the_audit():
    options = ("--engine", "claude", "--sources", "library", "--depth", "shallow", "--max-cost", "1", "--json")
    result = assay("ask", "Does next sentence prediction help BERT pre-training?", "--from", str(NOTES), *options)
    assert result["findings"]
    assert 0 < result["cost_metadata"]["estimated_cost_usd"] <= 1
    assert assay("audit", result["trace_id"], "--json")["passed"]
