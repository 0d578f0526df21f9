import json
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel

from assay.engines.claude.caller import MAX_PAUSES, Caller
from assay.engines.claude.line import MAX_ATTEMPTS
from assay.errors import BadReplyError, BudgetExhaustedError, ModelBusyError, ModelError, RefusalError
from assay.runs.budget import Budget
from assay.runs.run import Run
from assay.settings import Settings
from assay.store.memos import Memos
from tests.support.anthropic_server import COUNT_TOKENS, MESSAGES, fails, refuses, says, uses
from tests.support.http_server import HTML_PAGE, CutOff, Response
from tests.support.paying import GOOD, SEARCH, Label, answered, paid_run

OPENING = [{"role": "user", "content": "Does kelp grow?"}]


@pytest.fixture
def claude(claude):
    claude.brain = lambda body: says(GOOD)
    return claude


@pytest.fixture
def run():
    return paid_run()


@pytest.fixture
def caller(claude, run):
    """Makes a new caller on a new handle, as a retry does."""
    return lambda key=claude.key, **settings: Caller(Settings(**settings), Run(run.store, Settings().home, run.id), key)


def label(caller, role="falsify", **changes):
    return caller.structured(
        role, **{"system": "Judge.", "prompt": "Kelp?", "schema": Label, "max_tokens": 200} | changes
    )


def talk(caller, messages=OPENING, **changes):
    return caller.converse(
        "gather", **{"system": "Go.", "messages": messages, "tools": [SEARCH], "max_tokens": 200} | changes
    )


def spent(run):
    return Budget(Settings(), run).spent()


def events(run, action):
    return run.store.runs.events(run.id, action)


def test_a_reply_is_validated_billed_traced_and_replayed_without_a_request(claude, caller, run):
    assert label(caller()) == Label(**GOOD)
    [(_, usage)], [event] = claude.billed, events(run, "model_called")
    assert spent(run).tokens == usage["input_tokens"] + usage["output_tokens"]
    assert spent(run).cost_usd == pytest.approx((usage["input_tokens"] * 2 + usage["output_tokens"] * 10) / 1e6)
    assert (event.step, event.model, event.cost_usd) == ("falsify", "claude-sonnet-5-6", spent(run).cost_usd)
    claude.requests.clear()
    assert label(caller()) == Label(**GOOD)
    assert (claude.requests, spent(run).calls) == ([], 1)


def test_a_call_is_not_settled_unless_its_reply_is_recorded(caller, run, monkeypatch):
    monkeypatch.setattr(Memos, "put_first", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        label(caller())
    assert (spent(run).unsettled_calls, events(run, "model_called")) == (1, [])


def test_threads_that_ask_the_same_at_once_pay_once(claude, caller):
    claude.latency = 0.05
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(label, [caller() for _ in range(4)])) == [Label(**GOOD)] * 4
    assert len(claude.calls) == 1


def test_the_system_prompt_and_the_growing_conversation_are_cached(claude, caller, run):
    for prompt in ("One?", "Two?"):
        label(caller(), system="Judge well. " * 500, prompt=prompt)
    assert spent(run).cache_read_tokens == spent(run).cache_write_tokens > 1500
    claude.brain, messages = lambda body: uses(("search", {})), OPENING
    for _ in range(3):
        messages = [*messages, *answered(talk(caller(), messages), "kelp " * 1000)]
    assert claude.billed[-1][1]["cache_read_input_tokens"] == claude.billed[-2][1]["cache_creation_input_tokens"] > 0


def test_each_role_has_its_model_and_effort_is_left_out_where_it_is_rejected(claude, caller):
    for role in ("falsify", "publish"):
        label(caller(falsify_model="claude-haiku-4-5"), role)
    sent = [(call["model"], call["output_config"].get("effort")) for call in claude.calls]
    assert sent == [("claude-haiku-4-5", None), ("claude-sonnet-5-6", "medium")]


def test_letter_case_is_forgiven_in_enums_only(claude, caller):
    class Labels(BaseModel):
        labels: list[Label | None]

    claude.queue(says({"labels": [None, GOOD | {"stance": "Contradicts", "quote": "SUPPORTS"}]}))
    assert label(caller(), schema=Labels).labels == [None, Label(stance="contradicts", strength=0.5, quote="SUPPORTS")]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (says('[""a""]'), "not JSON"),
        (says(f"Sure! {json.dumps(GOOD)}"), "not JSON"),
        (says(""), "not JSON"),
        (says(GOOD | {"strength": 7}), "strength: Input should be less than or equal to 1"),
        (says(GOOD | {"quote": "kelp " * 1000}), "cut off at max_tokens"),
        (says(GOOD, "schema_enforcement_failed"), "could not be held to its schema"),
        *((says(GOOD, why), repr(why)) for why in ("stop_sequence", "tool_use", "pause_turn", "novel_reason", None)),
    ],
)
def test_a_bad_reply_is_billed_kept_and_repaired_at_most_twice(claude, caller, run, reply, cause):
    claude.brain = lambda body: reply
    with pytest.raises(BadReplyError, match=cause):
        label(caller())
    assert (len(claude.calls), spent(run).calls, spent(run).unsettled_calls) == (3, 3, 0)
    assert cause in claude.calls[1]["messages"][0]["content"]
    kept = [event.reply["content"][-1]["text"] for event in events(run, "reply_rejected")]
    assert [text[:700] for text in kept] == [reply.content[0]["text"][:700]] * 3


