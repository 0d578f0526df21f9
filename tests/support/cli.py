"""Runs the `assay` command, in this process or in one of its own."""

import io
import json
import logging
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

import pytest

from assay.cli import main
from assay.progress import log


@dataclass(frozen=True)
class Outcome:
    status: int
    out: str
    err: str

    def json_lines(self, status: int = 0) -> list:
        assert self.status == status, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    def json(self, status: int = 0):
        [value] = self.json_lines(status)
        return value

    def refusal(self) -> str:
        """The one line that bad input gets."""
        assert (self.status, self.out, len(self.err.splitlines())) == (2, "", 1), self
        return self.err


def in_process(*arguments: object) -> Outcome:
    out, err = io.StringIO(), io.StringIO()
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
        patch.setattr(sys, "argv", ["assay", *map(str, arguments)])
        # The command sets up logging for a process of its own, so these are put back afterwards.
        patch.setattr(log, "handlers", [])
        patch.setattr(log, "propagate", True)
        with pytest.raises(SystemExit) as stopped:
            main()
        logging.captureWarnings(False)
    return Outcome(stopped.value.code, out.getvalue(), err.getvalue())


def in_subprocess(*arguments: object, python_options: tuple[str, ...] = ()) -> Outcome:
    """As a user with no Prefect server runs it."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    command = [sys.executable, *python_options, "-m", "assay", *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600, check=False)
    return Outcome(done.returncode, done.stdout, done.stderr)
