"""The library beside PaperQA2: python -m benchmarks.library DATA_DIR [PART ...]

Homes and PaperQA2's environment are kept under --work. Run it on an otherwise idle machine.
"""

import json
import math
import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import cast

import numpy as np
import pymupdf

from assay.inference.models import Models
from assay.orchestration.session import prefect_session
from assay.schemas.results import Result
from assay.settings import Settings
from benchmarks import probes
from benchmarks.headings import heading_f1
from benchmarks.measuring import assay, measure, parser, report, share
from benchmarks.probes import Split, contains_answer

CHARACTERS_READ = 5000
DISPUTED_QUESTION = "Does next sentence prediction help BERT pre-training?"
PEER = "paper-qa[local,pymupdf]==2026.8.12"
COPIES = 10


@dataclass
class Benchmark:
    data: Path
    work: Path
    split: Split
    limit: int | None

    @property
    def questions(self) -> list[probes.Row]:
        return probes.questions(self.data, self.split)

    def home(self, name: str, source: Path) -> Path:
        """A home that holds the source. It is quick when the home has it already."""
        assay(self.work / name, "add", source)
        return self.work / name

    def ingest(self) -> None:
        """Time, memory and retrieval, side by side."""
        home, papers = self.work / "papers", self.data / "papers"
        shutil.rmtree(home, ignore_errors=True)
        first, again = assay(home, "add", papers), assay(home, "add", papers)
        report("assay add", f"{first.seconds:.1f} s, {first.peak_gb:.2f} GB")
        report("  again", f"{again.seconds:.2f} s, {again.seconds / first.seconds:.1%} of the first time")
        answerable = [row for row in self.questions if row["answers"]]
        queries = self._lines("questions.txt", [row["question"] for row in answerable])
        found = map(json.loads, assay(home, "search", "--file", queries, "-k", "30", "--json").stdout.splitlines())
        report("  answered in 5,000 characters", _answered(answerable, [[p["text"] for p in ps] for ps in found]))

        python = self._peer_environment()
        for setting in ("default", "tuned"):
            started = time.time()
            run = measure([python, "-P", Path(__file__).with_name("paperqa_peer.py"), setting, papers, queries], _QUIET)
            outcome = json.loads(run.stdout.splitlines()[-1])
            seconds = outcome["ingested_at"] - started
            report(
                f"PaperQA2 {setting}",
                f"{seconds:.1f} s, {run.peak_gb:.2f} GB; Assay takes {first.seconds / seconds:.2f}",
            )
            report("  answered in 5,000 characters", _answered(answerable, outcome["retrieved"]))

    def headings(self) -> None:
        report("top-level headings, F1", f"{heading_f1(self.data, self.split):.3f}")

    def answers(self) -> None:
        """Whether `ask` publishes the answer, and keeps quiet when there is none."""
        os.environ["ASSAY_HOME"] = str(self.home("papers", self.data / "papers"))
        right: dict[bool, list[bool]] = {True: [], False: []}
        with prefect_session(Settings()):
            from assay.flows.research import research

            for row in self.questions:
                findings = cast(Result, research(row["question"], sources=["library"])).findings
                quotes = [quote.quote for f in findings if f.assay.status == "active" for quote in f.assay.quotes]
                has_answer = any(contains_answer(quote, row["answers"]) for quote in quotes)
                right[bool(row["answers"])].append(has_answer if row["answers"] else not findings)
        report("ask: answer in a published finding's quote", share(right[True]))
        report("ask: unanswerable left unanswered", share(right[False]))

    def latency(self) -> None:
        home = self.home("papers", self.data / "papers")
        asked = {"disputed": DISPUTED_QUESTION, "factual": self.questions[0]["question"]}
        assay(home, "ask", "Warm up: create Prefect's tables", "--sources", "library")
        for kind, question in asked.items():
            run = assay(home, "ask", question, "--sources", "library", "--json", PREFECT_API_URL="")
            report(f"ask, {kind}, no server", f"{run.seconds:.1f} s, {run.peak_gb:.2f} GB")
        with prefect_session(Settings(home=home)):
            assay(home, "check", "Warm up the server", "--sources", "library")
            for kind, question in asked.items():
                report(
                    f"ask, {kind}, beside a server",
                    f"{assay(home, 'ask', question, '--sources', 'library').seconds:.1f} s",
                )
        for command in (["--help"], ["list"], ["runs"], ["replay", json.loads(run.stdout)["trace_id"]]):
            report(command[0], f"{median(assay(home, *command).seconds for _ in range(3)):.2f} s")

    def scifact(self) -> None:
        home = self.home("scifact", self.data / "scifact" / "corpus.jsonl")
        claims = probes.scifact_claims(self.data, self.split)
        claims = random.Random(0).sample(claims, min(len(claims), self.limit or len(claims)))
        queries = self._lines("claims.txt", [row["claim"] for row in claims])
        found = map(json.loads, assay(home, "search", "--file", queries, "-k", "30", "--json").stdout.splitlines())
        ours = [_ndcg(row, [passage["source_id"] for passage in ps]) for row, ps in zip(claims, found, strict=True)]
        rankings = probes.bm25_rankings(self.data, [row["claim"] for row in claims], 10)
        plain = [_ndcg(row, ranking) for row, ranking in zip(claims, rankings, strict=True)]
        report("SciFact nDCG@10", share(ours, ".3f"))
        report("  BM25", share(plain, ".3f"))
        report("  difference", share([a - b for a, b in zip(ours, plain, strict=True)], "+.3f"))

    def scale(self) -> None:
        """Copies get ids of their own, so each is parsed, embedded and indexed in full."""
        queries = [row["question"] for row in self.questions]
        few, all_of_them = self._lines("one.txt", queries[:1]), self._lines("all.txt", queries)
        figures = []
        for copies in (1, COPIES):
            home, papers = self.work / f"scale-{copies}", self._copies(copies)
            shutil.rmtree(home, ignore_errors=True)
            run = assay(home, "add", papers)
            held = len(json.loads(assay(home, "list", "--json").stdout))
            cold, warm = (assay(home, "search", "--file", file).seconds for file in (few, all_of_them))
            figures.append((run.seconds / held, run.peak_gb, (warm - cold) / (len(queries) - 1), cold))
            report(
                f"{held} papers",
                "{:.2f} s a paper, {:.2f} GB, {:.2f} s a warm search, {:.1f} s cold".format(*figures[-1]),
            )
        report("  ratios", ", ".join(f"{large / small:.2f}" for small, large in zip(*figures, strict=True)))

    def embedding(self) -> None:
        """Against this machine's float32 matrix multiplication, counting the default embedder's dense layers."""
        embedder = Models(Settings()).embedder
        texts = [" ".join(row["abstract"]) for row in probes.json_lines(self.data / "scifact" / "corpus.jsonl")[:300]]
        tokens = sum(len(embedder.tokenizer.encode(text)) for text in texts)
        started = time.perf_counter()
        embedder.embed_passages(texts)
        seconds = time.perf_counter() - started
        matrix = np.ones((2048, 2048), np.float32)
        limit = max(2 * 2048**3 / _seconds_to_square(matrix) for _ in range(10)) / 1e9
        rate = 2 * 6 * 12 * 384**2 * tokens / seconds / 1e9
        report("embedding", f"{len(texts) / seconds:.1f} abstracts/s, {rate:.0f} GOP/s in int8")
        report("  float32 matrix multiplication", f"{limit:.0f} GFLOP/s; embedding reaches {rate / limit:.2f} of it")

    def _lines(self, name: str, lines: Sequence[str]) -> Path:
        (self.work / name).write_text("\n".join(lines), encoding="utf-8")
        return self.work / name

    def _copies(self, count: int) -> Path:
        folder = self.work / f"copies-{count}"
        folder.mkdir(exist_ok=True)
        for path in (self.data / "papers").glob("*.pdf"):
            for number in range(count):
                with pymupdf.open(path) as pdf:
                    first_page = pdf[0]
                    for stamp in first_page.search_for("arXiv:"):
                        first_page.add_redact_annot(stamp)
                    first_page.apply_redactions()
                    pdf.new_page().insert_text((72, 300), f"This is copy {number} of the paper.")
                    pdf.save(folder / f"{number}-{path.name}")
        return folder

    def _peer_environment(self) -> Path:
        environment = self.work / "paperqa"
        if not environment.exists():
            pip, root = environment / "bin" / "pip", Path(__file__).parent.parent
            subprocess.run([sys.executable, "-m", "venv", environment], check=True)
            subprocess.run(["sh", root / "scripts" / "install-cpu-torch.sh", pip, root / "constraints.txt"], check=True)
            subprocess.run([pip, "install", "--quiet", PEER], check=True)
        return environment / "bin" / "python"


