"""Converts a model for ONNX Runtime: `python -m assay.inference.export JOB MODEL_FOLDER TARGET_FOLDER`.

It runs as a process of its own, so that PyTorch's memory is returned afterwards.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

import numpy as np
import onnx
import onnxruntime
import torch
from tokenizers import Encoding, Tokenizer
from transformers import PreTrainedModel

from assay.inference.network import Floats, Job, softmax
from assay.inference.onnx_network import CARD_FILE, GRAPH_FILE, TOKENIZER_FILE, OnnxNetwork
from assay.inference.quantize import quantize
from assay.inference.reference import TorchNetwork

# The mean distance from the reference that an export may have on the samples; see `_distance`.
TOLERANCE = {"embed": 0.01, "classify": 0.06, "read": 0.1}
SAMPLES = [
    ("When did the bridge open?", "The bridge, which two councillors opposed, opened in 1932 after six years of work."),
    ("Warmer water reduced the growth of kelp by 14% in all three regions.", "Kelp grows faster in warm water."),
    ("The theorem is proved in Section 3, by compactness.", "The theorem has a proof."),
    ("Who signed the treaty?", "Rain fell on most days that autumn. " * 20 + "The treaty was signed by the regent."),
]


def export(job: Job, folder: Path, target: Path) -> None:
    """Writes the int8 graph where it agrees with the reference, else the float one."""
    with TemporaryDirectory(dir=target.parent) as scratch:
        traced, folded = Path(scratch, "traced.onnx"), Path(scratch, "folded.onnx")
        samples, expected = _trace(job, folder, traced, target)
        _fold_constants(traced, folded)
        for int8 in (True, False):
            _save(folded, target, int8=int8)
            actual = OnnxNetwork(target).run(samples)
            if np.mean([_distance(job, *pair) for pair in zip(actual, expected, strict=True)]) <= TOLERANCE[job]:
                return
    sys.exit("the converted model does not agree with the original")


def _trace(job: Job, folder: Path, graph: Path, target: Path) -> tuple[list[Encoding], list[Floats]]:
    network = TorchNetwork(job, folder, "cpu")
    (target / CARD_FILE).write_text(network.card.model_dump_json(), encoding="utf-8")
    (target / TOKENIZER_FILE).write_text(network.tokenizer_json, encoding="utf-8")
    tokenizer = Tokenizer.from_str(network.tokenizer_json)
    tokenizer.no_padding()
    tokenizer.enable_truncation(network.card.max_tokens)
    samples = [tokenizer.encode(" ".join(pair)) if job == "embed" else tokenizer.encode(*pair) for pair in SAMPLES]
    expected = network.run(samples)
    for module in network.module.modules():
        if isinstance(module, PreTrainedModel):
            module.set_attn_implementation("eager")  # The fused kind is traced with masking steps that cost a seventh.

    first = samples[0]
    example = {"input_ids": first.ids, "token_type_ids": first.type_ids}  # Nothing is padded, so no mask.
    torch.onnx.export(
        network.module,
        tuple(torch.tensor([values]) for values in example.values()),
        str(graph),
        input_names=list(example),
        dynamic_axes={name: {1: "tokens"} for name in example},
        opset_version=17,
        dynamo=False,
    )
    return samples, expected


def _fold_constants(source: Path, target: Path) -> None:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(target)
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "folded.weights")
    options.add_session_config_entry("session.disable_prepacking", "1")
    onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])


def _save(source: Path, target: Path, *, int8: bool) -> None:
    model = onnx.load(source)
    if int8:
        quantize(model)
    # Weights in a file of their own are mapped into memory, so most of a large vocabulary is never read.
    (target / "weights").unlink(missing_ok=True)
    onnx.save(model, target / GRAPH_FILE, save_as_external_data=True, location="weights")


def _distance(job: Job, actual: Floats, expected: Floats) -> float:
    if job == "embed":
        return float(1 - actual @ expected / np.linalg.norm(actual) / np.linalg.norm(expected))
    if expected.size == 1:
        return float(np.abs(actual - expected).max() / 10)  # A reranker's scores run from about -10 to 10.
    return float(np.abs(softmax(actual.T) - softmax(expected.T)).max())


if __name__ == "__main__":
    export(cast(Job, sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]))
