"""Measures how well headings, titles and authors are read from PDFs: python -m benchmarks.headings DATA_DIR"""

import argparse
import json
import re
import time
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import pymupdf

from assay.calibration.matching import folded
from assay.library.extraction import extract
from assay.schemas.sources import Document
from benchmarks import probes
from benchmarks.probes import Split


@dataclass
class Scores:
    heading_precision: float
    heading_recall: float
    heading_f1: float
    titles: float  # Share of papers whose title is exact
    author_lists: float  # Share of papers with every surname right, in order
    first_authors: float
    words_kept: float  # Share of plain get_text() words that are in any block
    words_searchable: float  # The same without `front` blocks, of the words that are not in references
    cpu_seconds: float


def heading_f1(data_dir: Path, split: Split) -> float:
    """Micro-averaged F1 of top-level headings."""
    return measure(data_dir, split).heading_f1


def measure(data_dir: Path, split: Split) -> Scores:
    rows = probes.json_lines(data_dir / "probes" / "headings.jsonl")
    expected = {probe["paper"]: Counter(map(folded, probe["headings"])) for probe in rows}
    papers = papers_of(data_dir, split)
    paths = [data_dir / "papers" / paper["file"] for paper in papers]
    started = time.process_time()
    documents = [extract(path.read_bytes(), "paper.pdf").documents[0] for path in paths]
    cpu_seconds = time.process_time() - started

    pairs = list(zip(papers, documents, strict=True))
    headings = [(expected[paper["id"]], _top_headings(read)) for paper, read in pairs if paper["id"] in expected]
    right = sum((wanted & found).total() for wanted, found in headings)
    wanted_total, found_total = (sum(side.total() for side in sides) for sides in zip(*headings, strict=True))
    surnames = [(_surnames(paper["authors"]), _surnames(read.work.authors)) for paper, read in pairs]
    kept, searchable = zip(*map(_coverage, paths, documents), strict=True)
    return Scores(
        heading_precision=right / max(found_total, 1),
        heading_recall=right / wanted_total,
        heading_f1=2 * right / (wanted_total + found_total),
        titles=fmean(folded(paper["title"]) == folded(read.work.title) for paper, read in pairs),
        author_lists=fmean(wanted == found for wanted, found in surnames),
        first_authors=fmean(wanted[:1] == found[:1] for wanted, found in surnames),
        words_kept=fmean(kept),
        words_searchable=fmean(searchable),
        cpu_seconds=cpu_seconds,
    )


def papers_of(data_dir: Path, split: Split) -> list[dict[str, Any]]:
    papers = json.loads((data_dir / "papers/index.json").read_text("utf-8"))
    return [paper for paper in papers if paper["id"] in probes.papers(data_dir, split)]


def _top_headings(document: Document) -> Counter[str]:
    return Counter(folded(block.text) for block in document.blocks if block.kind == "heading" and block.level == 1)


def _surnames(authors: list[str]) -> list[str]:
    return [
        folded(unicodedata.normalize("NFKD", name.split()[-1]).encode("ascii", "ignore").decode()) for name in authors
    ]


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"[a-z]{3,}", unicodedata.normalize("NFKC", text).lower()))


def _coverage(path: Path, document: Document) -> tuple[float, float]:
    with pymupdf.open(path) as pdf:
        plain = "".join(page.get_text() for page in pdf)
    printed = _words(re.sub(r"\w+-\n\w+", " ", plain))  # Either reading of a split word may be right
    kept = _words(" ".join(block.text for block in document.blocks))
    cited = _words(" ".join(block.text for block in document.blocks if block.kind == "reference"))
    front = _words(" ".join(block.text for block in document.blocks if block.kind == "front"))
    body = printed - cited
    return (printed & kept).total() / printed.total(), (body & (kept - cited - front)).total() / body.total()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path, help="holds papers/ and probes/")
    data_dir = parser.parse_args().data_dir
    tuning, held_out = measure(data_dir, "tune"), measure(data_dir, "report")
    print(f"{'':20}{'tuning':>10}{'held-out':>10}")
    for name, value in vars(tuning).items():
        print(f"{name.replace('_', ' '):20}{value:10.3f}{getattr(held_out, name):10.3f}")


if __name__ == "__main__":
    main()
