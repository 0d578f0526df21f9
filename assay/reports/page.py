"""A report as one HTML file, which has no script and asks for nothing."""

import hashlib
from base64 import b64encode
from datetime import UTC
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from assay.reports import references, wording
from assay.reports.entries import stance_label
from assay.reports.escaping import without_controls
from assay.reports.report import Report
from assay.reports.timeline import duration


def html(report: Report) -> str:
    style = files("assay.reports").joinpath("templates/report.css").read_text(encoding="utf-8")
    style_hash = b64encode(hashlib.sha256(style.encode()).digest()).decode()
    anchors = {work.source_id: f"work-{number}" for number, work in enumerate(report.works, 1)}
    template = _environment().get_template("report.html")
    page = template.render(report=report, anchors=anchors, style=Markup(style), style_hash=Markup(style_hash))
    return without_controls(page) + "\n"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("assay.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(references=references, wording=wording, UTC=UTC)
    environment.filters.update(duration=duration, search_outcome=wording.search_outcome, stance_label=stance_label)
    return environment
