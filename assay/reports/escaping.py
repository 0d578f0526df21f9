"""Keeps users' and sources' text as text, in Markdown and wherever a control character could act."""

import re

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Renderers link these even when they are escaped, but not inside a code span.
_LINKABLE = re.compile(r"://|www\.|@\w|@[.-]|\w\.[a-z]{2}", re.IGNORECASE)
_TOKEN = re.compile(r"[^\s`|\\<>]+|\S")
_OPENS_A_BLOCK = re.compile(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-+=])")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {mark: f"\\{mark}" for mark in "\\`*_[]|~$#"})


def without_controls(text: str) -> str:
    """Keeps line breaks."""
    return "\n".join(_CONTROL.sub(" ", line) for line in text.split("\n"))


def one_line(text: str) -> str:
    return " ".join(without_controls(text).split())


def markdown_text(text: str) -> str:
    """One line that shows as `text` in a paragraph, heading or table cell: no HTML, image, link or autolink."""
    return _OPENS_A_BLOCK.sub(r"\1\\\2", _TOKEN.sub(_inert, one_line(text)))


def _inert(token: re.Match[str]) -> str:
    return f"`{token[0]}`" if _LINKABLE.search(token[0]) else token[0].translate(_ESCAPES)
