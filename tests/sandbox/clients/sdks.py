"""A tool call with each of the makers' SDKs, written as their manuals have it. It is a Builder too.

Each loop gives the model's last words, and each reply's tokens: prompt, written, cached and reasoning.
"""

import json

SYSTEM = "Count with the tool."
QUESTION = "How many rows has a.csv?"
PARAMETERS = {"type": "object", "properties": {"file": {"type": "string"}}, "required": ["file"]}
COUNT = {"name": "count", "description": "Count the rows of a file."}


def count(file: str) -> str:
    """Count the rows of a file."""
    return f"{file} has 12 rows"


def chat(client, stream):
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": QUESTION}]
    tools = [{"type": "function", "function": COUNT | {"parameters": PARAMETERS}}]
    request, used = {"model": "any", "messages": messages, "tools": tools}, []
    while True:
        if stream:
            with client.chat.completions.stream(**request, stream_options={"include_usage": True}) as events:
                reply = events.get_final_completion()
        else:
            reply = client.chat.completions.create(**request)
        message, usage = reply.choices[0].message, reply.usage
        cached = getattr(usage.prompt_tokens_details, "cached_tokens", 0)
        reasoning = getattr(usage.completion_tokens_details, "reasoning_tokens", 0)
        used.append((usage.prompt_tokens, usage.completion_tokens, cached, reasoning))
        if not message.tool_calls:
            return message.content, used
        messages.append(message)
        for call in message.tool_calls:
            result = count(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def responses(client, stream):
    items = [{"role": "user", "content": QUESTION}]
    tools = [{"type": "function", "parameters": PARAMETERS, **COUNT}]
    request, used = {"model": "any", "instructions": SYSTEM, "input": items, "tools": tools}, []
    while True:
        if stream:
            with client.responses.stream(**request) as events:
                reply = events.get_final_response()
        else:
            reply = client.responses.create(**request)
        usage = reply.usage
        parts = usage.input_tokens_details.cached_tokens, usage.output_tokens_details.reasoning_tokens
        used.append((usage.input_tokens, usage.output_tokens, *parts))
        if not (calls := [item for item in reply.output if item.type == "function_call"]):
            return reply.output_text, used
        items += reply.output
        for call in calls:
            result = count(**json.loads(call.arguments))
            items.append({"type": "function_call_output", "call_id": call.call_id, "output": result})


def messages(client, stream):
    turns = [{"role": "user", "content": QUESTION}]
    tools = [COUNT | {"input_schema": PARAMETERS}]
    request, used = (
        {"model": "any", "max_tokens": 999, "system": SYSTEM, "messages": turns, "tools": tools},
        [],
    )
    while True:
        if stream:
            with client.messages.stream(**request) as events:
                reply = events.get_final_message()
        else:
            reply = client.messages.create(**request)
        usage = reply.usage
        prompt = usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens
        parts = usage.cache_read_input_tokens, usage.output_tokens_details.thinking_tokens
        used.append((prompt, usage.output_tokens, *parts))
        if reply.stop_reason != "tool_use":
            return reply.content[0].text, used
        results = [
            {"type": "tool_result", "tool_use_id": block.id, "content": count(**block.input)}
            for block in reply.content
            if block.type == "tool_use"
        ]
        turns += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]


def build(workspace, out, unit):
    from anthropic import Anthropic
    from openai import OpenAI

    loops = [(chat, OpenAI()), (responses, OpenAI()), (messages, Anthropic())]
    said = {
        f"{loop.__name__}, stream={stream}": loop(client, stream)[0]
        for loop, client in loops
        for stream in (False, True)
    }
    (out / "said.json").write_text(json.dumps(said))
