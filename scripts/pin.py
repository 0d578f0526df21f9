"""Pins the installed versions of what pyproject.toml declares, and makes each pin its dependency's lower bound."""

import re
import tomllib
from collections.abc import Iterable
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).resolve().parents[1]
PYPROJECT = ROOT / "pyproject.toml"
CONSTRAINTS = ROOT / "constraints.txt"
HEADER = "# The versions that set-up installs. After changing pyproject.toml, `make constraints` rewrites this file."


def declared() -> list[str]:
    project = tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))["project"]
    return [*project["dependencies"], *(line for extra in project["optional-dependencies"].values() for line in extra)]


def installed_closure(requirements: Iterable[str]) -> dict[str, str]:
    """The versions of these and of all that they need, without a build's label such as `+cpu`."""
    versions: dict[str, str] = {}
    visited: set[tuple[str, str]] = set()
    waiting = [Requirement(line) for line in requirements]
    while waiting:
        requirement = waiting.pop()
        name = canonicalize_name(requirement.name)
        installed = distribution(name)
        versions[name] = Version(installed.version).public
        for extra in {"", *requirement.extras}:
            if (name, extra) not in visited:
                visited.add((name, extra))
                needs = map(Requirement, installed.requires or ())
                waiting += [need for need in needs if not need.marker or need.marker.evaluate({"extra": extra})]
    return versions


def main() -> None:
    versions = installed_closure(declared())
    pins = (f"{name}=={version}" for name, version in sorted(versions.items()))
    CONSTRAINTS.write_text("\n".join([HEADER, *pins, ""]), encoding="utf-8")
    text = PYPROJECT.read_text(encoding="utf-8")
    for line in declared():
        pinned = versions[canonicalize_name(Requirement(line).name)]
        text = text.replace(f'"{line}"', re.sub(r">=[\w.]+", f">={pinned}", f'"{line}"', count=1))
    PYPROJECT.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
