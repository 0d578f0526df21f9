"""Chooses a model's runtime, and loads each model once a process."""

import hashlib
import re
import shutil
import subprocess
import sys
import threading
from collections import defaultdict
from functools import cache
from pathlib import Path

from filelock import FileLock

from assay.errors import ModelError
from assay.inference.network import Job, Network
from assay.progress import log
from assay.settings import Runtime, Settings

EXPORT_FORMAT = 1

_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def prepare(job: Job, name: str, settings: Settings) -> None:
    """Downloads and converts a model, if that is still to be done."""
    if _uses_torch(settings.runtime):
        load_network(job, name, settings)
    else:
        _exported(job, name, settings.model_cache)


def is_prepared(job: Job, name: str, settings: Settings) -> bool:
    """Whether the model would load with no download and no conversion."""
    if _uses_torch(settings.runtime):
        from assay.inference.hub import is_downloaded

        return is_downloaded(name)
    return export_folder(job, name, settings.model_cache).is_dir()


def export_folder(job: Job, name: str, model_cache: Path) -> Path:
    digest = hashlib.sha256(f"{EXPORT_FORMAT} {job} {name}".encode()).hexdigest()[:8]
    return model_cache / f"{re.sub(r'[^A-Za-z0-9-]+', '_', Path(name).name)}-{digest}"


def load_network(job: Job, name: str, settings: Settings) -> Network:
    with _locks[name]:
        return _load(job, name, settings.runtime, settings.model_cache)


@cache
def _load(job: Job, name: str, runtime: Runtime, model_cache: Path) -> Network:
    if _uses_torch(runtime):
        from assay.inference.hub import model_folder
        from assay.inference.reference import TorchNetwork

        try:
            return TorchNetwork(job, model_folder(name), "cuda" if _has_gpu() else "cpu")
        except (OSError, ValueError) as error:
            raise ModelError(f"Cannot load the model {name}: {error}") from error

    from assay.inference.onnx_network import OnnxNetwork

    folder = _exported(job, name, model_cache)
    try:
        return OnnxNetwork(folder)
    except Exception as error:  # ONNX Runtime's errors have no base class of their own.
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise ModelError(f"Cannot load the model {name} ({cause}). Delete {folder} and it is made again.") from error


def _uses_torch(runtime: Runtime) -> bool:
    return runtime == "torch" or (runtime == "auto" and _has_gpu())


@cache
def _has_gpu() -> bool:
    if not shutil.which("nvidia-smi"):  # Spares other machines the import of PyTorch.
        return False
    import torch

    return torch.cuda.is_available()


def _exported(job: Job, name: str, model_cache: Path) -> Path:
    target = export_folder(job, name, model_cache)
    if not target.is_dir():
        model_cache.mkdir(parents=True, exist_ok=True)
        # One lock for all models: a conversion takes several times a model's size in memory.
        with FileLock(model_cache / "export.lock"):
            if not target.is_dir():
                _export(job, name, target)
    return target


def _export(job: Job, name: str, target: Path) -> None:
    from assay.inference.hub import model_folder

    folder = model_folder(name)
    log.info("Converting %s for this machine, once (up to a few minutes)", name)
    unfinished = target.with_suffix(".unfinished")
    unfinished.mkdir(exist_ok=True)
    command = [sys.executable, "-P", "-m", "assay.inference.export", job, str(folder), str(unfinished)]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)
    if done.returncode:
        shutil.rmtree(unfinished)
        cause = "it was killed, probably for memory" if done.returncode < 0 else done.stderr.strip().splitlines()[-1]
        raise ModelError(f"Cannot convert the model {name} ({cause}). Set ASSAY_RUNTIME=torch to run it unconverted.")
    unfinished.rename(target)
