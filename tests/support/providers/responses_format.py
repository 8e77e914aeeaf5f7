"""OpenAI's Responses, with nothing kept between requests."""

import json

from tests.support.providers import chat_format
from tests.support.providers.rules import (
    check_json_is_asked_for,
    check_name,
    check_openai_strict,
    digest,
    require,
)

PATH = "/responses"
REQUEST_TYPE = "openai.types.responses.response_create_params:ResponseCreateParamsNonStreaming"
REPLY_TYPE = "openai.types.responses:Response"
FEWEST_OUTPUT_TOKENS = 16

_REASON_OF_FINISH = {"length": "max_output_tokens"}

check_headers = chat_format.check_headers
error = chat_format.error


def check(body):
    limit = body.get("max_output_tokens")
    require(
        limit is None or limit >= FEWEST_OUTPUT_TOKENS,
        f"Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16, but got {limit}.",
        param="max_output_tokens",
        code="integer_below_min_value",
    )
    for tool in body.get("tools", ()):
        check_name(tool["name"], "tools.name")
        if tool["strict"] is not False:  # unlike in chat completions
            check_openai_strict(tool["parameters"], f"function '{tool['name']}'")
    shape = _shape(body)
    if shape.get("strict"):
        check_openai_strict(shape["schema"], f"response_format '{shape['name']}'")
    if shape.get("type") == "json_object":
        check_json_is_asked_for(json.dumps(body["input"]))  # `instructions` do not count
    _check_calls_are_answered(_items(body))
    _check_reasoning(_items(body), stored=body.get("store") is not False)


def _check_calls_are_answered(items):
    waiting = set()
    for item in items:
        if item["type"] == "function_call":
            waiting.add(item["call_id"])
        elif item["type"] == "function_call_output":
            require(item.get("call_id") in waiting, "No tool call found for function call output.")
            waiting.remove(item["call_id"])
    require(not waiting, f"No tool output found for function call {sorted(waiting)}.")


def _check_reasoning(items, stored):
    """The items of one reply share the second part of their ids."""
    thought_in = set()
    for item, following in zip(items, [*items[1:], {}], strict=True):
        name = f"Item '{item.get('id')}' of type '{item['type']}'"
        if item["type"] == "reasoning":
            sealed = item.get("encrypted_content")
            not_kept = f"{name} not found. Items are not persisted when `store` is set to false."
            require(sealed or stored, not_kept, status=404)
            unchanged = sealed in (None, _sealed(item["id"]))
            require(unchanged, f"{name} could not be verified.", code="invalid_encrypted_content")
            is_followed = following.get("type") == "function_call" or following.get("role") == "assistant"
            require(is_followed, f"{name} was provided without its required following item.")
            thought_in.add(item["id"].split("_")[1])
        elif "_thought" in item.get("id", ""):
            has_reasoning = item["id"].split("_")[1] in thought_in
            require(has_reasoning, f"{name} was provided without its required 'reasoning' item.")


def as_chat(body):
    messages = [{"role": "system", "content": body["instructions"]}] if body.get("instructions") else []
    for item in _items(body):
        if item["type"] == "message":
            role = "system" if item["role"] == "developer" else item["role"]
            messages.append({"role": role, "content": chat_format.text_of(item["content"])})
        elif item["type"] == "function_call":
            if messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": ""})
            call = chat_format.function_call(item["call_id"], item["name"], item["arguments"])
            messages[-1].setdefault("tool_calls", []).append(call)
        elif item["type"] == "function_call_output":
            output = chat_format.text_of(item["output"])
            messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": output})
    tools = [chat_format.function_tool(tool["name"], tool["parameters"]) for tool in body.get("tools", ())]
    schema = chat_format.schema_format(_shape(body).get("schema"))
    return {"model": body["model"], "messages": messages, "tools": tools, **schema}


def from_chat(completion, body):
    """The finish reason `failed` fails the response. Any other abnormal end leaves it incomplete."""
    (choice,) = completion["choices"]
    finish = choice["finish_reason"]
    response = {
        "id": "resp_scripted",
        "object": "response",
        "created_at": 0.0,
        "model": completion["model"],
        "status": "completed",
        "error": None,
        "incomplete_details": None,
        "output": list(_output(choice["message"], digest(body), is_whole=finish in ("stop", "tool_calls"))),
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": body.get("tools", []),
        "usage": _usage(completion["usage"]) if "usage" in completion else None,
    }
    if finish == "failed":
        failure = {"code": "server_error", "message": "The model failed to generate a response."}
        return response | {"status": "failed", "error": failure}
    if finish not in ("stop", "tool_calls"):
        details = {"reason": _REASON_OF_FINISH.get(finish, finish)}
        return response | {"status": "incomplete", "incomplete_details": details}
    return response


def _output(message, reply_id, is_whole):
    status = "completed" if is_whole else "incomplete"
    calls = message.get("tool_calls", ())
    if message.get("reasoning_content"):
        reply_id = f"thought{reply_id}"
        sealed = _sealed(f"rs_{reply_id}")
        yield {"type": "reasoning", "id": f"rs_{reply_id}", "summary": [], "encrypted_content": sealed}
    if message["content"]:
        text = {"type": "output_text", "text": message["content"], "annotations": [], "logprobs": []}
        details = {
            "id": f"msg_{reply_id}",
            "status": status,
            "phase": "commentary" if calls else "final_answer",
        }
        yield {"type": "message", "role": "assistant", "content": [text], **details}
    for index, call in enumerate(calls):
        details = {"id": f"fc_{reply_id}_{index}", "call_id": call["id"], "status": status}
        yield {"type": "function_call", **call["function"], **details}


def _usage(usage):
    cached, written, reasoning = chat_format.token_parts(usage)
    return {
        "input_tokens": usage["prompt_tokens"],
        "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": written},
        "output_tokens": usage["completion_tokens"],
        "output_tokens_details": {"reasoning_tokens": reasoning},
        "total_tokens": usage["total_tokens"],
    }


def _items(body):
    given = body["input"]
    items = [{"role": "user", "content": given}] if isinstance(given, str) else given
    return [{"type": "message"} | item for item in items]


def _shape(body):
    return body.get("text", {}).get("format", {})


def _sealed(reasoning_id):
    return f"gAAAAA{digest(reasoning_id)}"
