"""Finds a model's files, downloading them from Hugging Face the first time."""

from logging import ERROR
from pathlib import Path

import huggingface_hub
from huggingface_hub.errors import LocalEntryNotFoundError
from huggingface_hub.utils import logging
from huggingface_hub.utils.tqdm import disable_progress_bars

from assay.errors import ModelError
from assay.progress import Progress, log

_SMALL_FILES = (".json", ".txt", ".model")
_OTHER_RUNTIMES = ("onnx/", "openvino/")


def model_folder(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name)
    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True
    disable_progress_bars()
    logging.set_verbosity(ERROR)
    try:
        return _cached(name) or _download(name)
    except Exception as error:  # The hub's client raises its transport's errors as well as its own.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(f"Cannot download the model {name} ({cause}). Check its name and the network.") from error


def is_downloaded(name: str) -> bool:
    try:
        return Path(name).is_dir() or _cached(name) is not None
    except ValueError:  # Neither a folder nor a name that the hub could have.
        return False


def _cached(name: str) -> Path | None:
    for weights in ("model.safetensors", "pytorch_model.bin"):
        try:
            return Path(huggingface_hub.hf_hub_download(name, weights, local_files_only=True)).parent
        except LocalEntryNotFoundError:
            continue
    return None


def _download(name: str) -> Path:
    files = [file for file in huggingface_hub.list_repo_files(name) if not file.startswith(_OTHER_RUNTIMES)]
    weights = [file for file in files if file.endswith(".safetensors")] or [f for f in files if f.endswith(".bin")]
    # The main weights come last, so that their presence shows a finished download.
    wanted = [file for file in files if file.endswith(_SMALL_FILES)] + sorted(weights, key=lambda f: "/" not in f)
    sizes = [huggingface_hub.hf_hub_download(name, file, dry_run=True).file_size or 0 for file in wanted]
    log.info("Downloading the model %s (%.0f MB), once", name, sum(sizes) / 1e6)
    progress = Progress("Downloading (MB)", sum(sizes) // 10**6)
    for file, size in zip(wanted, sizes, strict=True):
        path = huggingface_hub.hf_hub_download(name, file)
        progress.advance(size // 10**6)
    return Path(path).parent
