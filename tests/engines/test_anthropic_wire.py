"""The loopback Claude against recordings of the real one, and against its documented rules."""

import json
from pathlib import Path

import httpx
import pytest
from pydantic import BaseModel

from assay.engines.claude.caller import Caller
from assay.errors import ModelError
from assay.settings import Settings
from tests.support.anthropic_server import COUNT_TOKENS, MESSAGES, says, uses
from tests.support.http_server import Response
from tests.support.paying import SEARCH, paid_run

WIRE = Path(__file__).parents[3] / "shared/data/wire/anthropic"
USER = {"role": "user", "content": "Does kelp grow?"}
BODY = {"model": "claude-sonnet-5-6", "max_tokens": 100, "messages": [USER]}
CACHED = {"type": "text", "text": "Kelp.", "cache_control": {"type": "ephemeral"}}


@pytest.fixture
def claude(claude):
    claude.brain = lambda body: says("Yes.")
    return claude


def recording(name):
    if not WIRE.is_dir():
        pytest.skip("the recordings of Anthropic's API are not here")
    return json.loads((WIRE / f"{name}.json").read_text())


def post(claude, **changes):
    headers = {"Authorization": f"Bearer {claude.key}"}
    return httpx.post(claude.url + MESSAGES, json=BODY | changes, headers=headers, trust_env=False)


def shape(value):
    return {name: shape(item) for name, item in value.items()} if isinstance(value, dict) else type(value)


def formatted(properties, **more):
    schema = {"type": "object", "properties": properties, "additionalProperties": False} | more
    return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}


def then(block):
    return {"messages": [USER, {"role": "assistant", "content": [block]}, USER]}


def test_replies_and_errors_have_the_recorded_shapes(claude):
    real = recording("structured_output")
    del real["usage"]["inference_geo"]
    claude.queue(says("Yes."), uses(("search", {})))
    text, tool = post(claude).json(), post(claude).json()
    assert shape(text) == shape(real)
    blocks = [recording(name)["content"][0] for name in ("pause_turn_1", "structured_output", "tool_use_1")]
    assert list(map(shape, [*text["content"], tool["content"][1]])) == list(map(shape, blocks))
    assert shape(post(claude, temperature=0).json()) == shape(recording("error_400"))
    assert post(claude, model="claude-does-not-exist").json()["error"] == recording("error_count_tokens")["error"]


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"temperature": 0}, "temperature"),
        ({"tools": [SEARCH], "tool_choice": {"type": "any"}}, "forced"),
        ({"messages": [USER, {"role": "assistant", "content": "{"}]}, "prefill"),
        ({"model": "claude-haiku-4-5", "output_config": {"effort": "low"}}, "effort"),
        ({"system": [CACHED] * 4, "cache_control": {"type": "ephemeral"}}, "cache_control"),
        (then({"type": "text", "text": ""}), "non-empty"),
        (then({"type": "tool_use", "id": "toolu_1", "name": "search", "input": {}}), "tool_result"),
        (then({"type": "thinking", "thinking": "Edited.", "signature": "00"}), "signature"),
        (formatted({"n": {"type": "integer", "minimum": 1}}), "minimum"),
        (formatted({}, additionalProperties=True), "additionalProperties"),
        (formatted({f"n{n}": {"type": "integer"} for n in range(25)}), "optional"),
        (formatted({f"n{n}": {"type": ["integer", "null"]} for n in range(17)}), "union"),
        (formatted({"n": {"$ref": "#/$defs/N"}}, **{"$defs": {"N": {"items": {"$ref": "#/$defs/N"}}}}), "Recursive"),
    ],
)
def test_it_rejects_what_the_service_rejects(claude, changes, named):
    response = post(claude, **changes)
    assert response.status_code == 400
    assert named in response.json()["error"]["message"]


@pytest.mark.parametrize(
    "names", [["tool_use_1"], ["parallel_tool_use_1"], ["parallel_tool_use_2"], ["pause_turn_1", "pause_turn_2"]]
)
def test_the_caller_reads_recorded_turns(claude, names):
    replies, run = [recording(name) for name in names], paid_run(budget=2_000_000, max_cost=50)
    claude.script(MESSAGES, *map(Response.json, replies))
    claude.always(COUNT_TOKENS, Response.json({"input_tokens": 500}))
    caller = Caller(Settings(), run, claude.key)
    turn = caller.converse("gather", system="Go.", messages=[USER], tools=[SEARCH], max_tokens=1000)
    blocks = [block for reply in replies for block in reply["content"]]
    assert turn.content == [block for block in blocks if block.get("text", "other").strip()]
    assert [call.id for call in turn.tool_calls] == [block["id"] for block in blocks if block["type"] == "tool_use"]
    billed = sum(reply["usage"]["input_tokens"] + reply["usage"]["output_tokens"] for reply in replies)
    assert run.store.ledger.total().tokens == billed


def test_the_caller_reads_a_recorded_record_and_error(claude):
    class City(BaseModel):
        city: str
        population: int

    def ask():
        return Caller(Settings(), run, claude.key).structured(
            "publish", system="", prompt="?", schema=City, max_tokens=99
        )

    run = paid_run()
    claude.queue(Response.json(recording("error_400"), 400), Response.json(recording("structured_output")))
    with pytest.raises(ModelError, match="does not support effort level"):
        ask()
    assert ask() == City(city="London", population=9002488)
