"""The gather loop: Claude plans, searches, fetches and reads, through our own tools and within the budget."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import groupby
from typing import Any

from assay.engines.base import Desk, Exploration
from assay.engines.claude import tools
from assay.engines.claude.caller import Caller, ToolCall
from assay.engines.claude.prompting import as_data, instructions
from assay.engines.claude.tools import ToolResult
from assay.errors import BadReplyError, BudgetExhaustedError, RefusalError
from assay.schemas.base import Record
from assay.schemas.requests import Request
from assay.schemas.results import Gap, GapCategory
from assay.store.memos import Memos

Message = dict[str, Any]

TURN_TOKENS = 1500
LONGEST_RESULT_CHARS = 16_000
SHORTEST_RESULT_CHARS = 250
CALLS_AT_ONCE = 4


class _Shown(Record):
    message: Message
    cut_for_budget: bool


class Explorer:
    def __init__(self, caller: Caller, memos: Memos, request: Request, desk: Desk) -> None:
        self._caller = caller
        self._memos = memos
        self._request = request
        self._desk = desk
        self._options: dict[str, Any] = {
            "system": instructions("gather"),
            "tools": tools.definitions(),
            "max_tokens": TURN_TOKENS,
        }

    def explore(self) -> Exploration:
        outcome, rounds = Exploration(), self._request.limits.iterations
        messages = [self._memos.remember("gather opening", _Shown, self._opening).message]
        while outcome.iterations < rounds:
            try:
                turn = self._caller.converse("gather", messages=messages, **self._options)
            except (BudgetExhaustedError, RefusalError, BadReplyError) as error:
                category: GapCategory = (
                    "budget_exhausted" if isinstance(error, BudgetExhaustedError) else "access_denied"
                )
                outcome.gaps = [self._gap(f"{error} Gathering went on with searches planned by code.", category)]
                break
            outcome.iterations += 1
            if not turn.tool_calls:
                outcome.finished = True
                break
            results = self._use(turn.tool_calls)
            if outcome.iterations < rounds:
                messages = [*messages, {"role": "assistant", "content": turn.content}]
                # Recorded, since a retry has less budget left: it must send the same turns to replay their replies.
                key = f"tool results {outcome.iterations} {[call.id for call in turn.tool_calls]}"
                shown = self._memos.remember(key, _Shown, partial(self._fitted, messages, turn.tool_calls, results))
                messages.append(shown.message)
                if shown.cut_for_budget:
                    detail = "What Claude read while gathering was cut short to fit the budget. Raise --budget."
                    outcome.gaps = [self._gap(detail, "budget_exhausted")]
        return outcome

    def _opening(self) -> _Shown:
        limits = self._request.limits
        asked = as_data({"question": self._request.question, "context": self._request.context})
        allowed = f"Sources: {', '.join(self._desk.sources)}. Rounds: {limits.iterations}. Fetches: {limits.sources}."
        return _Shown(message={"role": "user", "content": f"{asked}\n{allowed}"}, cut_for_budget=False)

    def _use(self, calls: Sequence[ToolCall]) -> list[ToolResult]:
        """Neighbouring calls of one tool run together. A call of another may depend on them, so it waits."""
        with ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
            return [
                result
                for _, alike in groupby(calls, lambda call: call.name)
                for result in pool.map(lambda call: tools.use(self._desk, call.name, call.input), alike)
            ]

    def _fitted(self, messages: list[Message], calls: Sequence[ToolCall], results: Sequence[ToolResult]) -> _Shown:
        whole = message = _results_message(calls, results, chars := LONGEST_RESULT_CHARS)
        while chars > SHORTEST_RESULT_CHARS and not self._fits([*messages, message]):
            message = _results_message(calls, results, chars := chars // 2)
        return _Shown(message=message, cut_for_budget=message != whole)

    def _fits(self, messages: list[Message]) -> bool:
        return self._caller.input_room("gather", messages=messages, **self._options) >= 0

    def _gap(self, detail: str, category: GapCategory) -> Gap:
        return Gap(topic=self._request.question or "", detail=detail, category=category)


def _results_message(calls: Sequence[ToolCall], results: Sequence[ToolResult], chars: int) -> Message:
    blocks = [
        {"type": "tool_result", "tool_use_id": call.id, "content": _within(result, chars), "is_error": result.is_error}
        for call, result in zip(calls, results, strict=True)
    ]
    return {"role": "user", "content": blocks}


def _within(result: ToolResult, chars: int) -> str:
    kept: list[dict[str, Any]] = []
    for item in result.items:
        if (chars := chars - len(as_data(item))) < 0:
            return f"{as_data(kept)}\nLeft out for lack of room: {len(result.items) - len(kept)} more."
        kept.append(item)
    return as_data(kept)
