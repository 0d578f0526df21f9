"""The check that a quote supports its statement, on WiCE. Only a wholly supported claim should pass."""

from collections.abc import Sequence
from pathlib import Path

from assay.inference.models import Models
from assay.library.quotes import MIN_SUPPORT, support
from assay.schemas.sources import MAX_QUOTE_CHARS
from assay.settings import Settings
from assay.text.words import stems
from benchmarks import probes
from benchmarks.measuring import report, share

QUOTES = 3
THRESHOLDS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)


def measure_support_check(data: Path) -> None:
    """Alternate claims choose the threshold, by F0.5 since a false pass costs more; the others report it."""
    model, rows = Models(Settings()).entailment, probes.json_lines(data / "wice" / "claim_dev.jsonl")
    scored = [(support(model, _quotes(row), row["claim"]), row["label"] == "supported") for row in rows]
    print("\nWiCE")
    for threshold in THRESHOLDS:
        precision, recall = (sum(hits) / len(hits) for hits in _hits(scored[0::2], threshold))
        f_half = 1.25 * precision * recall / (0.25 * precision + recall)
        report(f"  tuning half, at {threshold}", f"precision {precision:.0%}, recall {recall:.0%}, F0.5 {f_half:.3f}")
    for name, hits in zip(("precision", "recall"), _hits(scored[1::2], MIN_SUPPORT), strict=True):
        report(f"  reporting half, at the shipped {MIN_SUPPORT}: {name}", share(hits))
    report("  reporting half: wholly supported", share([supported for _, supported in scored[1::2]]))


def _hits(scored: Sequence[tuple[float, bool]], threshold: float) -> tuple[list[bool], list[bool]]:
    passed = [supported for score, supported in scored if score >= threshold]
    return passed, [score >= threshold for score, supported in scored if supported]


def _quotes(row: probes.Row) -> str:
    """The page's sentences that cover most of the claim's words, chosen without the label, in the page's order."""
    page = [sentence[:MAX_QUOTE_CHARS] for sentence in row["evidence"]]
    left, chosen = stems(row["claim"]), set()
    for _ in range(QUOTES):
        _, best = max((len(left & stems(sentence)), -at) for at, sentence in enumerate(page))
        chosen.add(-best)
        left -= stems(page[-best])
    return " ".join(page[at] for at in sorted(chosen))
