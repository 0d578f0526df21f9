"""Runs an exported model on the CPU."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Encoding

from assay.inference.network import Floats, ModelCard

GRAPH_FILE = "model.onnx"
CARD_FILE = "card.json"
TOKENIZER_FILE = "tokenizer.json"

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# One input a core: nothing is padded, no thread waits for another, and no result depends on its batch.
_pool = ThreadPoolExecutor(CORES, thread_name_prefix="assay-model")

onnxruntime.disable_telemetry_events()


class OnnxNetwork:
    def __init__(self, folder: Path) -> None:
        self.card = ModelCard.model_validate_json((folder / CARD_FILE).read_bytes())
        self.tokenizer_json = (folder / TOKENIZER_FILE).read_text(encoding="utf-8")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(folder / GRAPH_FILE, options, providers=["CPUExecutionProvider"])
        self._input_names = [tensor.name for tensor in self._session.get_inputs()]

    def run(self, inputs: Sequence[Encoding]) -> list[Floats]:
        return list(_pool.map(self._run_one, inputs))

    def _run_one(self, encoding: Encoding) -> Floats:
        offered = {
            "input_ids": encoding.ids,
            "token_type_ids": encoding.type_ids,
            "attention_mask": encoding.attention_mask,
        }
        feed = {name: np.array([offered[name]], np.int64) for name in self._input_names}
        output: Floats = self._session.run(None, feed)[0][0]
        return output
