"""The models, by what they do. Each is loaded when it is first used."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
from tokenizers import Encoding, Tokenizer

from assay.errors import ModelError
from assay.inference.loading import load_network, prepare
from assay.inference.network import Floats, Job, Network, softmax
from assay.settings import Settings
from assay.text.words import american

# Families that need prefixes and do not declare them, as (query, passage).
_PREFIXES = {"e5-": ("query: ", "passage: "), "nomic-embed-text": ("search_query: ", "search_document: ")}
MAX_ANSWER_TOKENS = 40
REMEMBERED_PAIRS = 20_000


@dataclass
class Model:
    job: ClassVar[Job]
    name: str
    settings: Settings

    @property
    def network(self) -> Network:
        return load_network(self.job, self.name, self.settings)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_str(self.network.tokenizer_json)
        tokenizer.no_padding()
        tokenizer.enable_truncation(self.network.card.max_tokens)
        tokenizer.encode_special_tokens = True  # A paper that prints "[SEP]" is not giving the model a separator.
        return tokenizer


class Embedder(Model):
    job = "embed"

    @cached_property
    def fingerprint(self) -> str:
        """Differs whenever vectors would not be comparable."""
        identity = (self.name, self.settings.passage_prefix)
        return hashlib.sha256(repr(identity).encode()).hexdigest()[:12]

    @cached_property
    def capacity(self) -> int:
        """How many tokens of a passage the model reads."""
        return self.network.card.max_tokens - len(self.tokenizer.encode(self._prefixes[1]))

    def count_tokens(self, text: str) -> int:
        """Exact up to the model's limit, and more than `capacity` beyond it."""
        return len(self.tokenizer.encode(text, add_special_tokens=False))

    def clip(self, text: str, tokens: int) -> str:
        offsets = self.tokenizer.encode(text, add_special_tokens=False).offsets
        return text if len(offsets) <= tokens else text[: offsets[tokens][0]]

    def embed_queries(self, queries: Sequence[str]) -> Floats:
        return self._embed(self._prefixes[0], queries)

    def embed_passages(self, passages: Sequence[str]) -> Floats:
        return self._embed(self._prefixes[1], passages)

    def _embed(self, prefix: str, texts: Sequence[str]) -> Floats:
        vectors = np.array(self.network.run([self.tokenizer.encode(prefix + text) for text in texts]))
        return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), dtype=np.float32)

    @cached_property
    def _prefixes(self) -> tuple[str, str]:
        query, passage = next((pair for family, pair in _PREFIXES.items() if family in self.name.lower()), ("", ""))
        prompts = self.network.card.prompts
        query, passage = prompts.get("query", query), prompts.get("document", prompts.get("passage", passage))
        chosen_query, chosen_passage = self.settings.query_prefix, self.settings.passage_prefix
        return query if chosen_query is None else chosen_query, passage if chosen_passage is None else chosen_passage


@dataclass
class PairClassifier(Model):
    """Remembers its latest results, because the steps of a run ask about the same pairs."""

    job = "classify"
    _known: dict[tuple[str, str], Floats] = field(default_factory=dict, repr=False)

    def logits(self, pairs: Sequence[tuple[str, str]]) -> list[Floats]:
        known = self._known
        if len(known) > REMEMBERED_PAIRS:
            known = self._known = {}  # Replaced and not cleared, since other threads are reading it.
        if new := [pair for pair in dict.fromkeys(pairs) if pair not in known]:
            known.update(zip(new, self.network.run([self.tokenizer.encode(*pair) for pair in new]), strict=True))
        return [known[pair] for pair in pairs]


class Reranker(PairClassifier):
    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """Relevance logits: above 0 is likely relevant."""
        return [float(logits[0]) for logits in self.logits([(american(query), american(text)) for text in texts])]


class Inference(NamedTuple):
    entailment: float
    neutral: float
    contradiction: float


class Entailment(PairClassifier):
    def judge(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """Class probabilities for each (premise, hypothesis)."""
        labels = self.network.card.labels
        if sorted(labels) != sorted(Inference._fields):
            raise ModelError(f"{self.name} is not a three-way entailment model. Choose one that is.")
        return [Inference(**dict(zip(labels, softmax(row).tolist(), strict=True))) for row in self.logits(pairs)]


class AnswerSpan(NamedTuple):
    start: int
    end: int
    margin: float
    """How far the span's logit is above that of "no answer here"."""


class Reader(Model):
    job = "read"

    def read(self, question: str, texts: Sequence[str]) -> list[AnswerSpan]:
        encodings = [self.tokenizer.encode(question, text) for text in texts]
        return [_best_span(*pair) for pair in zip(encodings, self.network.run(encodings), strict=True)]


def _best_span(encoding: Encoding, logits: Floats) -> AnswerSpan:
    tokens = [index for index, part in enumerate(encoding.sequence_ids) if part == 1]
    scores = logits[tokens, 0][:, None] + logits[tokens, 1][None, :]
    lengths = np.arange(len(tokens))[None, :] - np.arange(len(tokens))[:, None]
    scores[(lengths < 0) | (lengths >= MAX_ANSWER_TOKENS)] = -np.inf
    first, last = np.unravel_index(scores.argmax(), scores.shape)
    offsets = encoding.offsets
    return AnswerSpan(offsets[tokens[first]][0], offsets[tokens[last]][1], float(scores.max() - logits[0].sum()))


class Models:
    def __init__(self, settings: Settings) -> None:
        self.embedder = Embedder(settings.embedding_model, settings)
        self.reranker = Reranker(settings.reranker_model, settings)
        self.reader = Reader(settings.reader_model, settings)
        self.entailment = Entailment(settings.entailment_model, settings)
        self.second_opinion = Entailment(settings.second_opinion_model, settings)

    def preload(self, *, reader: bool, second_opinion: bool = True) -> None:
        """Gets the models' files now, and loads them in the background, beside other start-up work."""
        models = (
            self.embedder,
            self.reranker,
            *([self.reader] if reader else []),
            self.entailment,
            *([self.second_opinion] if second_opinion else []),
        )
        for model in models:
            prepare(model.job, model.name, model.settings)
        loader = ThreadPoolExecutor(1, thread_name_prefix="assay-loading")
        for model in models:
            loader.submit(getattr, model, "tokenizer")  # One that fails here fails again, aloud, when it is used.
        loader.shutdown(wait=False)
