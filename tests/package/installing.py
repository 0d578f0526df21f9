"""Installs Assay in a new environment that borrows this one's dependencies, but cannot see the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from dataclasses import dataclass
from pathlib import Path

from tests.package.checkout import ROOT, project_files

PATIENCE = 300


def run(*command: object, **options) -> str:
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=PATIENCE, check=False, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_checkout(target: Path) -> Path:
    """As a fresh clone would be: without the links that set-up makes."""
    for path in project_files():
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / path, target / path, follow_symlinks=False)
    return target


def build_wheel(checkout: Path, output: Path, *options: str) -> Path:
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", output, *options, checkout)
    [wheel] = output.glob("*.whl")
    return wheel


def commit_all(checkout: Path) -> None:
    # Neither the developer's settings nor, inside a hook, their repository.
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    git = ("git", "-c", "user.name=Tests", "-c", "user.email=tests@example.org")
    for command in (["init"], ["add", "--all"], ["commit", "--message", "Copy"]):
        run(*git, *command, cwd=checkout, env=environment)


@dataclass(frozen=True)
class Installation:
    prefix: Path

    @classmethod
    def of(cls, requirement: str | Path, prefix: Path) -> "Installation":
        venv.create(prefix, symlinks=True)
        new = cls(prefix)
        # A folder named in a .pth file has its own .pth files ignored, so the editable install stays out.
        (new.packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        offline = ("--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir")
        pip = (new.program("python"), "-m", "pip")
        run(*pip, "install", *offline, "--ignore-installed", requirement, cwd=prefix, env=new.environment())
        return new

    @property
    def packages(self) -> Path:
        return Path(sysconfig.get_path("purelib", "venv", {"base": self.prefix}))

    def program(self, name: str) -> Path:
        return self.prefix / "bin" / name

    def environment(self) -> dict[str, str]:
        """That of a user who has no Prefect server, and has not activated the environment."""
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("PREFECT_", "PYTHON"))}
        path = [folder for folder in os.get_exec_path() if not Path(folder).is_relative_to(sys.prefix)]
        return kept | {"PATH": os.pathsep.join(path), "VIRTUAL_ENV": ""}

    def files(self) -> dict[str, bytes]:
        found = (path for path in (self.packages / "assay").rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(self.packages).as_posix(): path.read_bytes() for path in found}
