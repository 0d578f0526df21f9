"""Fits the weights in `assay/engines/local/facts.py`, on the tuning split: python -m benchmarks.fit_facts DATA_DIR"""

from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from assay.engines.local.facts import Signals, candidates
from assay.schemas.sources import DEFAULT_COLLECTION
from assay.store.passages import Scope
from assay.tasks.desk import PASSAGES_A_QUERY, PASSAGES_A_WORK
from benchmarks import probes
from benchmarks.claims import open_corpus
from benchmarks.measuring import parser
from benchmarks.probes import contains_answer


def main() -> None:
    arguments = parser(__doc__).parse_args()
    library = open_corpus(arguments.data, arguments.work, "papers").library
    ours = probes.json_lines(Path(__file__).parent / "data" / "questions_tune.jsonl")

    examples = []
    for row in (*probes.questions(arguments.data, "tune"), *ours):
        passages = library.search(row["question"], Scope(DEFAULT_COLLECTION), PASSAGES_A_QUERY, PASSAGES_A_WORK)
        found = candidates(library, row["question"], passages)
        answers = np.array([contains_answer(excerpt.text, row["answers"]) for excerpt, _ in found])
        if answers.any():
            examples.append((np.array([signals for _, signals in found], float), answers))
    spread = np.vstack([signals for signals, _ in examples]).std(axis=0)

    def loss(weights: np.ndarray) -> float:
        """How unlikely it is that a softmax over a question's sentences picks an answer, plus a ridge penalty."""
        misses = (logsumexp(signals @ weights) - logsumexp(signals[answers] @ weights) for signals, answers in examples)
        return float(sum(misses) + np.sum((weights * spread) ** 2))

    print(Signals(*minimize(loss, np.zeros(len(spread))).x.round(2).tolist()))


if __name__ == "__main__":
    main()
