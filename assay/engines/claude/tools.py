"""The tools of the gather loop: what Claude may ask for, and what it is shown in return."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from anthropic import transform_schema
from pydantic import Field, ValidationError

from assay.engines.base import Desk
from assay.engines.claude.prompting import described
from assay.errors import InputError, SourceUnavailableError
from assay.schemas.base import Record
from assay.schemas.sources import Candidate, Passage, SourceName

HITS_SHOWN = 5
PASSAGES_SHOWN = 4
SUMMARY_CHARS = 240
SECTIONS_SHOWN = 30


class ToolResult(Record):
    """In items, so that it can be shortened without breaking one."""

    items: list[dict[str, Any]]
    is_error: bool = False


class _Tool(Record):
    @abstractmethod
    def use(self, desk: Desk) -> list[dict[str, Any]]: ...


class Plan(_Tool):
    """Set the parts of the question. They are numbered from 1."""

    parts: list[str]

    def use(self, desk: Desk) -> list[dict[str, Any]]:
        return [{"parts": len(desk.divide(self.parts))}]


class Search(_Tool):
    """Search one source. The library gives passages; the others give hits to fetch."""

    source: SourceName
    query: str
    part: int = 1

    def use(self, desk: Desk) -> list[dict[str, Any]]:
        found = desk.search(self.source, self.query, self.part)
        return [_hit(each) if isinstance(each, Candidate) else _passage(each) for each in found[:HITS_SHOWN]]


class Fetch(_Tool):
    """Store a source's full text, and list its sections."""

    id: str = Field(description="A hit's id, or an address that you were shown")

    def use(self, desk: Desk) -> list[dict[str, Any]]:
        snapshot = desk.fetch(self.id)
        sections = [section.title for section in snapshot.sections if section.level <= 2][:SECTIONS_SHOWN]
        return [{"id": snapshot.work.source_id, "abstract_only": snapshot.work.abstract_only}, {"sections": sections}]


class Retrieve(_Tool):
    """The best passages in the library and all that has been fetched."""

    query: str

    def use(self, desk: Desk) -> list[dict[str, Any]]:
        return [_passage(passage) for passage in desk.retrieve(self.query)[:PASSAGES_SHOWN]]


class ReadSection(_Tool):
    """A whole section of a fetched or library source."""

    id: str
    section: str

    def use(self, desk: Desk) -> list[dict[str, Any]]:
        return [{"text": passage.text} for passage in desk.read_section(self.id, self.section)]


TOOLS: dict[str, type[_Tool]] = {
    "plan": Plan,
    "search": Search,
    "fetch": Fetch,
    "retrieve": Retrieve,
    "read_section": ReadSection,
}


def definitions() -> list[dict[str, Any]]:
    return [
        {"name": name, "description": tool.__doc__, "input_schema": _without_labels(transform_schema(tool))}
        for name, tool in TOOLS.items()
    ]


def use(desk: Desk, name: str, arguments: object) -> ToolResult:
    """A mistaken call or a source that is down is something to tell the model, which can try another way."""
    try:
        if name not in TOOLS:
            raise InputError(f"There is no tool {name}.")
        return ToolResult(items=TOOLS[name].model_validate(arguments).use(desk))
    except ValidationError as error:
        problems: Sequence[str] = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()]
    except (InputError, SourceUnavailableError) as error:
        problems = [str(error)]
    return ToolResult(items=[{"error": problem} for problem in problems], is_error=True)


def _without_labels(schema: dict[str, Any]) -> dict[str, Any]:
    """Titles repeat the names, and every turn pays for them again."""
    fields = {name: {k: v for k, v in each.items() if k != "title"} for name, each in schema["properties"].items()}
    return {"type": "object", "properties": fields, "required": schema["required"]}


def _hit(hit: Candidate) -> dict[str, Any]:
    work = hit.work
    site = {"address": work.locator} if work.source == "web" else {}
    return {
        "id": work.source_id,
        "title": work.title,
        "year": work.year,
        **site,
        "summary": hit.summary[:SUMMARY_CHARS],
    }


def _passage(passage: Passage) -> dict[str, Any]:
    return {"id": passage.work.source_id, "by": passage.work.byline, **described(passage)}
