"""The `assay` command. Each command imports what it needs when it runs, so that quick ones stay quick."""

import os
import sys
from typing import Annotated

import typer

from assay.cli import arxiv, calibrate, costs, doctor, findings, history, library, report, research, up
from assay.cli.output import log_to_stderr, say
from assay.errors import AssayError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for commands in (research, library, history, report, findings, costs, calibrate, doctor, up):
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
        say(f"assay: {error}")
        sys.exit(error.exit_status)
    except OSError as error:
        say(f"assay: {error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
        sys.exit(1)
    except Exception as error:
        if os.environ.get("ASSAY_DEBUG"):
            raise
        say(f"assay: unexpected {type(error).__name__}: {error}. Set ASSAY_DEBUG=1 to see where.")
        sys.exit(1)
