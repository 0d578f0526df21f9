"""The probes, and their split. Tuning looks only at `tune`; figures are reported on `report`."""

import json
from pathlib import Path
from typing import Any, Literal

import bm25s
import Stemmer

from assay.calibration.matching import folded

Split = Literal["tune", "report"]
Row = dict[str, Any]
SPLITS: tuple[Split, ...] = ("tune", "report")


def json_lines(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def papers(data: Path, split: Split) -> set[str]:
    """Alternate papers, in the order of their ids."""
    index = json.loads((data / "papers" / "index.json").read_text(encoding="utf-8"))
    return set(sorted(paper["id"] for paper in index)[SPLITS.index(split) :: 2])


def questions(data: Path, split: Split) -> list[Row]:
    """A question goes with its paper; those with no paper alternate."""
    mine, rows = papers(data, split), json_lines(data / "probes" / "questions.jsonl")
    return [row for at, row in enumerate(rows) if (row["paper"] in mine if row["paper"] else SPLITS[at % 2] == split)]


def scifact_claims(data: Path, split: Split) -> list[Row]:
    """A claim goes with the first abstract that it cites, which keeps a claim and its negation together."""
    rows = json_lines(data / "scifact" / "claims_train.jsonl")
    abstracts = sorted({row["cited_doc_ids"][0] for row in rows})
    mine = set(abstracts[SPLITS.index(split) :: 2])
    return [row for row in rows if row["cited_doc_ids"][0] in mine]


def bm25_rankings(data: Path, queries: list[str], count: int) -> list[list[str]]:
    """The ids of SciFact's best abstracts for each query, by plain BM25 with stemming."""
    corpus = json_lines(data / "scifact" / "corpus.jsonl")
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index = bm25s.BM25()
    texts = [" ".join([row["title"], *row["abstract"]]) for row in corpus]
    index.index(bm25s.tokenize(texts, **options), show_progress=False)
    found, _ = index.retrieve(bm25s.tokenize(queries, **options), k=count, show_progress=False)
    return [[str(corpus[at]["doc_id"]) for at in ranking] for ranking in found]


def contains_answer(text: str, answers: list[str]) -> bool:
    """By the probes' own rule."""
    return any(folded(answer) in folded(text) for answer in answers)
