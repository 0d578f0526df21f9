"""The commands that README.md and docs/ show. A command that names a new file or address needs a stand-in."""

import re
from contextlib import suppress
from pathlib import Path

import pytest
import typer

from assay.calibration.sets import standard_set
from assay.cli import app
from assay.cli.output import FAIL_ON_MATCHED
from assay.settings import Settings
from tests.fixtures.worksheets import rate_every_answer
from tests.package.checkout import ROOT
from tests.package.shell_blocks import PAGES, documented, shell_lines
from tests.package.stand_ins import outside_world, write_files

# These serve until they are stopped, so here they are only parsed. Tests of their own run them.
SERVERS = {"up", "mcp"}
EXAMPLE_RUN = "431c8bc1"


def parse(arguments):
    command, remaining = typer.main.get_command(app), list(arguments)
    while remaining and hasattr(command, "commands") and not remaining[0].startswith("-"):
        command = command.commands[remaining.pop(0)]
    with suppress(typer.Exit):
        command.make_context("assay", remaining)


def test_every_command_fits_the_real_command_line(subtests):
    assert documented("assay")
    for command in documented("assay"):
        with subtests.test(str(command)):
            parse(command.arguments)


@pytest.mark.parametrize(
    ("wrong", "complaint"), [("up --prot 1", "--prot"), ("up --port many", "integer"), ("calibrate fit", "fit")]
)
def test_a_wrong_command_would_be_noticed(wrong, complaint):
    with pytest.raises(Exception, match=complaint):
        parse(wrong.split())


def test_every_make_target_and_setting_exists():
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(encoding="utf-8"), re.MULTILINE)
    shown = {word for command in documented("make") for word in command.arguments if "=" not in word}
    assert shown - set(targets) == set()
    variables = re.findall(r"\bASSAY_(\w+)", "\n".join(line for page in PAGES for line in shell_lines(page)))
    assert {name.lower() for name in variables} - {"debug", *Settings.model_fields} == set()


@pytest.fixture
def stand_ins(assay, arxiv, claude, prefect_server, tmp_path, monkeypatch):
    """Sets the scene, and gives what to type in place of what the docs show."""
    write_files(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    short = standard_set().model_copy(update={"cases": standard_set().cases[:1]})
    monkeypatch.setattr("assay.tasks.calibration_plan.standard_set", lambda: short)
    assert assay("add", "papers", "notes.md").status == 0
    finding, _ = assay("check", "--file", "claims.txt", "--sources", "library", "--json").json_lines()
    with outside_world(arxiv, claude, monkeypatch) as addresses:
        yield addresses | {"~/": "./", EXAMPLE_RUN: finding["extensions"]["assay"]["trace_id"][:8]}


def as_typed_here(argument, stand_ins):
    for shown, stand_in in stand_ins.items():
        argument = argument.replace(shown, stand_in)
    # Assay asks ASSAY_ARXIV_URL for a paper that is named by its address on arXiv.
    assert not re.match(r"https?://(?!127\.0\.0\.1:|arxiv\.org/abs/)", argument), f"{argument} has no stand-in"
    return argument


@pytest.mark.docs
def test_every_command_runs_in_the_order_of_reading(assay, stand_ins, subtests):
    for command in (each for each in documented("assay") if each.arguments[0] not in SERVERS):
        with subtests.test(str(command)):
            arguments = [as_typed_here(argument, stand_ins) for argument in command.arguments]
            outcome = assay(*arguments)
            assert outcome.status in ({0, FAIL_ON_MATCHED} if "--fail-on" in arguments else {0}), outcome
            if arguments == ["calibrate", "worksheet"]:
                rate_every_answer(Path("worksheet.csv"), 1)
