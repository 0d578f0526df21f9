"""The baseline, an entailment model used plainly in PyTorch: python -m benchmarks.plain_gate CLAIMS_FILE

It takes the top three sources from Assay's first-stage search and the best three sentences of each by the reranker, and
falsifies a claim when P(contradiction) is over 0.5. For each claim it prints each source's stance, as JSON.
"""

import json
import sys
from pathlib import Path

import torch
from sentence_transformers import CrossEncoder

from assay.schemas.sources import DEFAULT_COLLECTION, Passage
from assay.store.passages import Scope
from assay.tasks.workspace import Workspace, workspace
from assay.text.sentences import sentences

TOP = 3


def sentences_by_source(space: Workspace, passages: list[Passage]) -> dict[str, list[str]]:
    """A whole abstract; or, of a paper, its best passages."""
    found: dict[str, list[str]] = {}
    for source_id in list(dict.fromkeys(passage.work.source_id for passage in passages))[:TOP]:
        best = [passage for passage in passages if passage.work.source_id == source_id][:TOP]
        whole = space.store.sources.snapshot(best[0].snapshot_id).text
        found[source_id] = sentences(whole if best[0].work.abstract_only else "\n".join(p.text for p in best))
    return found


def main(claims: list[str]) -> None:
    space = workspace()
    reranker = CrossEncoder("cross-encoder/ms-marco-MiniLM-L6-v2")
    model = CrossEncoder("MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", model_kwargs={"dtype": torch.float32})
    for claim, passages in zip(claims, space.library.retrieve(claims, Scope(DEFAULT_COLLECTION), 30), strict=True):
        stances = {}
        for source_id, texts in sentences_by_source(space, passages).items():
            best = [texts[int(found["corpus_id"])] for found in reranker.rank(claim, texts, top_k=TOP)]
            entailment, _, contradiction = model.predict([(text, claim) for text in best], apply_softmax=True).max(
                axis=0
            )
            if max(entailment, contradiction) > 0.5:
                stances[source_id] = "contradicts" if contradiction > 0.5 else "supports"
        print(json.dumps(stances))


if __name__ == "__main__":
    main(Path(sys.argv[1]).read_text(encoding="utf-8").splitlines())
