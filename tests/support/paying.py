"""A stored run and small requests, for tests of what is paid for."""

from typing import Literal
from uuid import uuid4

from pydantic import BaseModel, Field

from assay.runs.budget import Budget
from assay.runs.run import Run
from assay.schemas.costs import Usage
from assay.schemas.requests import Request
from assay.settings import Settings
from assay.store import Store


class Label(BaseModel):
    stance: Literal["supports", "contradicts"]
    strength: float = Field(ge=0, le=1)
    quote: str = ""


GOOD = {"stance": "supports", "strength": 0.5, "quote": "Kelp grew."}
SEARCH = {"name": "search", "input_schema": {"type": "object", "properties": {"query": {"type": "string"}}}}


def paid_run(store: Store | None = None, **fields) -> Run:
    settings = Settings()
    request = Request(**{"question": "Does kelp grow?", "engine": "claude", "sources": ["library"]} | fields)
    return Run.start(store or Store(settings), settings.home, uuid4().hex, request, "kelp")


def answered(turn, text: str) -> list[dict]:
    """The two messages that follow a turn of tool calls."""
    results = [{"type": "tool_result", "tool_use_id": call.id, "content": text} for call in turn.tool_calls]
    return [{"role": "assistant", "content": turn.content}, {"role": "user", "content": results}]


def spend(run: Run, role: str, input_tokens: int, output_tokens: int = 0, **settings) -> None:
    """Reserves and settles a call of this size."""
    budget = Budget(Settings(**settings), run)
    with budget.reserve(role, input_tokens, output_tokens) as reservation, run.store.database.write() as connection:
        reservation.settle(connection, Usage(input_tokens=input_tokens, output_tokens=output_tokens))
