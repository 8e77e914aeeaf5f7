"""Anthropic's Messages."""

import json
from contextlib import suppress

from tests.support.providers import chat_format
from tests.support.providers.rules import check_anthropic_strict, check_name, digest, require
from tests.support.scripted import KEY

PATH = "/messages"
REQUEST_TYPE = "anthropic.types.message_create_params:MessageCreateParamsNonStreaming"
REPLY_TYPE = "anthropic.types:Message"
VERSION = "2023-06-01"

_STOP_OF_FINISH = {
    "stop": "end_turn",
    "tool_calls": "tool_use",
    "length": "max_tokens",
    "content_filter": "refusal",
}
_ERROR_OF_STATUS = {400: "invalid_request_error", 401: "authentication_error", 404: "not_found_error"}


def check_headers(headers):
    require(headers.get("x-api-key") == KEY, "invalid x-api-key", status=401)
    require(headers.get("anthropic-version") == VERSION, "anthropic-version: header is required")


def check(body):
    budget = body.get("thinking", {}).get("budget_tokens")
    fits = budget is None or 1024 <= budget < body["max_tokens"]
    require(fits, "`thinking.budget_tokens` must be at least 1024, and `max_tokens` must be greater.")
    for tool in body.get("tools", ()):
        check_name(tool["name"], "tools.custom.name")
        require(
            tool["input_schema"].get("type") == "object", "tools.custom.input_schema.type: Field required"
        )
        if tool.get("strict"):
            check_anthropic_strict(tool["input_schema"], "tools.custom")
    if schema := _schema(body):
        check_anthropic_strict(schema, "output_config.format.schema")
    marks = json.dumps(body).count('"cache_control": {')
    require(marks <= 4, f"A maximum of 4 blocks with cache_control may be provided. Found {marks}.")
    _check_turns(body)
    _check_calls_are_answered(body["messages"])
    _check_signatures(body)


def _check_turns(body):
    messages = body["messages"]
    require(messages, "messages: at least one message is required")
    require(messages[0]["role"] != "system", "messages.0: use the top-level `system` parameter")
    require(messages[-1]["role"] != "assistant", "This model does not support assistant message prefill.")
    require(all(message["content"] for message in messages), "messages: all must have non-empty content")
    for content in [body.get("system") or [], *(message["content"] for message in messages)]:
        is_blank = any(not block["text"].strip() for block in _blocks(content, "text"))
        require(not is_blank, "messages: text content blocks must contain non-whitespace text")


def _check_calls_are_answered(messages):
    called, ids = [], []
    for index, message in enumerate([*messages, {"content": []}]):
        blocks = _blocks(message["content"])
        results = [block["tool_use_id"] for block in _blocks(blocks, "tool_result")]
        come_first = all(block["type"] == "tool_result" for block in blocks[: len(results)])
        require(
            come_first and sorted(results) == sorted(called),
            f"messages.{index}: each `tool_use` must have one `tool_result` block immediately after.",
        )
        called = [block["id"] for block in _blocks(blocks, "tool_use")]
        ids += called
    require(len(ids) == len(set(ids)), "messages: `tool_use` ids must be unique")
    for call_id in ids:
        check_name(call_id, "messages.content.tool_use.id")


def _check_signatures(body):
    """Thinking may be left out. What is sent back must be unchanged, and so must all that came before it."""
    for index, message in enumerate(body["messages"]):
        for block in _blocks(message["content"], "thinking"):
            require(
                block["signature"] == _signature(block["thinking"], body, body["messages"][:index]),
                f"messages.{index}.content.0: Invalid `signature` in `thinking` block. "
                "The block is bound to a different conversation.",
            )
            is_first = message["content"][0]["type"] == "thinking"
            require(is_first, f"messages.{index}.content.0: the first block must be `thinking`.")
            is_last = message["content"][-1] is block
            require(
                not is_last,
                f"messages.{index}: The final block in an assistant message cannot be `thinking`.",
            )


def _signature(thinking, body, earlier):
    def bound(content):
        return [
            block | {"cache_control": None} for block in _blocks(content) if block.get("type") != "thinking"
        ]

    history = [(message["role"], bound(message["content"])) for message in earlier]
    return digest([thinking, bound(body.get("system", [])), bound(body.get("tools", [])), history])


def as_chat(body):
    system = chat_format.text_of(body.get("system"))
    messages = [{"role": "system", "content": system}] if system else []
    for message in body["messages"]:
        content = message["content"]
        for result in _blocks(content, "tool_result"):
            output = chat_format.text_of(result.get("content"))
            messages.append({"role": "tool", "tool_call_id": result["tool_use_id"], "content": output})
        said = {"role": message["role"], "content": chat_format.text_of(content)}
        for use in _blocks(content, "tool_use"):
            call = chat_format.function_call(use["id"], use["name"], json.dumps(use["input"]))
            said.setdefault("tool_calls", []).append(call)
        if said["content"] or "tool_calls" in said:
            messages.append(said)
    tools = [chat_format.function_tool(tool["name"], tool["input_schema"]) for tool in body.get("tools", ())]
    schema = chat_format.schema_format(_schema(body))
    return {"model": body["model"], "messages": messages, "tools": tools, **schema}


def from_chat(completion, body):
    (choice,) = completion["choices"]
    usage = completion["usage"]
    cached, written, reasoning = chat_format.token_parts(usage)
    return {
        "id": "msg_scripted",
        "type": "message",
        "role": "assistant",
        "model": completion["model"],
        "content": list(_content(choice["message"], body)),
        "stop_reason": _STOP_OF_FINISH.get(choice["finish_reason"], choice["finish_reason"]),
        "stop_sequence": None,
        "usage": {
            "input_tokens": usage["prompt_tokens"] - cached - written,  # unlike OpenAI's
            "cache_read_input_tokens": cached,
            "cache_creation_input_tokens": written,
            "output_tokens": usage["completion_tokens"],
            "output_tokens_details": {"thinking_tokens": reasoning},
        },
    }


def _content(message, body):
    if thinking := message.get("reasoning_content"):
        signature = _signature(thinking, body, body["messages"])
        yield {"type": "thinking", "thinking": thinking, "signature": signature}
    if message["content"]:
        yield {"type": "text", "text": message["content"], "citations": None}
    for call in message.get("tool_calls", ()):
        use = {"type": "tool_use", "id": call["id"], "name": call["function"]["name"], "input": {}}
        with suppress(ValueError):  # a call that was cut off comes with no input
            use["input"] = json.loads(call["function"]["arguments"])
        yield use | {"caller": {"type": "direct"}}


def error(refusal):
    return {"type": "error", "error": {"type": _ERROR_OF_STATUS[refusal.status], "message": str(refusal)}}


def _blocks(content, kind=None):
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [block for block in blocks if kind in (None, block.get("type"))]


def _schema(body):
    return (body.get("output_config", {}).get("format") or {}).get("schema")
