"""Fits the scorer of whether a work says a thing, on the tuning split: python -m benchmarks.fit_attesting DATA_DIR

It learns from the cited sentences, and from true and false claims read against their own paper. The errors that it
prints are on papers left out of the fit, and leave out cases that a rule refuses for a missing figure or subject.
"""

from collections.abc import Iterator
from pathlib import Path

from assay.drafts.attribution import PASSAGES_A_WORK, said_by
from assay.drafts.reading import read_draft
from assay.engines.local.attesting import COEFFICIENTS, Testimony
from assay.library.library import Library
from assay.schemas.sources import DEFAULT_COLLECTION
from assay.store.passages import Scope
from benchmarks import probes
from benchmarks.attribution import labelled_sets
from benchmarks.claims import open_corpus
from benchmarks.fit_gate import Bag, fit_scorer
from benchmarks.measuring import parser, report, share

CLAIMS = {"survived": 50, "falsified": 25}


def examples(library: Library, work: Path) -> Iterator[tuple[str, str, bool]]:
    """A claim, a paper, and whether the paper says it."""
    rows = [row for each in labelled_sets("tune") for row in each]
    (draft := work / "sentences.md").write_text("\n\n".join(row["sentence"] for row in rows), encoding="utf-8")
    for row, block in zip(rows, read_draft(draft).blocks, strict=True):
        [holding] = library.sources.holdings(DEFAULT_COLLECTION, row["paper"])
        yield said_by(holding.work, block.sentences[0]), row["paper"], row["expected"] == "supported"
    claims = probes.json_lines(Path(__file__).parent / "data" / "claims_tune.jsonl")
    for verdict, count in CLAIMS.items():
        for row in [row for row in claims if row["expected"] == verdict and len(row["papers"]) == 1][:count]:
            yield row["claim"], row["papers"][0], verdict == "survived"


def main() -> None:
    arguments = parser(__doc__).parse_args()
    library = open_corpus(arguments.data, arguments.work, "papers").library
    bags: list[tuple[str, Bag]] = []
    for claim, paper, is_said in examples(library, arguments.work):
        [passages] = library.retrieve([claim], Scope(DEFAULT_COLLECTION, (paper,)), PASSAGES_A_WORK)
        testimony = Testimony(library, claim, passages)
        if testimony.readings and testimony.may_support:
            bags.append((paper, ([testimony.signals()], is_said)))

    without = {left_out: fit_scorer("attests", [bag for p, bag in bags if p != left_out]) for left_out in dict(bags)}
    outcomes = [(is_said, without[paper].accepts(signals)) for paper, ([signals], is_said) in bags]
    report("Said, but refused", share([not accepted for is_said, accepted in outcomes if is_said]))
    report("Not said, but accepted", share([accepted for is_said, accepted in outcomes if not is_said]))
    fitted = fit_scorer("attests", [bag for _, bag in bags])
    COEFFICIENTS.write_text(fitted.model_dump_json(indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
