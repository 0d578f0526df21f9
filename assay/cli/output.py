"""Data goes to stdout; progress and errors go to stderr. Sources' text cannot act on the terminal in either."""

import io
import json
import logging
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from assay.progress import log
from assay.reports.escaping import without_controls

if TYPE_CHECKING:
    from rich.console import RenderableType

PARTIAL = 3
FAIL_ON_MATCHED = 4
MAX_WIDTH = 110

inert = without_controls


def say(message: str) -> None:
    print(" ".join(inert(message).split("\n")), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def show(*renderables: "RenderableType") -> None:
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False)
    console.width = min(console.width if console.is_terminal else MAX_WIDTH, MAX_WIDTH)
    with console.capture() as captured:
        for renderable in renderables:
            console.print(renderable)
    print(re.sub(r" +\n", "\n", captured.get()), end="", flush=True)


def show_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """One line a row, so that it can be piped. The last column takes what room it needs."""
    cells = [list(headers), *([" ".join(inert(str(cell or "")).split()) for cell in row] for row in rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(headers))]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def log_to_stderr() -> None:
    log.handlers = [_Stderr()]
    log.setLevel(logging.INFO)
    log.propagate = False
    logging.root.addHandler(logging.NullHandler())
    logging.captureWarnings(True)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