def test_a_cut_off_reply_gets_more_room_and_is_replayed_whole(claude, caller):
    claude.brain = lambda body: says(GOOD | {"quote": "kelp " * 200})
    assert [label(caller()).quote for _ in range(2)] == ["kelp " * 200] * 2
    assert [call["max_tokens"] for call in claude.calls] == [200, 400]


def test_a_full_context_window_is_not_asked_again(claude, caller):
    claude.queue(says("{", "model_context_window_exceeded"))
    with pytest.raises(BadReplyError, match="context window"):
        label(caller())
    assert len(claude.calls) == 1


def test_after_giving_up_a_later_try_asks_afresh(claude, caller):
    claude.queue(*[says("no")] * 3)
    with pytest.raises(BadReplyError):
        label(caller())
    assert [label(caller()), label(caller()), len(claude.calls)] == [Label(**GOOD), Label(**GOOD), 4]


def test_a_repair_that_does_not_fit_names_both_causes_and_goes_on_under_a_higher_cap(claude, caller):
    claude.queue(says('{"findings":[' + " " * 1000))
    with pytest.raises(BadReplyError, match=r"cut off at max_tokens.*ASSAY_ALLOWANCE_FACTOR"):
        label(caller(allowance_factor=0.012))
    assert (label(caller()), [call["max_tokens"] for call in claude.calls]) == (Label(**GOOD), [200, 400])


@pytest.mark.parametrize("ask", [label, talk])
@pytest.mark.parametrize(("category", "named"), [("bio", "bio"), (None, "unspecified")])
def test_a_refusal_is_billed_once_and_names_its_category(claude, caller, run, ask, category, named):
    claude.queue(refuses(category))
    for _ in range(2):
        with pytest.raises(RefusalError, match=named):
            ask(caller())
    assert [event.category for event in events(run, "model_refused")] == [named]
    assert len(claude.calls) == 1
    assert spent(run).cost_usd > 0


def test_a_turn_goes_back_unchanged_and_is_replayed(claude, caller):
    claude.queue(uses(("search", {"query": "kelp"}), ("search", {"query": "urchins"})), says("Enough."))
    for _ in range(2):
        turn = talk(caller())
        assert [block["type"] for block in turn.content] == ["thinking", "tool_use", "tool_use"]
        assert [call.input["query"] for call in turn.tool_calls] == ["kelp", "urchins"]
        last = talk(caller(), [*OPENING, *answered(turn, "Kelp grew.")])
        assert (last.text, last.tool_calls, len(claude.calls)) == ("Enough.", [], 2)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (uses(("search", {"query": "kelp " * 500})), "cut off at max_tokens"),
        (says("Searching.", "tool_use"), "holds none"),
        (uses(("search", "kelp")), "malformed tool call"),
        (says("Hm.", "novel_reason"), "novel_reason"),
    ],
)
def test_a_bad_turn_fails_at_once(claude, caller, run, reply, cause):
    claude.queue(reply)
    with pytest.raises(BadReplyError, match=cause):
        talk(caller())
    assert (len(claude.calls), len(events(run, "reply_rejected"))) == (1, 1)


def test_a_paused_turn_is_continued_but_not_for_ever(claude, caller):
    claude.queue(says("One. ", "pause_turn"), says("Two."))
    assert talk(caller()).text == "One. Two."
    claude.brain = lambda body: says("More. ", "pause_turn")
    with pytest.raises(BadReplyError, match="pause_turn"):
        talk(caller(), system="Go on.")
    assert len(claude.calls) == 2 + 1 + MAX_PAUSES


def test_a_flood_of_tool_results_is_not_sent_and_what_fits_the_room_is(claude):
    run = paid_run(depth="shallow")
    caller = Caller(Settings(), run, claude.key)
    claude.queue(uses(("search", {})), says("Enough."))
    turn = talk(caller)

    def room(text):
        messages = [*OPENING, *answered(turn, text)]
        return caller.input_room("gather", system="Go.", messages=messages, tools=[SEARCH], max_tokens=200)

    fitting = "kelp" * room("")
    assert (room(fitting), room(fitting + "kelp")) == (0, -1)
    for text in ("kelp" * 40_000, fitting + "kelp"):
        with pytest.raises(BudgetExhaustedError, match=r"5,000 tokens.*--budget"):
            talk(caller, [*OPENING, *answered(turn, text)])
    assert talk(caller, [*OPENING, *answered(turn, fitting)]).text == "Enough."
    assert len(claude.calls) == 2


