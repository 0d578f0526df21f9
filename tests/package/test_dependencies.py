"""pyproject.toml, constraints.txt and the imports agree."""

import ast
import sys
from functools import cache
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from scripts.pin import CONSTRAINTS, declared, installed_closure
from tests.package.checkout import PACKAGE_OF_FOLDER, PYPROJECT, ROOT, shipped_files

DEVELOPMENT_FOLDERS = ("benchmarks", "live_tests", "scripts", "tests")
RUN_AS_PROGRAMS = {"build", "import-linter", "mypy", "ruff", "setuptools"}
# A benchmark runs this peer in an environment of its own.
INSTALLED_ELSEWHERE = {"paperqa"}
PINS = dict(line.split("==") for line in CONSTRAINTS.read_text(encoding="utf-8").splitlines()[1:])
providers = cache(packages_distributions)


def names(requirements):
    return {canonicalize_name(Requirement(line).name) for line in requirements}


def imported_by(*folders):
    """The distributions. A module that none provides stands for itself."""
    modules = set()
    for path in (path for folder in folders for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module.partition(".")[0])
    outside = modules - {"assay", *folders, *sys.stdlib_module_names}
    return {canonicalize_name(name) for module in outside for name in providers().get(module, [module])}


def test_the_package_declares_exactly_what_it_imports():
    assert imported_by(*PACKAGE_OF_FOLDER) == names(PYPROJECT["project"]["dependencies"])


def test_the_extras_declare_exactly_what_development_adds():
    base = names(PYPROJECT["project"]["dependencies"])
    used = (imported_by(*DEVELOPMENT_FOLDERS) | RUN_AS_PROGRAMS) - INSTALLED_ELSEWHERE
    assert used - base == names(declared()) - base


def test_each_lower_bound_is_the_pinned_version():
    for requirement in map(Requirement, declared()):
        bounds = [each.version for each in requirement.specifier if each.operator == ">="]
        assert bounds == [PINS.get(canonicalize_name(requirement.name))], f"{requirement}: run `make constraints`"


def test_the_pinned_versions_are_the_ones_under_test():
    installed = installed_closure(declared())
    # What PyTorch needs depends on the machine, so its GPU libraries have no pins.
    unpinned = installed.keys() - PINS.keys() - installed_closure(["torch"]).keys()
    assert not unpinned or sys.platform != "linux", f"{unpinned}: run `make constraints`"
    assert {name: version for name, version in installed.items() if PINS.get(name, version) != version} == {}


def test_every_folder_of_modules_is_listed_as_a_package():
    folders = {name.rpartition("/")[0].replace("/", ".") for name in shipped_files() if name.endswith(".py")}
    assert folders == set(PYPROJECT["tool"]["setuptools"]["packages"])
