"""Labelled claims, and a way to put them through the shipped gate."""

import os
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from assay.orchestration.launch import start_check
from assay.runs.inputs import make_request
from assay.runs.run import Run
from assay.schemas.findings import Finding
from assay.tasks.searching import usable_sources
from assay.tasks.workspace import Workspace, workspace
from benchmarks import probes
from benchmarks.measuring import Measured, assay
from benchmarks.probes import Split

Corpus = Literal["scifact", "papers"]
Truth = Literal["true", "false", "overstated", "no evidence", "untestable"]

_PROBE_TRUTHS: dict[str, Truth] = {
    "survived": "true",
    "falsified": "false",
    "weakened": "overstated",
    "inconclusive": "untestable",
}
_STANCES = {"SUPPORT": "supports", "CONTRADICT": "contradicts"}


@dataclass
class Case:
    claim: str
    truth: Truth
    origin: Literal["scifact", "shared probes", "our probes"]
    sources: set[str]
    stances: dict[str, str] = field(default_factory=dict)
    """SciFact's label for each abstract that has evidence."""


def cases(data: Path, corpus: Corpus, split: Split) -> list[Case]:
    """In a fixed random order, so that the first so many are a sample."""
    found = _scifact(data, split) if corpus == "scifact" else _probes(data, split)
    random.Random(0).shuffle(found)
    return found


def corpus_path(data: Path, corpus: Corpus) -> Path:
    return data / "scifact" / "corpus.jsonl" if corpus == "scifact" else data / "papers"


def open_corpus(data: Path, work: Path, corpus: Corpus) -> Workspace:
    assay(work / corpus, "add", corpus_path(data, corpus))
    os.environ["ASSAY_HOME"] = str(work / corpus)
    return workspace()


def check_claims(home: Path, file: Path, chosen: Sequence[Case], *options: str) -> tuple[list[Finding], Measured]:
    file.write_text("\n".join(case.claim for case in chosen), encoding="utf-8")
    measured = assay(home, "check", "--file", file, "--sources", "library", "--json", *options)
    return [Finding.model_validate_json(line) for line in measured.stdout.splitlines()], measured


def start_run(space: Workspace, chosen: list[Case]) -> Run:
    run = start_check(make_request(space.settings, sources=["library"]), [case.claim for case in chosen])
    usable_sources(space, run).save(run)
    return run


def _scifact(data: Path, split: Split) -> list[Case]:
    found = []
    for row in probes.scifact_claims(data, split):
        stances = {source_id: _STANCES[evidence[0]["label"]] for source_id, evidence in row["evidence"].items()}
        truth: Truth = "false" if "contradicts" in stances.values() else "true" if stances else "no evidence"
        found.append(Case(row["claim"], truth, "scifact", set(stances), stances))
    return found


def _probes(data: Path, split: Split) -> list[Case]:
    """A claim goes with its first paper; those with no paper alternate."""
    mine = probes.papers(data, split)
    shared = [
        row
        for at, row in enumerate(probes.json_lines(data / "probes" / "claims.jsonl"))
        if (row["papers"][0] in mine if row["papers"] else probes.SPLITS[at % 2] == split)
    ]
    ours = probes.json_lines(Path(__file__).parent / "data" / f"claims_{split}.jsonl")
    return [
        Case(
            row["claim"],
            _PROBE_TRUTHS[row["expected"]],
            "our probes" if row in ours else "shared probes",
            set(row["papers"]),
        )
        for row in (*shared, *ours)
    ]
