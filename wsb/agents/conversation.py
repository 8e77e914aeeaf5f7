"""Build the messages that a model is sent, with native tool calls or with calls written as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from wsb.models.loose_json import compact
from wsb.models.reply import Reply, ToolCall
from wsb.models.wire.messages import without_signed_thinking
from wsb.protocol.tools import ToolSpec
from wsb.protocol.usage import estimate_tokens

ToolCallMode = Literal["native", "json"]
EditableMessage = dict[str, Any]

JSON_CALLS = 'Each turn, reply with only one JSON object: {"tool":NAME,"args":{...}}. Tools:'
DROPPED = "[dropped to save space]"


@dataclass
class Conversation:
    instructions: str
    task: str
    tool_calls: ToolCallMode
    # Each turn is the model's message, then the replies to it.
    _turns: list[list[EditableMessage]] = field(default_factory=list)

    def messages(self, tools: Sequence[ToolSpec], notice: str = "") -> list[EditableMessage]:
        """List the messages. `notice` joins the last, as some templates refuse a user turn after a tool's."""
        system = self.instructions
        if self.tool_calls == "json":
            system = "\n".join([system, JSON_CALLS, *map(_signature, tools)])
        messages = [{"role": "system", "content": system}, {"role": "user", "content": self.task}]
        messages += [message for turn in self._turns for message in turn]
        if notice:
            messages[-1] = messages[-1] | {"content": f"{messages[-1]['content']}\n\n{notice}"}
        return messages

    def add_results(self, reply: Reply, calls: Sequence[ToolCall], results: Sequence[str]) -> None:
        if not reply.calls or self.tool_calls == "json":
            said = reply.text or "\n".join(compact({"tool": c.name, "args": c.arguments}) for c in calls)
            self.add_turn(replace(reply, text=said), "\n\n".join(f"Result: {result}" for result in results))
            return
        spoken = {"role": "assistant", "content": reply.text, "tool_calls": [_native(call) for call in calls]}
        told = [
            {"role": "tool", "tool_call_id": call.id, "content": result or "(empty)"}
            for call, result in zip(calls, results, strict=True)
        ]
        self._turns.append([spoken | reply.reasoning, *told])

    def add_turn(self, reply: Reply, told: str) -> None:
        # Several providers refuse an empty message.
        spoken = {"role": "assistant", "content": reply.text or "..."}
        self._turns.append([spoken | reply.reasoning, {"role": "user", "content": told}])

    def shrink_to(self, tokens: int) -> bool:
        """Fit within `tokens` by dropping old results, then old turns. Return whether any were dropped."""
        excess = at_first = _size([self.instructions, self.task, self._turns]) - tokens
        for message in (message for turn in self._turns[:-1] for message in turn[1:]):
            if excess > 0 and len(message["content"]) > len(DROPPED):
                excess -= _size(message["content"]) - _size(DROPPED)
                message["content"] = DROPPED
        while excess > 0 and len(self._turns) > 1:
            excess -= _size(self._turns.pop(0))
        if excess < at_first:
            for turn in self._turns:
                turn[0] = without_signed_thinking(turn[0])
        return excess < at_first


def _size(value: object) -> int:
    return estimate_tokens(compact(value))


def _native(call: ToolCall) -> EditableMessage:
    # Servers parse the history too, and refuse it if broken arguments are sent back.
    function = {"name": call.name or "unnamed", "arguments": compact(call.arguments or {})}
    signature = {"extra_content": call.signature} if call.signature else {}
    return {"id": call.id, "type": "function", "function": function, **signature}


def _signature(tool: ToolSpec) -> str:
    required = tool.parameters.get("required", ())
    arguments = [
        f"{name}{'' if name in required else '?'}{_type_hint(schema)}"
        for name, schema in tool.parameters.get("properties", {}).items()
    ]
    return f"{tool.name}({', '.join(arguments)}): {tool.description}"


def _type_hint(schema: dict[str, Any]) -> str:
    kind = schema.get("type", "string")
    return "" if kind == "string" else f": {kind}"
