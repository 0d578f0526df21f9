"""What the runtimes have in common."""

from collections.abc import Sequence
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from tokenizers import Encoding

Floats = NDArray[np.float32]
Job = Literal["embed", "classify", "read"]


class ModelCard(BaseModel):
    max_tokens: int
    labels: list[str] = []
    prompts: dict[str, str] = {}


class Network(Protocol):
    card: ModelCard
    tokenizer_json: str

    def run(self, inputs: Sequence[Encoding]) -> list[Floats]:
        """For each input: its embedding, its class logits, or a (start, end) pair of logits a token."""


def softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True), dtype=np.float32)