def test_a_busy_service_is_waited_for_at_no_cost(claude, caller, run):
    claude.script(COUNT_TOKENS, 529)
    claude.queue(fails(429, retry_after=0.1), fails(529, retry_after="soon"), fails(500), fails(408))
    assert label(caller()) == Label(**GOOD)
    first, second = [request.time for request in claude.requests if request.path == MESSAGES][:2]
    assert second - first >= 0.1
    assert (spent(run).calls, spent(run).failed_calls, len(events(run, "model_failed"))) == (5, 4, 4)
    assert spent(run).cost_usd == events(run, "model_called")[0].cost_usd


@pytest.mark.parametrize(
    ("response", "kind", "named", "attempts"),
    [
        (fails(529), ModelBusyError, "overloaded", MAX_ATTEMPTS),
        (fails(429, retry_after=86400), ModelBusyError, "ASSAY_CLAUDE_MAX_WAIT", 1),
        (fails(429, code="enforced_spend_limit_reached"), ModelBusyError, "enforced_spend_limit", 1),
        (fails(429, code="contract_spend_limit_reached"), ModelBusyError, "contract_spend_limit", 1),
        (fails(400, "You have reached your specified API usage limits."), ModelBusyError, "spend limit", 1),
        (fails(400, "prompt is too long"), ModelError, "claude-sonnet-5-6.*too long.*ASSAY_CLAUDE_MODEL", 1),
        *((fails(status), ModelError, "ANTHROPIC_API_KEY", 1) for status in (401, 402, 403)),
        *((fails(status), ModelError, "claude-sonnet-5-6.*ASSAY_CLAUDE_MODEL", 1) for status in (404, 413, 422)),
    ],
)
def test_each_error_has_its_outcome_and_costs_nothing(claude, caller, run, response, kind, named, attempts):
    claude.brain = lambda body: response
    with pytest.raises(ModelError, match=named) as raised:
        label(caller())
    assert (raised.type, len(claude.calls)) == (kind, attempts)
    assert (spent(run).failed_calls, spent(run).tokens, spent(run).cost_usd) == (attempts, 0, 0)


def test_waits_end_at_the_limit(claude, caller):
    claude.brain = lambda body: fails(429, retry_after=0.2)
    with pytest.raises(ModelBusyError):
        label(caller(claude_max_wait=0.39))
    assert len(claude.calls) == 2


@pytest.mark.parametrize(
    ("changes", "named", "requests"),
    [
        ({"key": "sk-ant-wrong"}, "ANTHROPIC_API_KEY", 1),
        ({"key": "sk-ant-“curly”"}, "ANTHROPIC_API_KEY", 0),
        ({"falsify_model": "claude-nope"}, "claude-nope.*ASSAY_FALSIFY_MODEL", 1),
    ],
)
def test_a_wrong_key_or_model_gets_one_attempt_in_all(claude, caller, run, changes, named, requests):
    with pytest.raises(ModelError, match=named):
        label(caller(**changes))
    assert (len(claude.requests), spent(run).calls) == (requests, 0)


@pytest.mark.parametrize(
    ("fault", "named"), [(HTML_PAGE, "ANTHROPIC_BASE_URL"), (Response.json({}), "JSON"), (CutOff(), "broke")]
)
def test_an_unknown_outcome_stays_charged_at_its_reservation(claude, caller, run, fault, named):
    claude.always(MESSAGES, fault)
    claude.always(COUNT_TOKENS, Response.json({"input_tokens": 100}))
    with pytest.raises(ModelBusyError, match=named):
        label(caller())
    assert (spent(run).unsettled_calls, spent(run).tokens) == (2, 2 * (110 + 200))


def test_a_timeout_stays_charged_and_is_named_when_it_uses_up_the_budget(claude, caller, run):
    caller().input_room("gather", system="Go.", messages=OPENING, tools=[SEARCH], max_tokens=200)
    claude.latency = 30
    with pytest.raises(ModelBusyError, match=r"in time.*--budget"):
        talk(caller(claude_timeout=0.1), max_tokens=15_000)
    assert spent(run).unsettled_calls == 1
    assert spent(run).tokens > 15_000


def test_a_request_that_never_left_costs_nothing(caller, run, sandbox, monkeypatch):
    caller().input_room("gather", system="Go.", messages=OPENING, tools=[SEARCH], max_tokens=200)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", sandbox.nowhere)
    with pytest.raises(ModelBusyError, match="Could not connect"):
        talk(caller(claude_max_wait=0))
    assert (spent(run).failed_calls, spent(run).tokens) == (1, 0)


@pytest.mark.parametrize("status", [200, 401, 500])
def test_an_echoed_key_reaches_no_trace_log_or_message(claude, caller, run, caplog, status):
    caplog.set_level("INFO")
    claude.brain = lambda body: fails(status, f"Bad header: Bearer {claude.key}")
    with pytest.raises(ModelError) as raised:
        label(caller())
    run.write_files()
    shown = "".join([*traceback.format_exception(raised.value), caplog.text, run.trace_path.read_text()])
    assert "Bearer [key]" in shown
    assert claude.key not in shown
