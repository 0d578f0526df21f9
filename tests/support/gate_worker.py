"""A process that runs the real gate with a scripted opinion, and can be told where to die.

python -m tests.support.gate_worker LOG_FILE never|before|during|after|third gate RUN_ID FINDING_ID
python -m tests.support.gate_worker LOG_FILE never|before|during|after|third assay ARGUMENT...
"""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from assay.engines.base import Judgement, Label
from assay.engines.local import LocalEngine
from assay.store import findings as finding_store
from assay.tasks import falsify
from assay.tasks.workspace import workspace
from tests.support.notes import KELP_RESULT

ROOT = Path(__file__).parents[2]


def start(log: Path, death: str, *arguments: str) -> subprocess.Popen:
    command = [sys.executable, "-m", "tests.support.gate_worker", str(log), death, *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(command, cwd=ROOT, text=True, **pipes)


def narrowing_judge(log: Path, seconds: float = 0):
    """Weakens every claim, so that a second round would show as a second downgrade. Each call is a line in the log."""

    def judge(_engine, claim, passages, _rivals):
        with log.open("a") as lines:
            print(claim.text, file=lines)
        time.sleep(seconds)
        key = passages[0].key
        label = Label(passage_key=key, quote=KELP_RESULT, stance="narrows", strength=0.9)
        return Judgement(on_subject=[key], labels=[label])

    return judge


def _dying_after(function, calls: int = 1):
    made = []

    def call(*arguments):
        outcome = function(*arguments)
        made.append(outcome)
        if len(made) == calls:
            os.kill(os.getpid(), signal.SIGKILL)
        return outcome

    return call


def main(log: str, death: str, job: str, *arguments: str) -> None:
    LocalEngine.judge = narrowing_judge(Path(log), float(os.environ.get("JUDGE_SECONDS", 0)))
    if death in ("before", "third"):
        LocalEngine.judge = _dying_after(LocalEngine.judge, 3 if death == "third" else 1)
    elif death == "during":  # The verdict and its event are both written, and not yet committed.
        finding_store.insert_event = _dying_after(finding_store.insert_event)
    elif death == "after":
        finding_store.FindingStore.commit_round = _dying_after(finding_store.FindingStore.commit_round)

    if job == "assay":
        from assay.cli import main as assay

        sys.argv = ["assay", *arguments]
        assay()
    space = workspace()
    print("ready", flush=True)
    sys.stdin.readline()
    print(falsify.gate(space, space.run(arguments[0]), arguments[1]).verification.attempted_at.isoformat())


if __name__ == "__main__":
    main(*sys.argv[1:])
