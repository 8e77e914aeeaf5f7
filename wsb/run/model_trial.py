"""For `wsb doctor --model`: make each kind of call that a run makes, and find what mends a failure."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from wsb.agents.conversation import Conversation, ToolCallMode
from wsb.agents.written_calls import written_calls
from wsb.models.chat import SAY_OK, Chat
from wsb.models.endpoint import Endpoint
from wsb.models.errors import EndpointError
from wsb.models.loose_json import first_json_object
from wsb.models.reply import Reply
from wsb.models.routing import GENERAL_BASES
from wsb.models.sender import FORMATS
from wsb.options.model_options import ModelOptions
from wsb.protocol.errors import WsbError
from wsb.protocol.tools import ToolSpec

REPLY_FACTOR = 4

_ITEM = {"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]}
_STOCK = ToolSpec("stock", "Count an item in the warehouse.", _ITEM)
_SCHEMA = _ITEM | {"additionalProperties": False}


class _UnusableReplyError(WsbError):
    def __init__(self, lacks: str, reply: Reply) -> None:
        self.is_cut = "reply_cut" in reply.flags
        why = f"its reply was flagged {', '.join(reply.flags)}" if not reply.text and reply.flags else ""
        super().__init__(f"It {lacks}: {why or f'it said {reply.text[:60]!r}'}.")


@dataclass(frozen=True)
class Setup:
    """All that a user can set for a model."""

    model: str
    endpoint: Endpoint
    options: ModelOptions
    reply_tokens: int
    tool_calls: ToolCallMode

    def chat(self, *, probing: bool = False) -> Chat:
        options = self.options
        return Chat(
            self.model,
            endpoint=self.endpoint,
            options=options.fields,
            headers=options.headers,
            probing=probing,
        )


Trial = Callable[[Setup, Chat], str]


def plain_call(setup: Setup, chat: Chat) -> str:
    reply = chat.complete(SAY_OK, max_tokens=setup.reply_tokens)
    if "overflow" in reply.flags:
        raise _UnusableReplyError("has no room for two words", reply)
    return f"{chat.endpoint.address} answered as {reply.model} in {reply.seconds:.1f} s"


def tool_call(setup: Setup, chat: Chat) -> str:
    """The second turn matters too: that is where servers want their thinking back."""
    talk = Conversation("Use a tool to answer.", "How many bolts are in the warehouse?", setup.tool_calls)

    def ask() -> Reply:
        tools = [_STOCK] if setup.tool_calls == "native" else []
        return chat.complete(talk.messages([_STOCK]), tools=tools, max_tokens=setup.reply_tokens)

    reply = ask()
    if not (calls := reply.calls or written_calls(reply.text, [], _STOCK)):
        raise _UnusableReplyError("called no tool", reply)
    talk.add_results(reply, calls, ["412"] * len(calls))
    ask()
    return f"it {'called a tool' if reply.calls else 'wrote a call as text'}, and took the result"


def structured_call(setup: Setup, chat: Chat) -> str:
    asked = [{"role": "user", "content": 'Name a thing in a warehouse. Reply in JSON, as {"item": "..."}.'}]
    reply = chat.complete(asked, schema=_SCHEMA, max_tokens=setup.reply_tokens)
    if "item" not in (first_json_object(reply.text) or {}):
        raise _UnusableReplyError("gave no JSON that fits the schema", reply)
    return "it gave JSON that fits the schema"


TRIALS: dict[str, Trial] = {"chat": plain_call, "tools": tool_call, "schema": structured_call}


def how_it_went(chat: Chat) -> list[str]:
    """Say which format the last reply came in, and what wsb had to adjust by itself."""
    sender = chat.sender
    adjusted = sorted({each.says for learned in sender.learned.values() for each in learned})
    return [*([f"through {sender.last_format.name}"] if sender.last_format else []), *adjusted]


def remedy(trial: Trial, setup: Setup, error: WsbError) -> tuple[str, Setup] | None:
    """Repeat a failed trial with one setting changed at a time, and give the first change that works."""
    for words, changed in _changes(trial, setup, error):
        try:
            trial(changed, changed.chat(probing=True))
        except WsbError:
            continue
        return words, changed
    return None


def _changes(trial: Trial, setup: Setup, error: WsbError) -> Iterator[tuple[str, Setup]]:
    fields = setup.options.fields
    longer, shorter = (
        (f"--reply-tokens {limit}", replace(setup, reply_tokens=limit))
        for limit in (setup.reply_tokens * REPLY_FACTOR, max(1, setup.reply_tokens // REPLY_FACTOR))
    )
    if isinstance(error, _UnusableReplyError):
        if error.is_cut:
            yield longer
    elif isinstance(error, EndpointError) and error.failure.kind in ("refused", "server"):
        for name in fields:
            others = {key: value for key, value in fields.items() if key != name}
            yield f"no --model-option {name}", replace(setup, options=replace(setup.options, fields=others))
        if "token" in error.failure.detail:
            yield from (longer, shorter)
        for name in FORMATS if setup.endpoint.base_variable in GENERAL_BASES else ():
            if name != (setup.endpoint.format or setup.endpoint.usual_format):
                yield f"WSB_API_FORMAT={name}", replace(setup, endpoint=replace(setup.endpoint, format=name))
        if trial is tool_call and "reasoning_effort" not in fields:
            plain = replace(setup.options, fields=fields | {"reasoning_effort": "none"})
            yield "--model-option reasoning_effort=none", replace(setup, options=plain)
    else:
        return
    if trial is tool_call and setup.tool_calls == "native":
        yield "--tool-calls json", replace(setup, tool_calls="json")
