"""Every test gets a home of its own and an arXiv on loopback, and nothing of the developer's settings."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from hypothesis import settings

from assay.library.files import add_paths
from assay.schemas.sources import DEFAULT_COLLECTION, Work
from assay.tasks import workspace as workspaces
from tests.support import cli
from tests.support.anthropic_server import AnthropicServer
from tests.support.arxiv_server import ArxivServer
from tests.support.environment import Sandbox
from tests.support.researcher import Researcher

SANDBOX = pytest.StashKey[Sandbox]()

settings.register_profile("quick", max_examples=50, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def pytest_configure(config):
    """Before collection, since Prefect reads its settings when it is imported."""
    config.stash[SANDBOX] = sandbox = Sandbox()
    config.add_cleanup(sandbox.close)


@pytest.fixture(scope="session")
def sandbox(pytestconfig) -> Sandbox:
    return pytestconfig.stash[SANDBOX]


@pytest.fixture(scope="session")
def prefect_server(sandbox) -> Iterator[None]:
    """The run's one Prefect server, which every test that starts a flow needs."""
    with sandbox.prefect_server():
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch) -> Iterator[Path]:
    path = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("ASSAY_HOME", os.fspath(path))
    yield path
    workspaces._open.cache_clear()


@pytest.fixture(autouse=True)
def arxiv(monkeypatch) -> Iterator[ArxivServer]:
    with ArxivServer() as server:
        monkeypatch.setenv("ASSAY_ARXIV_URL", server.url)
        yield server


@pytest.fixture
def claude(monkeypatch) -> Iterator[AnthropicServer]:
    with AnthropicServer() as server:
        server.brain = Researcher()
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", server.key)
        yield server


@pytest.fixture
def space(home, arxiv) -> workspaces.Workspace:
    return workspaces.workspace()


@pytest.fixture
def add_notes(space, tmp_path_factory) -> Callable[..., dict[str, Work]]:
    """`add_notes(name=markdown, ...)` adds notes to the library, and returns their works by name."""
    folder = tmp_path_factory.mktemp("notes").resolve()

    def add(**notes: str) -> dict[str, Work]:
        paths = {name: folder / f"{name}.md" for name in notes}
        for name, path in paths.items():
            path.write_text(notes[name], encoding="utf-8")
        report = add_paths(space.library, list(paths.values()), DEFAULT_COLLECTION, parse_timeout=60)
        assert report.problems == []
        held = {holding.path: holding.work for holding in space.store.sources.holdings(DEFAULT_COLLECTION)}
        return {name: held[str(path)] for name, path in paths.items()}

    return add


@pytest.fixture
def assay() -> Callable[..., cli.Outcome]:
    """Runs the command in this process: `assay("list", "--json")`."""
    return cli.in_process
