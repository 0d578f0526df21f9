"""A fitted map from a record's features to the probability that it is right."""

import math
from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from assay.schemas.base import Record

# A claim is a finding that the user supplied. An engine's own findings are chosen to be true, and are another kind.
RecordKind = Literal["answer", "claim"]


class Calibrator(Record, protected_namespaces=()):
    name: str
    data: str = Field(description="The labels that it was fitted on, in words")
    kind: RecordKind
    model_id: str
    weights: dict[str, float]
    bias: float

    @property
    def label(self) -> str:
        return f"{self.name}, fitted on {self.data}"

    def probability(self, features: Mapping[str, float]) -> float:
        score = self.bias + sum(weight * features[name] for name, weight in self.weights.items())
        return round(1 / (1 + math.exp(-score)), 3)
