"""Calls to Claude that keep within the run's caps, give a checked reply or a named error, and are paid for once.

Every reply is recorded under its request and its number, unusable ones too. So a retry walks through the same replies
without a request, and goes on paying only where the record ends.
"""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal
from weakref import WeakValueDictionary

import anthropic

from assay.engines.claude.line import Line, fingerprint
from assay.engines.claude.replies import FlawError, Json, R, Reply, ToolCall, Turn
from assay.errors import BadReplyError, BudgetExhaustedError, RefusalError
from assay.runs.run import Run
from assay.schemas.base import Record
from assay.schemas.costs import Role
from assay.settings import Settings

__all__ = ["Caller", "Effort", "ToolCall", "Turn"]

Effort = Literal["low", "medium", "high"]

MAX_REPAIRS = 2
MAX_PAUSES = 3
MAX_OUTPUT_TOKENS = 64_000
CACHED = {"type": "ephemeral"}
REPAIR = "\n\nAn earlier reply to this {flaw}. Reply again with one complete, concise JSON value that fits the schema."

_REJECTS_EFFORT = re.compile(r"claude-(3|haiku-4|sonnet-4-5|(sonnet|opus)-4-([01]|\d{8})\b)")
_asking: WeakValueDictionary[tuple[str, str], threading.Lock] = WeakValueDictionary()
_asking_guard = threading.Lock()


class _Dismissed(Record):
    """How many of a request's replies were given up on. A later try starts after them."""

    replies: int = 0


class Caller:
    def __init__(self, settings: Settings, run: Run, api_key: str) -> None:
        self._settings = settings
        self._run = run
        self._api_key = api_key

    def structured(
        self, role: Role, *, system: str, prompt: str, schema: type[R], max_tokens: int, effort: Effort = "medium"
    ) -> R:
        line, json_schema = self._line(role), anthropic.transform_schema(schema)

        def request(note: str = "") -> Json:
            return _body(line.model, system, [{"role": "user", "content": prompt + note}], effort, json_schema)

        with self._alone(request(), max_tokens) as key:
            first = (self._run.memos.get(f"dismissed:{key}", _Dismissed) or _Dismissed()).replies
            reply = self._reply(line, f"{first}:{key}", request(), max_tokens)
            for number in range(first + 1, first + MAX_REPAIRS + 2):
                try:
                    return reply.as_record(schema, json_schema)
                except FlawError as flaw:
                    problem = self._reject(line, reply, str(flaw))
                    repair = request(REPAIR.format(flaw=flaw))
                if number > first + MAX_REPAIRS or reply.stop_reason == "model_context_window_exceeded":
                    break
                if reply.stop_reason == "max_tokens":
                    max_tokens = _more_output(line, repair, max_tokens)
                try:
                    reply = self._reply(line, f"{number}:{key}", repair, max_tokens)
                except BudgetExhaustedError as error:
                    raise BadReplyError(f"{problem}, and asking again does not fit. {error}") from error
            self._run.memos.put(f"dismissed:{key}", _Dismissed(replies=number))
        raise BadReplyError(f"{problem}, at try {number - first}. The trace holds each reply.")

    def converse(
        self,
        role: Role,
        *,
        system: str,
        messages: list[Json],
        tools: list[Json],
        max_tokens: int,
        effort: Effort = "low",
    ) -> Turn:
        line = self._line(role)
        request = _conversation(line.model, system, messages, tools, effort)
        written: list[Json] = []
        with self._alone(request, max_tokens) as key:
            for number in range(MAX_PAUSES + 1):
                so_far = [*messages, {"role": "assistant", "content": written}] if written else messages
                reply = self._reply(line, f"{number}:{key}", request | {"messages": so_far}, max_tokens)
                if reply.stop_reason != "pause_turn":
                    break
                written = [*written, *reply.resendable]
        try:
            return reply.as_turn(written)
        except FlawError as flaw:
            raise BadReplyError(f"{self._reject(line, reply, str(flaw))}. The trace holds it.") from flaw

    def input_room(self, role: Role, *, system: str, messages: list[Json], tools: list[Json], max_tokens: int) -> int:
        """How many more input tokens could join this request and still fit every cap. Negative if it does not fit."""
        line = self._line(role)
        counted = line.count(_conversation(line.model, system, messages, tools, "low"))
        return line.budget.most_input(role, max_tokens) - counted

    def _line(self, role: Role) -> Line:
        return Line(self._settings, self._run, self._api_key, role)

    @contextmanager
    def _alone(self, request: Json, max_tokens: int) -> Iterator[str]:
        """Gives the request's key to one thread at a time, so that the others find its reply recorded."""
        key = f"claude:{max_tokens}:{fingerprint(request)}"
        with _asking_guard:
            lock = _asking.setdefault((self._run.id, key), threading.Lock())
        with lock:
            yield key

    def _reply(self, line: Line, key: str, request: Json, max_tokens: int) -> Reply:
        reply = line.recorded(key) or line.pay(key, request, max_tokens)
        if reply.stop_reason == "refusal":
            category = reply.refusal_category
            message = f"{line.model} declined to answer (category: {category})."
            self._run.record(line.role, "model_refused", message, category=category, reply=reply.model_dump())
            raise RefusalError(message)
        return reply

    def _reject(self, line: Line, reply: Reply, flaw: str) -> str:
        problem = f"The reply from {line.model} {flaw}"
        self._run.record(line.role, "reply_rejected", problem, reply=reply.model_dump())
        return problem


def _more_output(line: Line, request: Json, max_tokens: int) -> int:
    """Up to twice as much, as far as it fits, and never less."""
    room = line.budget.most_output(line.role, line.count(request))
    return max(max_tokens, min(2 * max_tokens, room, MAX_OUTPUT_TOKENS))


def _conversation(model: str, system: str, messages: list[Json], tools: list[Json], effort: Effort) -> Json:
    # At the top level, the cache's breakpoint follows the end of the conversation as it grows.
    return _body(model, system, messages, effort) | {"cache_control": CACHED} | ({"tools": tools} if tools else {})


def _body(model: str, system: str, messages: list[Json], effort: Effort, json_schema: Json | None = None) -> Json:
    output: Json = {} if _REJECTS_EFFORT.match(model) else {"effort": effort}
    if json_schema:
        output["format"] = {"type": "json_schema", "schema": json_schema}
    instructions = [{"type": "text", "text": system, "cache_control": CACHED}] if system.strip() else []
    optional = {"system": instructions, "output_config": output}
    return {"model": model, "messages": messages} | {name: value for name, value in optional.items() if value}
