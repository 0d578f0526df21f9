"""Reads the commands out of the docs' shell blocks."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, groupby
from pathlib import Path

from markdown_it import MarkdownIt

from tests.package.checkout import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_SEPARATORS = {"|", "&", "&&", "||", ";"}
_ASSIGNMENT = re.compile(r"\w+=")


@dataclass(frozen=True)
class Command:
    page: str
    program: str
    arguments: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.page}: {shlex.join([self.program, *self.arguments])}"


def documented(program: str) -> list[Command]:
    """In the order of reading, without redirections and leading variables."""
    return [command for page in PAGES for command in _commands(page) if command.program == program]


def shell_lines(page: Path) -> Iterator[str]:
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if token.type == "fence" and token.info in ("sh", "bash", "shell"):
            yield from token.content.replace("\\\n", " ").splitlines()


def _commands(page: Path) -> Iterator[Command]:
    for line in shell_lines(page):
        for is_separator, group in groupby(shlex.split(line, comments=True), _SEPARATORS.__contains__):
            words = list(dropwhile(_ASSIGNMENT.match, group))
            end = next((index for index, word in enumerate(words) if re.match(r"\d?[<>]", word)), len(words))
            if end and not is_separator:
                yield Command(page.name, Path(words[0]).name, tuple(words[1:end]))
