"""A report is sent on, so it names the user's files but not the folders that they are in."""

import re
from os.path import commonprefix
from pathlib import PurePath
from typing import Any, TypeVar

from assay.schemas.base import Record

R = TypeVar("R", bound=Record)

# The fields that hold Assay's own messages. Quotes and the user's sentences are never altered.
_MESSAGES = {"calibrator", "detail", "error", "problem", "unread", "verdict_basis", "warnings"}
# A folder's name may have spaces, but does not run on past a file's name or the end of a clause.
_FOLDER = r"(?:[^\s/\\]+(?<![.,:;])(?<!\.\w\w)(?<!\.\w\w\w)(?<!\.\w\w\w\w) ){0,5}[^\s/\\]+"
_FOLDERS = re.compile(
    rf"(?<![^\s\"'`“‘(\[=])(?:(?:file://|~|\.\.?)?/(?:{_FOLDER}/)+|[A-Za-z]:[/\\](?:{_FOLDER}[/\\])+)"
)


def shared_folder(files: list[str]) -> str:
    """What the paths of a draft's files begin with."""
    return re.sub(r"[^/\\]*$", "", commonprefix(files))  # noqa: RUF071


def without_folders(record: R, draft_folder: str = "") -> R:
    def clean(value: Any, field: str) -> Any:
        if isinstance(value, dict):
            return {name: clean(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [clean(item, field) for item in value]
        if isinstance(value, str) and field == "file":
            path = PurePath(value.removeprefix(draft_folder))
            return path.name if path.is_absolute() or ".." in path.parts else str(path)
        if isinstance(value, str) and field in _MESSAGES:
            return _FOLDERS.sub("", value.replace(draft_folder, "") if len(draft_folder) > 1 else value)
        return value

    return record.model_validate(clean(record.model_dump(mode="json"), ""))
