"""The `assay` command. Each command imports what it needs when it runs, so that quick ones stay quick."""

import os
import shutil
import sys
from contextlib import suppress
from typing import Annotated, NoReturn

import typer

from assay.cli import arxiv, calibrate, costs, doctor, findings, history, library, mcp, report, research, up
from assay.cli.output import log_to_stderr, say
from assay.errors import AssayError

NEARLY_FULL_BYTES = 4 * 2**20

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for commands in (research, library, history, report, findings, costs, calibrate, doctor, up, mcp):
    app.add_typer(commands.app)
app.add_typer(arxiv.app, name="arxiv")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"assay {version('assay')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Answer questions from papers, and try to disprove each finding before showing it."""


def main() -> None:
    log_to_stderr()
    try:
        app(prog_name="assay")
    except AssayError as error:
        _fail(str(error), error.exit_status)
    except OSError as error:
        _fail(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
    except Exception as error:
        if os.environ.get("ASSAY_DEBUG"):
            raise
        _fail(f"unexpected {type(error).__name__}: {error}. Set ASSAY_DEBUG=1 to see where.")


def _fail(message: str, status: int = 1) -> NoReturn:
    say(f"assay: {message}{_full_disk() if status == 1 else ''}")
    sys.exit(status)


def _full_disk() -> str:
    """SQLite, Chroma and Prefect each fail in their own way on a full disk, and few of those ways name it."""
    from assay.settings import load_settings

    with suppress(OSError, AssayError):
        if shutil.disk_usage(home := load_settings().home).free < NEARLY_FULL_BYTES:
            return f" The disk that holds {home} is full. Free some space and try again; what was stored is kept."
    return ""
