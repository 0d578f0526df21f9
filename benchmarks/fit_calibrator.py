"""Fits the shipped calibrator on the tuning half of SciFact: python -m benchmarks.fit_calibrator DATA_DIR"""

from assay.calibration.calibrators import SHIPPED
from assay.calibration.fitting import claim_example, contest
from benchmarks.claims import cases, check_claims, open_corpus
from benchmarks.measuring import parser, report

ORIGIN = "SciFact's supported and refuted training claims"


def main() -> None:
    arguments = parser(__doc__).parse_args()
    chosen = [case for case in cases(arguments.data, "scifact", "tune") if case.truth != "no evidence"]
    space = open_corpus(arguments.data, arguments.work, "scifact")
    findings, _ = check_claims(space.settings.home, arguments.work / "claims-calibrator.txt", chosen)
    model_id = space.engine(space.run(findings[0].assay.trace_id or "")).model_id
    examples = [
        claim_example(f, model_id, case.truth == "true", ORIGIN) for f, case in zip(findings, chosen, strict=True)
    ]
    winner, reason = contest([example for example in examples if example.features], None)
    report("Adopted" if winner else "Not adopted", reason)
    if winner:
        SHIPPED.write_text(winner.model_copy(update={"name": "scifact-claims"}).model_dump_json(indent=2) + "\n")


if __name__ == "__main__":
    main()