# Keeps PaperQA2's client library from fetching a price table as it starts.
_QUIET = {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}
PARTS = ("ingest", "headings", "answers", "latency", "scifact", "scale", "embedding")


def _answered(rows: Sequence[probes.Row], retrieved: Sequence[Sequence[str]]) -> str:
    texts = ("\n".join(passages)[:CHARACTERS_READ] for passages in retrieved)
    return share([contains_answer(text, row["answers"]) for row, text in zip(rows, texts, strict=True)])


def _ndcg(claim: probes.Row, source_ids: Sequence[str]) -> float:
    """As in BEIR, the relevant abstracts are those that the claim cites."""
    relevant = set(map(str, claim["cited_doc_ids"]))
    ranking = list(dict.fromkeys(source_ids))[:10]
    gain = sum(1 / math.log2(rank + 2) for rank, source_id in enumerate(ranking) if source_id in relevant)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(len(relevant)))


def _seconds_to_square(matrix: np.ndarray) -> float:
    started = time.perf_counter()
    np.matmul(matrix, matrix)
    return time.perf_counter() - started


def main() -> None:
    options = parser(__doc__)
    options.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    options.add_argument("--split", choices=probes.SPLITS, default="report")
    options.add_argument("--limit", type=int, help="only a random sample of this many SciFact claims")
    arguments = options.parse_args()
    if unknown := set(arguments.parts).difference(PARTS):
        options.error(f"no such part: {min(unknown)}")
    arguments.work.mkdir(exist_ok=True)
    benchmark = Benchmark(arguments.data, arguments.work, arguments.split, arguments.limit)
    for part in arguments.parts or PARTS:
        getattr(benchmark, part)()


if __name__ == "__main__":
    main()
