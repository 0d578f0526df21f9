"""A run as a report in one of five formats, as text or in a file."""

import json
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from assay.errors import InputError
from assay.progress import log
from assay.reports import bibliography
from assay.reports.markdown import markdown
from assay.reports.report import Report
from assay.runs.run import Run
from assay.runs.writing import write_atomically

Format = Literal["html", "md", "json", "bibtex", "ris"]

SUFFIXES: dict[str, Format] = {
    ".html": "html",
    ".htm": "html",
    ".md": "md",
    ".markdown": "md",
    ".json": "json",
    ".bib": "bibtex",
    ".bibtex": "bibtex",
    ".ris": "ris",
}


def render(run: Run, format: Format) -> str:
    """The text has no control character but line breaks, so it is safe to print."""
    return _render(Report(run), format)


def format_for(path: Path) -> Format:
    if format := SUFFIXES.get(path.suffix.lower()):
        return format
    raise InputError(f"{path}: its suffix names no report format. End it in .html, .md, .json, .bib or .ris.")


def check_writable(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuses a path that could not take a report, or that is one of the run's `inputs`. It changes nothing."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a folder or a device. Name a file for the report.")
        if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
            raise InputError(f"The report would overwrite {path}, which is being read. Name another file.")
        if path.exists():
            path.open("ab").close()
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise _unwritable(path, error) from error


def write_report(run: Run, path: Path, format: Format | None = None) -> None:
    """The file is replaced whole or not at all."""
    format = format or format_for(path)
    check_writable(path)
    report = Report(run)
    if report.draft and path.name == report.draft.name and path.exists():
        raise InputError(f"{path} has the draft's name, and the report would overwrite it. Name another file.")
    text = _render(report, format)
    try:
        write_atomically(path.resolve(), text)
    except OSError as error:
        raise _unwritable(path, error) from error


def _render(report: Report, format: Format) -> str:
    if format == "html":
        from assay.reports.page import html

        return html(report)
    if format == "md":
        return markdown(report)
    if format == "json":
        draft = {"draft": report.draft.model_dump(mode="json")} if report.draft else {}
        return json.dumps(report.result.model_dump(mode="json") | draft, indent=2) + "\n"
    if not report.works:
        log.warning("The run cites no work, so the bibliography is empty.")
    write = bibliography.bibtex if format == "bibtex" else bibliography.ris
    return write(report.works, report.citation_keys)


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write {path}: {error.strerror}. Name a file in a folder that exists and is writable.")
