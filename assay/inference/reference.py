"""Models in PyTorch, as their makers ship them: the GPU runtime, and the source of each ONNX export."""

import threading
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import torch
import transformers
from sentence_transformers import CrossEncoder, SentenceTransformer
from tokenizers import Encoding
from torch.nn.utils.rnn import pad_sequence

from assay.inference.network import Floats, Job, ModelCard

BATCH_SIZE = 32
MAX_PAIR_TOKENS = 512


class Forward(torch.nn.Module):
    """Gives every job the same inputs and one output, which is what an export needs."""

    def __init__(self, job: Job, model: Any) -> None:
        super().__init__()
        self.job = job
        self.model = model

    def forward(
        self, input_ids: torch.Tensor, token_type_ids: torch.Tensor, attention_mask: torch.Tensor | None = None
    ) -> Any:
        features = {"input_ids": input_ids} | ({} if attention_mask is None else {"attention_mask": attention_mask})
        if self.job == "embed":
            return self.model(features)["sentence_embedding"]
        if getattr(self.model.config, "type_vocab_size", 0) > 1:
            features["token_type_ids"] = token_type_ids
        output = self.model(**features)
        return output.logits if self.job == "classify" else torch.stack([output.start_logits, output.end_logits], -1)


class TorchNetwork:
    def __init__(self, job: Job, folder: Path, device: str) -> None:
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        model, tokenizer, self.card = _load(job, str(folder))
        self.module = Forward(job, model).float().to(device).eval()
        self.tokenizer_json: str = tokenizer.backend_tokenizer.to_str()
        self._device = device
        self._lock = threading.Lock()

    def run(self, inputs: Sequence[Encoding]) -> list[Floats]:
        order = sorted(range(len(inputs)), key=lambda index: len(inputs[index]))
        batches = ([inputs[i] for i in order[start : start + BATCH_SIZE]] for start in range(0, len(order), BATCH_SIZE))
        outputs = dict(zip(order, chain.from_iterable(map(self._run_batch, batches)), strict=True))
        return [outputs[index] for index in range(len(inputs))]

    def _run_batch(self, batch: list[Encoding]) -> list[Floats]:
        columns = ([e.ids for e in batch], [e.type_ids for e in batch], [e.attention_mask for e in batch])
        tensors = [pad_sequence([torch.tensor(row) for row in rows], batch_first=True) for rows in columns]
        with self._lock, torch.inference_mode():
            outputs = self.module(*(tensor.to(self._device) for tensor in tensors)).cpu().numpy()
        if self.module.job == "read":
            return [output[: len(encoding)] for output, encoding in zip(outputs, batch, strict=True)]
        return list(outputs)


def _load(job: Job, folder: str) -> tuple[Any, Any, ModelCard]:
    if job == "embed":
        embedder = SentenceTransformer(folder, device="cpu")
        prompts = {name: prompt for name, prompt in embedder.prompts.items() if prompt}
        return embedder, embedder.tokenizer, ModelCard(max_tokens=embedder.max_seq_length or 512, prompts=prompts)
    if job == "classify":
        encoder = CrossEncoder(folder, device="cpu")
        model: Any = encoder.model
        labels = [label.lower() for _, label in sorted(model.config.id2label.items())]
        return model, encoder.tokenizer, ModelCard(max_tokens=MAX_PAIR_TOKENS, labels=labels)
    # sentence-transformers has no head for answer spans.
    reader = transformers.AutoModelForQuestionAnswering.from_pretrained(folder)
    return reader, transformers.AutoTokenizer.from_pretrained(folder), ModelCard(max_tokens=MAX_PAIR_TOKENS)
