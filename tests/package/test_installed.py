"""The package as users get it: from a wheel built in a checkout, and from git."""

import json
import re
import subprocess
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from prefect.client.orchestration import SyncPrefectClient

from tests.package.checkout import PACKAGE_OF_FOLDER, PYPROJECT, shipped_files
from tests.package.installing import PATIENCE, Installation, build_wheel, commit_all, copy_checkout, run
from tests.support.notes import KELP, KELP_RESULT, QUESTION

pytestmark = pytest.mark.package
MAPPED_FOLDERS = sorted(PACKAGE_OF_FOLDER.keys() - {"assay"})


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    checkout = copy_checkout(tmp_path_factory.mktemp("checkout"))
    run("make", *(f"assay/{folder}" for folder in MAPPED_FOLDERS), cwd=checkout)
    return {
        "direct": build_wheel(checkout, tmp_path_factory.mktemp("dist"), "--wheel"),
        "through an sdist": build_wheel(checkout, tmp_path_factory.mktemp("dist")),
    }


@pytest.fixture(scope="module")
def installations(wheels, tmp_path_factory):
    commit_all(clone := copy_checkout(tmp_path_factory.mktemp("clone")))
    routes = {"wheel": wheels["direct"], "git": f"git+{clone.as_uri()}"}
    return {route: Installation.of(source, tmp_path_factory.mktemp(route)) for route, source in routes.items()}


@pytest.mark.parametrize("built", ["direct", "through an sdist"])
def test_the_wheel_holds_every_module_and_data_file_under_one_name(wheels, built):
    metadata = f"assay-{PYPROJECT['project']['version']}.dist-info/"
    with zipfile.ZipFile(wheels[built]) as wheel:
        assert sorted(name for name in wheel.namelist() if not name.startswith(metadata)) == sorted(shipped_files())
        assert wheel.read(f"{metadata}top_level.txt").split() == [b"assay"]


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_each_route_installs_the_same_files_and_finds_the_packaged_notes(installations, route, tmp_path):
    installed = installations[route]
    assert installed.files() == {name: path.read_bytes() for name, path in shipped_files().items()}
    script = "from assay.calibration.sets import *; assert regression_set().cases; print(EXAMPLE_NOTES)"
    notes = Path(run(installed.program("python"), "-c", script, cwd=tmp_path, env=installed.environment()).strip())
    assert notes.is_relative_to(installed.packages)
    assert (notes / "bert.md").is_file()


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.5)
    return value


@contextmanager
def served(assay, log, **where):
    """Runs `assay up`, and gives a client of its server."""
    with log.open("wb") as out, subprocess.Popen([assay, "up", "--port", "0"], stdout=out, stderr=out, **where) as up:
        try:
            eventually(lambda: "Assay is up" in log.read_text() or up.poll() is not None)
            assert up.poll() is None, log.read_text()
            with SyncPrefectClient(re.search(r"UI: (\S+)", log.read_text())[1] + "/api") as client:
                yield client
        finally:
            up.terminate()


def write_own_packages(folder):
    for name in MAPPED_FOLDERS:
        (folder / name).mkdir(parents=True)
        (folder / name / "__init__.py").write_text(f"raise SystemExit('Assay imported the user\\'s own {name}')")


# The routes install the same bytes, so each needs to be run in only one of the two surroundings.
@pytest.mark.parametrize(("route", "surroundings"), [("wheel", "own packages"), ("git", "empty")])
def test_it_answers_serves_and_calibrates_away_from_the_checkout(installations, route, surroundings, tmp_path):
    installed, folder = installations[route], tmp_path / "work"
    folder.mkdir()
    environment = installed.environment() | {"ASSAY_SOURCES": "library"}
    if surroundings == "own packages":
        write_own_packages(folder)
        write_own_packages(tmp_path / "lib")
        environment["PYTHONPATH"] = f"{folder}:{tmp_path / 'lib'}"
    assay, where = installed.program("assay"), {"cwd": folder, "env": environment}
    (note := tmp_path / "kelp.md").write_text(KELP)
    (questions := tmp_path / "questions.csv").write_text(f"question,answers\n{QUESTION},cold water increases\n")

    result = json.loads(run(assay, "ask", QUESTION, "--from", note, "--output", "answer.html", "--json", **where))
    assert KELP_RESULT in result["answer"]
    assert KELP_RESULT in (folder / "answer.html").read_text(encoding="utf-8")

    with served(assay, tmp_path / "up.log", **where) as client:
        deployment = client.read_deployment_by_name("research/default")
        started = client.create_flow_run_from_deployment(deployment.id, parameters={"question": QUESTION})
        night = json.loads(run(assay, "calibrate", "run", "--questions", questions, "--json", **where))
        end = eventually(lambda: (state := client.read_flow_run(started.id).state).is_final() and state)
    assert [score["passed"] for score in night["scores"]] == [True]
    assert end.name == "Completed", end.message
    assert KELP_RESULT in json.loads(run(assay, "replay", started.id, "--json", **where))["answer"]
