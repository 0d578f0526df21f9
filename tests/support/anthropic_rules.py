"""What Claude's Messages API rejects."""

import json
import re

WITHOUT_EFFORT = {"claude-haiku-4-5", "claude-haiku-4-5-20251001"}
MODELS = WITHOUT_EFFORT | {
    f"claude-{name}"
    for name in (
        *("opus-5-6", "sonnet-5-6", "fable-5-2", "mythos-5-2", "haiku-5-5", "sonnet-5-5", "opus-5-5", "fable-5-1"),
        *("sonnet-5", "opus-5", "fable-5", "opus-4-8", "opus-4-7", "opus-4-6", "sonnet-4-6"),
    )
}
COUNT_FIELDS = {"model", "messages", "system", "tools", "tool_choice", "output_config", "thinking", "cache_control"}
CREATE_FIELDS = COUNT_FIELDS | {"max_tokens", "metadata", "stop_sequences", "service_tier"}
SCHEMA_KEYWORDS = {
    *("type", "properties", "required", "additionalProperties", "items", "minItems", "enum", "const"),
    *("anyOf", "allOf", "$ref", "$defs", "title", "description", "default", "format", "pattern"),
}
MAX_OUTPUT, MAX_BREAKPOINTS, MAX_OPTIONAL, MAX_UNIONS, MAX_STRICT_TOOLS = 128_000, 4, 24, 16, 20


class InvalidRequestError(Exception):
    pass


def require(condition, message):
    if not condition:
        raise InvalidRequestError(message)


def blocks(content) -> list[dict]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def signature(thinking: str) -> str:
    return thinking.encode().hex()


def check(body: dict, *, counting: bool, paused: list[list[dict]]) -> None:
    """`paused` holds the contents of paused replies, the only assistant turns that a request may end with."""
    for name in body:
        require(name in (COUNT_FIELDS if counting else CREATE_FIELDS), f"{name}: Extra inputs are not permitted")
    require(counting or 0 <= body.get("max_tokens", -1) <= MAX_OUTPUT, "max_tokens: missing or out of range")
    require(body.get("tool_choice", {}).get("type") not in ("any", "tool"), "tool_choice: cannot be forced")
    require(body.get("thinking", {}).get("type", "adaptive") == "adaptive", "thinking: only adaptive is supported")
    if effort := body.get("output_config", {}).get("effort"):
        require(body["model"] not in WITHOUT_EFFORT, "This model does not support the effort parameter.")
        require(effort in ("low", "medium", "high", "xhigh", "max"), f"Unknown effort level {effort!r}.")
    _check_messages(body.get("messages"))
    last = body["messages"][-1]
    resumes = any(content and blocks(last["content"])[-len(content) :] == content for content in paused)
    require(counting or last["role"] == "user" or resumes, "This model does not support assistant message prefill.")
    _check_blocks(body)
    _check_tools_and_format(body)


def _check_messages(messages) -> None:
    require(messages, "messages: at least one message is required")
    asked: set[str] = set()
    for message in messages:
        require(message.get("role") in ("user", "assistant"), "messages: unexpected role")
        require(message.get("content"), "messages: all messages must have non-empty content")
        content = blocks(message["content"])
        answered = [block.get("tool_use_id") for block in content if block["type"] == "tool_result"]
        require(sorted(answered) == sorted(asked), "each tool_use id needs one tool_result in the next message")
        require(all(block["type"] == "tool_result" for block in content[: len(answered)]), "tool results come first")
        asked = {block["id"] for block in content if block["type"] == "tool_use"}
    require(not asked, "tool_use ids were found without tool_result blocks immediately after")


def _check_blocks(body: dict) -> None:
    every = [
        *blocks(body.get("system") or []),
        *(b for message in body["messages"] for b in blocks(message["content"])),
    ]
    for block in every:
        require(block["type"] != "text" or block["text"].strip(), "text content blocks must be non-empty")
        if block["type"] == "thinking":
            require(block.get("signature") == signature(block["thinking"]), "Invalid signature in thinking block")
    breakpoints = sum("cache_control" in part for part in (body, *body.get("tools", []), *every))
    require(breakpoints <= MAX_BREAKPOINTS, f"A maximum of {MAX_BREAKPOINTS} blocks with cache_control may be provided")


def _check_tools_and_format(body: dict) -> None:
    tools = body.get("tools", [])
    for tool in tools:
        require(re.fullmatch(r"[\w-]{1,128}", tool.get("name", ""), re.ASCII), "tools: invalid name")
        require(tool.get("input_schema", {}).get("type") == "object", "tools: input_schema must be an object")
    require(len({tool["name"] for tool in tools}) == len(tools), "tools: Tool names must be unique")
    schemas = [tool["input_schema"] for tool in tools if tool.get("strict")]
    require(len(schemas) <= MAX_STRICT_TOOLS, "Too many strict tools")
    if output_format := body.get("output_config", {}).get("format"):
        schemas.append(output_format["schema"])
    nodes = [node for schema in schemas for node in _nodes(schema, schema.get("$defs", {}))]
    for node in nodes:
        require(node.keys() <= SCHEMA_KEYWORDS, f"Unsupported schema keywords: {sorted(node.keys() - SCHEMA_KEYWORDS)}")
        require(node.get("minItems", 0) <= 1, "minItems above 1 is not supported")
        is_closed = node.get("type") != "object" or node.get("additionalProperties") is False
        require(is_closed, f"additionalProperties must be false in {json.dumps(node)[:80]}")
    optional = sum(len(node.get("properties", {}).keys() - set(node.get("required", ()))) for node in nodes)
    require(optional <= MAX_OPTIONAL, f"Schemas contain too many optional parameters ({optional})")
    unions = sum("anyOf" in node or isinstance(node.get("type"), list) for node in nodes)
    require(unions <= MAX_UNIONS, f"Schemas contain too many parameters with union types ({unions})")


def _nodes(node: dict, definitions: dict, within: tuple[str, ...] = ()):
    yield node
    if reference := node.get("$ref"):
        require(reference not in within, "Recursive schemas are not supported")
        yield from _nodes(definitions[reference.rpartition("/")[2]], definitions, (*within, reference))
    items = [node["items"]] if "items" in node else []
    for child in (*node.get("properties", {}).values(), *node.get("anyOf", ()), *node.get("allOf", ()), *items):
        yield from _nodes(child, definitions, within)
