"""The shipped gate beside the plain baseline: python -m benchmarks.gate DATA_DIR [scifact] [papers] [wice]

Each gate runs as a process of its own, with nothing cached but the models' files.
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from assay.calibration.measures import brier, calibration_error
from assay.schemas.findings import Finding
from benchmarks import probes, wice
from benchmarks.claims import Case, Corpus, Truth, cases, check_claims, open_corpus
from benchmarks.measuring import Measured, measure, parser, report, share, with_interval

PARTS = ("scifact", "papers", "wice")
# Each figure is the share of the claims with a truth that get one of some verdicts.
FIGURES: dict[Corpus, list[tuple[Truth, tuple[str, ...]]]] = {
    "scifact": [
        ("false", ("falsified",)),
        ("true", ("falsified",)),
        ("true", ("falsified", "weakened")),
        ("no evidence", ("falsified",)),
    ],
    "papers": [
        ("false", ("falsified",)),
        ("true", ("survived",)),
        ("true", ("falsified",)),
        ("overstated", ("weakened",)),
        ("untestable", ("inconclusive",)),
    ],
}


class Outcome(NamedTuple):
    case: Case
    verdict: str
    stances: dict[str, str]


def compare(
    data: Path, work: Path, corpus: Corpus, chosen: Sequence[Case], engine: list[str], *, baseline: bool
) -> None:
    home, claims = open_corpus(data, work, corpus).settings.home, work / f"claims-{corpus}.txt"
    findings, shipped = check_claims(home, claims, chosen, *engine)
    print(f"\n{corpus}: Assay")
    _report(corpus, [Outcome(case, f.verdict, _stances(f)) for case, f in zip(chosen, findings, strict=True)])
    _report_cost(shipped, len(chosen))
    if corpus == "scifact":
        known = [(f, case) for f, case in zip(findings, chosen, strict=True) if case.truth != "no evidence"]
        pairs = [(finding.provenance.confidence, float(case.truth == "true")) for finding, case in known]
        report("  Brier score, supported and refuted claims", with_interval(pairs, brier, ".3f"))
        report("  calibration error, 10 bins", with_interval(pairs, calibration_error, ".3f"))
    if not baseline:
        return

    plain = measure([sys.executable, "-m", "benchmarks.plain_gate", claims], {"ASSAY_HOME": str(home)})
    labelled = zip(chosen, map(json.loads, plain.stdout.splitlines()), strict=True)
    print(f"\n{corpus}: plain baseline")
    _report(corpus, [Outcome(c, "falsified" if "contradicts" in s.values() else "survived", s) for c, s in labelled])
    _report_cost(plain, len(chosen))
    report("  Assay's time, as a multiple", f"{shipped.seconds / plain.seconds:.2f}")
    report("  Assay's CPU time, as a multiple", f"{shipped.cpu_seconds / plain.cpu_seconds:.2f}")


def _report_cost(run: Measured, claims: int) -> None:
    report(
        "  cost a claim", f"{run.seconds / claims:.2f} s, {run.cpu_seconds / claims:.2f} s of CPU, {run.peak_gb:.2f} GB"
    )


def _stances(finding: Finding) -> dict[str, str]:
    """Each source has the stance of its strongest evidence for or against."""
    return {item.source_id: item.stance for item in reversed(finding.evidence("supports", "contradicts"))}


def _report(corpus: Corpus, outcomes: Sequence[Outcome]) -> None:
    for origin in sorted({outcome.case.origin for outcome in outcomes}):
        for truth, verdicts in FIGURES[corpus]:
            met = [o.verdict in verdicts for o in outcomes if (o.case.origin, o.case.truth) == (origin, truth)]
            report(f"  {origin}: {truth} → {' or '.join(verdicts)}", share(met))
    if corpus == "scifact":
        report("  abstract-level label F1", with_interval(outcomes, _label_f1))


def _label_f1(outcomes: Sequence[Outcome]) -> float:
    right = sum(len(outcome.stances.items() & outcome.case.stances.items()) for outcome in outcomes)
    return 2 * right / sum(len(outcome.stances) + len(outcome.case.stances) for outcome in outcomes)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    options.add_argument("--split", choices=probes.SPLITS, default="report")
    options.add_argument("--limit", type=int, help="only a random sample of this many claims from each corpus")
    options.add_argument("--no-baseline", action="store_true", help="it takes as long as Assay does")
    options.add_argument("--engine", choices=("local", "claude"), default="local")
    options.add_argument("--max-cost", help="US dollars for each corpus; required with claude")
    arguments = options.parse_args()
    if arguments.engine == "claude" and not arguments.max_cost:
        options.error("--engine claude spends money: say how much with --max-cost")
    engine = ["--engine", arguments.engine, *(["--max-cost", arguments.max_cost] if arguments.max_cost else [])]
    if unknown := set(arguments.parts).difference(PARTS):
        options.error(f"no such part: {min(unknown)}")
    for part in arguments.parts or PARTS:
        if part == "wice":
            wice.measure_support_check(arguments.data)
        else:
            corpus: Corpus = "scifact" if part == "scifact" else "papers"
            chosen = cases(arguments.data, corpus, arguments.split)[: arguments.limit]
            compare(arguments.data, arguments.work, corpus, chosen, engine, baseline=not arguments.no_baseline)


if __name__ == "__main__":
    main()
