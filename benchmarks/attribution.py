"""Draft checking on the 30 papers: python -m benchmarks.attribution DATA_DIR

Each set of labelled sentences is checked as a Markdown draft by `assay check --document`. To make it ten pages long,
they are mixed with uncited claims and with sentences that have nothing to check.
"""

import random
from collections import Counter
from pathlib import Path

from assay.schemas.findings import Finding
from benchmarks import probes
from benchmarks.claims import cases, open_corpus
from benchmarks.measuring import assay, parser, report, share

WORDS_A_PAGE, PAGES = 500, 10
SENTENCES_TO_CHECK = 120
SENTENCES_A_PARAGRAPH = 5
OWN_PROSE = "In the next part of this paper we describe how we set up our own experiment, and why we made each choice."


def draft(sentences: list[str]) -> str:
    words_left = WORDS_A_PAGE * PAGES - sum(len(sentence.split()) for sentence in sentences)
    own = [OWN_PROSE] * (words_left // len(OWN_PROSE.split()))
    paragraphs = [" ".join(own[at : at + SENTENCES_A_PARAGRAPH]) for at in range(0, len(own), SENTENCES_A_PARAGRAPH)]
    paragraphs += sentences
    random.Random(0).shuffle(paragraphs)
    return "\n\n".join(paragraphs)


def labelled_sets(split: probes.Split) -> list[list[probes.Row]]:
    paths = (Path(__file__).parent / "data").glob(f"attributions_{split}*.jsonl")
    return [probes.json_lines(path) for path in sorted(paths)]


def report_errors(outcomes: list[tuple[str, str]]) -> None:
    wrong = [got not in ("supported", "uncited") for expected, got in outcomes if expected != "supported"]
    right = [got != "supported" for expected, got in outcomes if expected == "supported"]
    report("Wrong attributions caught", share(wrong))
    report("Right attributions flagged", share(right))
    report("The very status expected", share([got == expected for expected, got in outcomes]))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--split", choices=probes.SPLITS, default="report")
    arguments = options.parse_args()
    uncited = [case.claim for case in cases(arguments.data, "papers", arguments.split)]
    home, path = open_corpus(arguments.data, arguments.work, "papers").settings.home, arguments.work / "draft.md"

    outcomes: list[tuple[str, str]] = []
    hedged: set[str] = set()
    sets = labelled_sets(arguments.split)
    for rows in sets:
        sentences = [*(row["sentence"] for row in rows), *uncited][:SENTENCES_TO_CHECK]
        path.write_text(draft(sentences), encoding="utf-8")
        checked = assay(home, "check", "--document", path, "--json")
        findings = [Finding.model_validate_json(line) for line in checked.stdout.splitlines()]
        statuses = {f.content: f.assay.attribution.status for f in findings if f.assay.attribution}
        # A sentence that was not picked out, or whose citation was not seen, counts against Assay whichever it is.
        outcomes += [(row["expected"], statuses.get(row["sentence"], "uncited")) for row in rows]
        hedged |= {f.content for f in findings if f.assay.attribution and not f.assay.attribution.sure}
        cost = f"{checked.seconds:.0f} s, {checked.peak_gb:.2f} GB"
        report(f"{PAGES} pages, {len(findings)} sentences checked, {len(rows)} of them cited", cost)
        report_errors(outcomes[-len(rows) :])

    report("All drafts", f"{len(outcomes)} cited sentences")
    report_errors(outcomes)
    doubtful = [row for rows in sets for row in rows if row["sentence"] in hedged]
    report("Wrong, among those that only seem supported", share([row["expected"] != "supported" for row in doubtful]))
    for (expected, got), count in sorted(Counter(outcomes).items()):
        report(f"  {expected} → {got}", count)


if __name__ == "__main__":
    main()
