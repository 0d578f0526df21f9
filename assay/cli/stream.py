"""Prints a run's findings in their order, each as soon as it and those before it have a verdict."""

import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from assay.cli.output import print_json, show
from assay.cli.render import finding_view
from assay.runs.run import Run

POLL_SECONDS = 0.25


@contextmanager
def streaming_findings(run: Run, *, as_json: bool) -> Iterator[None]:
    waiting = deque(run.store.findings.ids_of_run(run.id))
    stopped = threading.Event()

    def print_ready(*, pending_too: bool) -> None:
        while waiting and ((finding := run.store.findings.get(waiting[0])).attempted or pending_too):
            waiting.popleft()
            if as_json:
                print_json(finding.model_dump(mode="json"))
            else:
                show(finding_view(finding), "")

    def follow() -> None:
        while not stopped.wait(POLL_SECONDS):
            print_ready(pending_too=False)

    with ThreadPoolExecutor(1) as pool:
        following = pool.submit(follow)
        try:
            yield
        finally:
            stopped.set()
    following.result()
    print_ready(pending_too=True)
