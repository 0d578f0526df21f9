"""Claude's replies as they come over the wire, and the checks that make records of them."""

import json
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, NonNegativeInt, ValidationError
from pydantic_core import from_json

from assay.schemas.base import Record
from assay.schemas.costs import Usage

R = TypeVar("R", bound=BaseModel)
Json = dict[str, Any]

MAX_PROBLEMS_NAMED = 5
_STOP_PROBLEMS: dict[str | None, str] = {
    "max_tokens": "was cut off at max_tokens",
    "model_context_window_exceeded": "was cut off at the end of the model's context window",
    "schema_enforcement_failed": "could not be held to its schema",
}


class FlawError(Exception):
    """A reply cannot be used. The text goes on from "The reply"."""


class Count(Record):
    input_tokens: NonNegativeInt


class _WireUsage(Record):
    input_tokens: NonNegativeInt
    output_tokens: NonNegativeInt
    cache_creation_input_tokens: NonNegativeInt | None = None
    cache_read_input_tokens: NonNegativeInt | None = None


class ToolCall(Record):
    id: str
    name: str
    input: Json


@dataclass(frozen=True)
class Turn:
    """`content` goes back unchanged as the assistant's turn."""

    content: list[Json]
    tool_calls: list[ToolCall]
    text: str


class Reply(Record, extra="allow"):
    content: list[Json]
    stop_reason: str | None
    stop_details: Json | None = None
    usage: _WireUsage

    @property
    def billed(self) -> Usage:
        return Usage(
            input_tokens=self.usage.input_tokens,
            cache_write_tokens=self.usage.cache_creation_input_tokens or 0,
            cache_read_tokens=self.usage.cache_read_input_tokens or 0,
            output_tokens=self.usage.output_tokens,
        )

    @property
    def refusal_category(self) -> str:
        return str((self.stop_details or {}).get("category") or "unspecified")

    @property
    def resendable(self) -> list[Json]:
        """The service may write a blank text block, but does not take one back."""
        return [block for block in self.content if block.get("type") != "text" or _text([block]).strip()]

    def as_turn(self, earlier: list[Json]) -> Turn:
        """`earlier` is what the model wrote before it paused."""
        self._require_stop("end_turn", "tool_use")
        content = [*earlier, *self.resendable]
        try:
            calls = [ToolCall.model_validate(block) for block in content if block.get("type") == "tool_use"]
        except ValidationError as error:
            raise FlawError(f"holds a malformed tool call ({_problems(error)})") from error
        if self.stop_reason == "tool_use" and not calls:
            raise FlawError("stopped for a tool call but holds none")
        return Turn(content, calls, _text(content))

    def as_record(self, schema: type[R], json_schema: Json) -> R:
        self._require_stop("end_turn")
        try:
            value = from_json(_text(self.content), allow_inf_nan=False)
        except ValueError as error:
            raise FlawError(f"is not JSON ({error})") from error
        try:
            return schema.model_validate_json(json.dumps(_mend_case(value, json_schema, json_schema.get("$defs", {}))))
        except ValidationError as error:
            raise FlawError(f"does not fit its schema ({_problems(error)})") from error

    def _require_stop(self, *expected: str) -> None:
        if self.stop_reason not in expected:
            raise FlawError(_STOP_PROBLEMS.get(self.stop_reason, f"stopped for the reason {self.stop_reason!r}"))


def _text(content: list[Json]) -> str:
    return "".join(str(block.get("text") or "") for block in content if block.get("type") == "text")


def _problems(error: ValidationError) -> str:
    problems = error.errors()[:MAX_PROBLEMS_NAMED]
    return "; ".join(f"{'.'.join(map(str, p['loc'])) or 'top level'}: {' '.join(p['msg'].split())}" for p in problems)


def _mend_case(value: Any, node: Json, definitions: Json) -> Any:
    """The service enforces an enum's letters but not their case."""
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]]
    for option in node.get("anyOf", ()):
        value = _mend_case(value, option, definitions)
    if isinstance(value, list):
        return [_mend_case(item, node.get("items", {}), definitions) for item in value]
    if isinstance(value, dict):
        fields = node.get("properties", {})
        return {name: _mend_case(item, fields.get(name, {}), definitions) for name, item in value.items()}
    choices = [choice for choice in node.get("enum", [node.get("const")]) if isinstance(choice, str)]
    if isinstance(value, str) and value not in choices:
        return next((choice for choice in choices if choice.casefold() == value.casefold()), value)
    return value
