"""Claude's Messages API on loopback. A test supplies what the model says; the server bills, cuts off and rejects."""

import itertools
import json
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from tests.support import anthropic_rules as rules
from tests.support.http_server import LoopbackServer, Request, Response

MESSAGES, COUNT_TOKENS = "/v1/messages", "/v1/messages/count_tokens"
CHARS_A_TOKEN = 4
MIN_CACHED_TOKENS = 1024
THOUGHT = "Let me see."
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


@dataclass(frozen=True)
class Reply:
    content: list[dict]
    stop_reason: str | None = "end_turn"
    stop_details: dict | None = None


def says(answer: str | dict | list, stop_reason: str | None = "end_turn") -> Reply:
    return Reply([{"type": "text", "text": answer if isinstance(answer, str) else json.dumps(answer)}], stop_reason)


def uses(*calls: tuple[str, dict]) -> Reply:
    return Reply([{"type": "tool_use", "name": name, "input": arguments} for name, arguments in calls], "tool_use")


def refuses(category: str | None = "general_harms") -> Reply:
    return Reply([], "refusal", {"type": "refusal", "category": category, "explanation": None})


def fails(status: int, message: str = "It failed.", *, code: str | None = None, retry_after=None) -> Response:
    error = {"type": ERROR_TYPES.get(status, "api_error"), "message": message}
    error |= {"details": {"error_code": code}} if code else {}
    headers = {} if retry_after is None else {"retry-after": str(retry_after)}
    return Response.json({"type": "error", "error": error, "request_id": "req_1"}, status, headers)


def tokens(value) -> int:
    return math.ceil(len(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)) / CHARS_A_TOKEN)


class AnthropicServer(LoopbackServer):
    """Point ANTHROPIC_BASE_URL at `url`. A reply is a `Reply`, or a `Response` to send as it is."""

    def __init__(self):
        super().__init__()
        self.key = "sk-ant-loopback-0123456789"
        self.models = set(rules.MODELS)
        self.latency = 0.0
        # The share of the real input that count_tokens reports, as it is only an estimate.
        self.count_accuracy = 1.0
        self.brain: Callable[[dict], Reply | Response] = lambda body: fails(400, "The test scripted no reply.")
        self.billed: list[tuple[dict, dict]] = []
        self._queued: deque[Reply | Response] = deque()
        self._cached: set[str] = set()
        self._paused: list[list[dict]] = []
        self._ids = itertools.count(1)

    @property
    def calls(self) -> list[dict]:
        return [request.json() for request in self.requests if request.path == MESSAGES]

    def queue(self, *replies: Reply | Response) -> None:
        """These answer the next valid calls, before the brain is asked."""
        self._queued.extend(replies)

    def respond(self, request: Request) -> Response:
        if request.method != "POST" or request.path not in (MESSAGES, COUNT_TOKENS):
            return fails(404, "Not found")
        if {name.lower(): value for name, value in request.headers.items()}.get(
            "authorization"
        ) != f"Bearer {self.key}":
            return fails(401, "invalid API key")
        body, counting = request.json(), request.path == COUNT_TOKENS
        if body.get("model") not in self.models:
            return fails(404, f"model: {body.get('model')}")
        try:
            rules.check(body, counting=counting, paused=self._paused)
        except rules.InvalidRequestError as error:
            return fails(400, str(error))
        if counting:
            return Response.json({"input_tokens": math.ceil(sum(map(_size, _prompt(body))) * self.count_accuracy)})
        with self._lock:
            queued = self._queued.popleft() if self._queued else None
        reply = queued or self.brain(body)
        self._closing.wait(self.latency)
        return reply if isinstance(reply, Response) else Response.json(self._message(body, reply))

    def _message(self, body: dict, reply: Reply) -> dict:
        thinking = {"type": "thinking", "thinking": THOUGHT, "signature": rules.signature(THOUGHT)}
        whole = [{"id": f"toolu_{next(self._ids):04}"} | b if b["type"] == "tool_use" else b for b in reply.content]
        content, written, is_cut = _cut_off([thinking, *whole], body["max_tokens"])
        with self._lock:
            usage = self._input_usage(body) | {"output_tokens": written, "service_tier": "standard"}
            self.billed.append((body, usage))
            if reply.stop_reason == "pause_turn":
                self._paused.append(content)
        return {
            "id": f"msg_{next(self._ids):04}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": "max_tokens" if is_cut else reply.stop_reason,
            "stop_details": reply.stop_details,
            "stop_sequence": None,
            "usage": usage,
        }

    def _input_usage(self, body: dict) -> dict:
        """Reads the longest prefix that is cached, and writes from there to the last breakpoint."""
        parts = _prompt(body)
        sizes = list(itertools.accumulate(map(_size, parts)))
        prefixes = [json.dumps([body["model"], *map(_bare, parts[: end + 1])]) for end in range(len(parts))]
        marked = [i for i, part in enumerate(parts) if "cache_control" in part]
        marked += [len(parts) - 1] if "cache_control" in body else []
        marked = [i for i in marked if sizes[i] >= MIN_CACHED_TOKENS]
        read = max((sizes[i] for i in range(max(marked, default=-1) + 1) if prefixes[i] in self._cached), default=0)
        written = max((sizes[i] for i in marked), default=0) - read
        self._cached.update(prefixes[i] for i in marked)
        return {
            "input_tokens": sizes[-1] - read - written,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
            "cache_creation": {"ephemeral_5m_input_tokens": written, "ephemeral_1h_input_tokens": 0},
        }


def _prompt(body: dict) -> list[dict]:
    output_format = body.get("output_config", {}).get("format")
    turns = (block for message in body["messages"] for block in rules.blocks(message["content"]))
    setup = [*body.get("tools", []), *([output_format] if output_format else [])]
    return [*setup, *rules.blocks(body.get("system") or []), *turns]


def _bare(part: dict) -> dict:
    return {name: value for name, value in part.items() if name != "cache_control"}


def _size(part: dict) -> int:
    return tokens(part.get("text") or part.get("thinking") or _bare(part))


def _cut_off(content: list[dict], max_tokens: int) -> tuple[list[dict], int, bool]:
    kept, left = [], max_tokens
    for block in content:
        if _size(block) > left:
            if block["type"] == "text":
                kept.append(block | {"text": block["text"][: left * CHARS_A_TOKEN]})
            elif block["type"] == "tool_use":
                kept.append(block | {"input": {}})
            return kept, max_tokens, True
        kept.append(block)
        left -= _size(block)
    return kept, max_tokens - left, False
