"""Read the replies of different servers into one `Reply` record."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from wsb.models.endings import ending_of, first_choice
from wsb.models.loose_json import as_count, as_list, as_object, compact, json_object
from wsb.models.recorded import Recording
from wsb.protocol.usage import Usage, estimate_tokens

_THINKING_ENDS = re.compile(
    r"</(?:think|thinking|thought|reasoning)>|\[/THINK\]|<\|channel\|>final<\|message\|>", re.IGNORECASE
)
_THINKING_STARTS = re.compile(
    r"<(?:think|thinking|thought|reasoning)>|\[THINK\]|<\|channel\|>analysis", re.IGNORECASE
)

# Providers want their reasoning back in the field that it came in. Some refuse the next turn without it.
REASONING_FIELDS = ("reasoning", "reasoning_content", "reasoning_details")

# Shorter prompts are not checked for truncation, because their token estimate may be off by half.
SHORTEST_PROMPT_CHECKED = 1000


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict[str, Any] | None  # None when they are not a JSON object
    id: str = ""
    written: str = ""  # the arguments as the model wrote them
    signature: Any = None  # Gemini's `extra_content`, which must come back with the call


@dataclass(frozen=True)
class Reply:
    """One turn of a model, or another kind of reply in `body`. docs/workers.md lists the flags."""

    text: str = ""  # what follows any thinking block
    thinking: str = ""
    calls: tuple[ToolCall, ...] = ()
    usage: Usage = field(default_factory=Usage)
    model: str = ""  # as the server reported it
    seconds: float = 0  # of the attempt that succeeded, also when it is replayed
    flags: tuple[str, ...] = ()
    replayed: bool = False
    reasoning: dict[str, Any] = field(default_factory=dict)  # fields to send back with the turn
    body: dict[str, Any] = field(default_factory=dict)


def read_reply(request: Mapping[str, Any], recording: Recording, *, replayed: bool) -> Reply:
    body = recording.body
    message, usage = as_object(first_choice(body).get("message")), usage_of(request, body)
    flags = [*recording.flags, ending_of(body)]
    if _prompt_was_cut(request, usage):
        flags.append("prompt_cut")
    thinking, text = _split_thinking(_text_of(message.get("content")))
    return Reply(
        text=text,
        thinking=thinking or _text_of(message.get("reasoning_content") or message.get("reasoning")),
        calls=_calls(message, turn=len(as_list(request.get("messages")))),
        usage=usage,
        model=str(body.get("model") or ("" if "reply_cut" in flags else request.get("model")) or ""),
        seconds=recording.seconds,
        flags=tuple(flag for flag in flags if flag != "normal"),
        replayed=replayed,
        reasoning={name: message[name] for name in REASONING_FIELDS if message.get(name)},
        body=body,
    )


def read_call(name: object, arguments: object, id: str = "", signature: object = None) -> ToolCall:
    """Build a tool call. Servers send its arguments as JSON text, as an object, or not at all."""
    if arguments in (None, []):
        arguments = {}
    written = arguments if isinstance(arguments, str) else compact(arguments)
    parsed = {} if written.strip() in ("", "null") else json_object(written)
    return ToolCall(str(name or "").removeprefix("functions."), parsed, id, written, signature)


def _calls(message: Mapping[str, Any], turn: int) -> tuple[ToolCall, ...]:
    entries = as_list(message.get("tool_calls"))
    if not entries and message.get("function_call"):
        entries = [{"function": message["function_call"]}]
    calls: dict[str, ToolCall] = {}
    for index, entry in enumerate(map(as_object, entries)):
        call_id = str(entry.get("id") or "")
        if not call_id or call_id in calls:
            # Never random, or the next request could not be replayed. Mistral wants nine characters.
            call_id = f"c{turn:04}{index:04}"
        function = as_object(entry.get("function"))
        calls[call_id] = read_call(
            function.get("name"), function.get("arguments"), call_id, entry.get("extra_content")
        )
    return tuple(calls.values())


def _text_of(content: object) -> str:
    if isinstance(content, list):
        parts = map(as_object, content)
        return "".join(str(part.get("text") or "") for part in parts if part.get("type", "text") == "text")
    if content is None:
        return ""
    return content if isinstance(content, str) else compact(content)


def _split_thinking(content: str) -> tuple[str, str]:
    """Split into the thinking and the text after it. An unclosed thinking block leaves no text."""
    # The opening tag may be in the chat template, so the closing one is enough.
    *blocks, text = _THINKING_ENDS.split(content)
    if _THINKING_STARTS.search(text):
        blocks, text = [*blocks, text], ""
    return _THINKING_STARTS.sub("", "\n".join(blocks)).strip(), text.strip()


def usage_of(request: Mapping[str, Any], completion: Mapping[str, Any]) -> Usage:
    """Read the tokens that a server counted, and estimate those that it did not."""
    reported, message = as_object(completion.get("usage")), as_object(first_choice(completion).get("message"))
    prompt = as_count(reported.get("prompt_tokens") or reported.get("input_tokens"))
    written = as_count(reported.get("completion_tokens") or reported.get("output_tokens"))
    reasoning = as_count(as_object(reported.get("completion_tokens_details")).get("reasoning_tokens"))
    if prompt and (unlisted := as_count(reported.get("total_tokens")) - prompt - written) > 0:
        # Some servers count reasoning in the total alone.
        reasoning, written = max(reasoning, unlisted) if written else reasoning, written + unlisted
    generated = [value for name, value in message.items() if value and name != "role"]
    estimated = not prompt or (bool(generated) and not written)
    if not prompt:
        prompt = estimate_tokens(compact(request))
    if generated and not written:
        written = estimate_tokens(compact(generated))
    cache = as_object(reported.get("prompt_tokens_details"))
    # The other names are DeepSeek's, and those that LiteLLM passes on from Anthropic.
    cached = min(prompt, as_count(cache.get("cached_tokens") or reported.get("prompt_cache_hit_tokens")))
    to_cache = as_count(cache.get("cache_write_tokens") or reported.get("cache_creation_input_tokens"))
    return Usage(
        prompt_tokens=prompt,
        completion_tokens=written,
        calls=1,
        estimated=estimated,
        cached_tokens=cached,
        cache_write_tokens=min(prompt - cached, to_cache),
        reasoning_tokens=min(written, reasoning),
    )


def _prompt_was_cut(request: Mapping[str, Any], usage: Usage) -> bool:
    texts = (_text_of(as_object(message).get("content")) for message in as_list(request.get("messages")))
    sent = estimate_tokens(" ".join(word for text in texts for word in text.split()))
    return sent >= SHORTEST_PROMPT_CHECKED and usage.prompt_tokens < sent / 2
