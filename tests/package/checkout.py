"""What the repository holds, less what git ignores."""

import subprocess
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PACKAGE_OF_FOLDER = {folder: name for name, folder in PYPROJECT["tool"]["setuptools"]["package-dir"].items()}


def project_files() -> list[Path]:
    """Relative to the root. Files that are not yet committed count too."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=ROOT, text=True).split("\0")
    return [Path(name) for name in names if name and (ROOT / name).exists()]


def shipped_files() -> dict[str, Path]:
    """Every file of the package's folders, by the name that it has when installed."""
    return {
        "/".join([*PACKAGE_OF_FOLDER[path.parts[0]].split("."), *path.parts[1:]]): ROOT / path
        for path in project_files()
        if path.parts[0] in PACKAGE_OF_FOLDER
    }
