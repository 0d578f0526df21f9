"""Parses files in worker processes, so that a hang or a crash costs only the file that caused it.

Workers are plain subprocesses: multiprocessing would run the user's script again unless it had a `__main__` guard.
"""

import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple, Self

from pydantic import Field

from assay.errors import UnreadableFileError
from assay.library.extraction.formats import detect_format, extract
from assay.library.extraction.records import Extraction
from assay.schemas.base import Record
from assay.schemas.sources import Document

WORKER_COMMAND = (sys.executable, "-P", "-m", "assay.library.extraction.worker")


class Request(NamedTuple):
    data: bytes
    name: str
    time_limit: float


class Reply(Record):
    documents: list[Document] = Field(default_factory=list)
    error: str | None = None


class Extractor:
    """Reads up to `workers` files at once. Leaving the `with` block waits for them, unless an exception ends it."""

    def __init__(self, workers: int = 1, time_limit: float = 120) -> None:
        self._time_limit = time_limit
        self._threads = ThreadPoolExecutor(workers, thread_name_prefix="extraction")
        self._worker_of_thread: dict[int, _Worker] = {}
        self._lock = threading.Lock()
        self._abandoned = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            if error_type is None:
                self._threads.shutdown()
        finally:
            self._stop()

    def submit(self, data: bytes, name: str) -> Future[Extraction]:
        """The future raises UnreadableFileError if the file cannot be read, takes too long or crashes its parser."""
        return self._threads.submit(self._extract, data, name)

    def _extract(self, data: bytes, name: str) -> Extraction:
        if detect_format(data, name) not in ("pdf", "html"):
            return extract(data, name)
        reply = self._own_worker().ask(Request(data, name, self._time_limit))
        if reply.error:
            raise UnreadableFileError(reply.error)
        return Extraction(reply.documents)

    def _own_worker(self) -> "_Worker":
        with self._lock:
            if self._abandoned:
                raise UnreadableFileError("reading was interrupted; add the file again")
            worker = self._worker_of_thread.get(threading.get_ident())
            if worker and worker.is_alive():
                return worker
            if worker:
                worker.close()
            worker = self._worker_of_thread[threading.get_ident()] = _Worker()
            return worker

    def _stop(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self._abandoned = True
        for worker in self._worker_of_thread.values():
            worker.kill()
        self._threads.shutdown()
        for worker in self._worker_of_thread.values():
            worker.close()


class _Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            WORKER_COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )
        assert self._process.stdin
        assert self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._killed = False

    def ask(self, request: Request) -> Reply:
        timer = threading.Timer(request.time_limit, self.kill)
        timer.daemon = True
        timer.start()
        try:
            pickle.dump(request, self._requests)
            self._requests.flush()
            line = self._replies.readline()
        except BrokenPipeError:
            line = b""
        finally:
            timer.cancel()
        if line.endswith(b"\n"):
            return Reply.model_validate_json(line)
        cause = f"reading took longer than {request.time_limit:g} s" if self._killed else "the file crashed the parser"
        self.close()
        return Reply(error=f"{cause}; split the file, or save it again from another program")

    def is_alive(self) -> bool:
        return not self._killed and self._process.poll() is None

    def kill(self) -> None:
        self._killed = True
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        self._replies.close()
        with suppress(BrokenPipeError):  # Part of a request may be left unsent
            self._requests.close()
