"""The one tool-calling loop. Workers, workflow stages and model-driven Builders all run on it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from wsb.agents.conversation import JSON_CALLS, Conversation, ToolCallMode
from wsb.agents.written_calls import looks_like_a_call, written_calls
from wsb.models.chat import REPLY_TOKENS, Chat
from wsb.models.loose_json import compact
from wsb.models.reply import Reply, ToolCall
from wsb.protocol.answers import Step, tool_step
from wsb.protocol.errors import InputError
from wsb.protocol.tools import ToolResult, ToolSpec
from wsb.protocol.usage import TokenSplit, Usage, estimate_tokens

Arguments = dict[str, Any]
Ending = Literal["finished", "no_answer", "out_of_steps", "overflow"]

STEPS = 8
TOKEN_CAP = 64_000
MAX_CALLS_PER_TURN = 10
MAX_WASTED_TURNS = 3
# A turn is made the last when the tokens left would not cover its prompt and a longer one after it.
PROMPTS_OF_ROOM = 2.5

LAST_TURN = "Your turns or tokens are spent. Call {finish} now."
NO_CALL = "Call a tool, or call {finish} if you are done."
BROKEN_CALL = "That call could not be read. Send it again, with valid JSON arguments."
CUT_SHORT = "Your reply was cut off. Be brief."
MISSING = "{finish} needs: {arguments}."
TOO_SOON = "Read the other results first, then call {finish} alone."
TOO_MANY = f"Not run: at most {MAX_CALLS_PER_TURN} calls a turn."
NO_SUCH_TOOL = "No such tool. Tools: {tools}."

# All that the loop itself says to a model. It is part of a Worker's fingerprint.
WORDING = (JSON_CALLS, LAST_TURN, NO_CALL, BROKEN_CALL, CUT_SHORT, MISSING, TOO_SOON, TOO_MANY, NO_SUCH_TOOL)


class Tools(Protocol):
    """The part of a `Toolbox` that the loop needs."""

    @property
    def tools(self) -> Sequence[ToolSpec]: ...

    @property
    def notes(self) -> str: ...

    def call(self, tool: str, /, **args: Any) -> ToolResult: ...


@dataclass(frozen=True)
class FinishTool:
    """The tool whose call ends the loop. A call counts only if its first required argument is given."""

    tool: ToolSpec
    from_text: Callable[[str], Arguments | None]  # reads a plain reply as the call, or gives None


@dataclass(frozen=True)
class Limits:
    steps: int = STEPS  # model calls, the finishing one included
    tokens: int = TOKEN_CAP  # prompt and completion, summed over turns
    reply_tokens: int = REPLY_TOKENS
    history_tokens: int | None = None  # beyond this, the oldest results are dropped

    def __post_init__(self) -> None:
        if min(self.steps, self.tokens, self.reply_tokens) < 1:
            raise InputError("The limits on steps and tokens must each be at least 1.")

    @property
    def worst_case(self) -> Usage:
        """The most expensive usage within the limits. Completion tokens cost more than prompt tokens."""
        completion = min(self.tokens, self.steps * self.reply_tokens)
        return Usage(prompt_tokens=self.tokens - completion, completion_tokens=completion, calls=self.steps)


@dataclass
class AgentResult:
    ending: Ending = "out_of_steps"
    arguments: Arguments = field(default_factory=dict)  # of the call to the finish tool
    forced: bool = False  # a limit made its last turn the last
    steps: list[Step] = field(default_factory=list)
    models: set[str] = field(default_factory=set)
    flags: set[str] = field(default_factory=set)
    token_split: TokenSplit = field(default_factory=TokenSplit)

    @property
    def usage(self) -> Usage:
        return sum((step.usage for step in self.steps), Usage())


@dataclass(frozen=True)
class Agent:
    """A model with its instructions. Each run starts from an empty context."""

    chat: Chat
    instructions: str
    finish: FinishTool
    limits: Limits = field(default_factory=Limits)
    tool_calls: ToolCallMode = "native"
    temperature: float = 0
    stage: str = ""  # labels its steps
    only_tools: Sequence[str] | None = None  # None allows all that the toolbox offers

    @property
    def settings(self) -> dict[str, Any]:
        """The settings, other than prompts, that go into a Worker's fingerprint."""
        return {
            "steps": self.limits.steps,
            "max_tokens": self.limits.tokens,
            "reply_tokens": self.limits.reply_tokens,
            "temperature": float(self.temperature),
            "tool_calls": self.tool_calls,
            **({"model_options": self.chat.options} if self.chat.options else {}),
        }

    def run(
        self,
        task: str,
        toolbox: Tools,
        scope: str,
        after_result: Callable[[Step], None] | None = None,
        first_step: Step | None = None,
    ) -> AgentResult:
        """Work on a task until it is finished or a limit is reached.

        `after_result` gets each tool step. `first_step` is one whose result the task already quotes.
        """
        return _Run(self, task, toolbox, scope, after_result, first_step).run()


def said_in(reply: Reply, *calls: str) -> str:
    """Word a reply for a trace: its thinking, its text, and these calls as they were written."""
    thinking = f"<think>{reply.thinking}</think>" if reply.thinking else ""
    return "\n".join(filter(None, (thinking, reply.text, *calls)))


@dataclass
class _Run:
    """The state of one conversation."""

    agent: Agent
    task: str
    toolbox: Tools
    scope: str
    after_result: Callable[[Step], None] | None
    first_step: Step | None

    def __post_init__(self) -> None:
        agent, allowed = self.agent, self.agent.only_tools
        self.finish = agent.finish.tool
        self.tools = [tool for tool in self.toolbox.tools if allowed is None or tool.name in allowed]
        self.conversation = Conversation(agent.instructions, self.task, agent.tool_calls)
        self.result = AgentResult(steps=[self.first_step] if self.first_step else [])
        self.tokens_left = agent.limits.tokens
        self.tokens_per_estimate = 1.0
        self.wasted_turns = 0
        self.history_tokens = agent.limits.history_tokens

    def run(self) -> AgentResult:
        self.result.ending = self._take_turns()
        return self.result

    def _take_turns(self) -> Ending:
        for turns_left in reversed(range(self.agent.limits.steps)):
            reply, is_last = self._ask(turns_left == 0 or self.wasted_turns >= MAX_WASTED_TURNS)
            self.result.forced = is_last
            if reply is None:
                self.result.flags.add("token_cap")
                break
            if "overflow" in reply.flags:
                return "overflow"
            calls = self._calls_of(reply)
            if self._finished(reply, calls, is_last):
                return "finished"
            if is_last or "filtered" in reply.flags:
                self._record(reply, calls[0] if calls else None, ToolResult("", error=True))
                return "out_of_steps" if any(call.name != self.finish.name for call in calls) else "no_answer"
            if calls:
                self._run_calls(reply, calls)
            else:
                self._correct(reply)
        return "out_of_steps"

    def _ask(self, must_finish: bool) -> tuple[Reply | None, bool]:
        """Get the next reply (None at the token cap), and whether this turn must be the last."""
        if self.history_tokens:
            self.conversation.shrink_to(self.history_tokens)
        messages, tools, estimate = self._request(is_last=False)
        is_last = must_finish or PROMPTS_OF_ROOM * estimate * self.tokens_per_estimate > self.tokens_left
        if is_last:
            messages, tools, estimate = self._request(is_last=True)
        room = self.tokens_left - round(estimate * self.tokens_per_estimate)
        if room < 1:
            return None, True
        reply = self.agent.chat.complete(
            messages,
            tools=tools,
            scope=self.scope,
            max_tokens=min(room, self.agent.limits.reply_tokens),
            temperature=self.agent.temperature,
        )
        if "overflow" in reply.flags and self._shortens_history(estimate):
            return self._ask(must_finish)
        self.tokens_left -= reply.usage.tokens
        self.result.token_split += self._split(messages, tools, reply.usage.prompt_tokens / estimate)
        self.tokens_per_estimate = max(1.0, reply.usage.prompt_tokens / estimate)
        self.result.flags.update(reply.flags)
        if reply.model:
            self.result.models.add(reply.model)
        return reply, is_last

    def _split(self, messages: list[dict[str, Any]], tools: list[ToolSpec], scale: float) -> TokenSplit:
        """Share out a prompt's tokens by its parts' sizes. `scale` is its real size over its estimate."""
        notes = self.toolbox.notes
        results = [self.first_step.result] if self.first_step else []
        results += [message["content"] for message in messages[2:] if message["role"] != "assistant"]
        parts: dict[str, Sequence[object]] = {
            "harness": [messages[0], *map(vars, tools)],
            "notes": [notes] if notes in self.task else [],
            "results": results,
        }
        sizes = {
            name: sum(estimate_tokens(compact(each)) for each in part if each) for name, part in parts.items()
        }
        return TokenSplit(**{name: int(scale * size) for name, size in sizes.items()})

    def _shortens_history(self, refused_tokens: int) -> bool:
        """Halve the history after a prompt was refused as too long. Return whether it got shorter."""
        if not self.history_tokens:
            return False
        self.history_tokens = max(1, min(self.history_tokens, refused_tokens) // 2)
        return self.conversation.shrink_to(self.history_tokens)

    def _request(self, *, is_last: bool) -> tuple[list[dict[str, Any]], list[ToolSpec], int]:
        """Give the messages, the tools to offer natively, and an estimate of their tokens."""
        tools = [*self.tools, self.finish]  # on the last turn too, so that a provider's cache still holds
        notice = LAST_TURN.format(finish=self.finish.name) if is_last else ""
        messages = self.conversation.messages(tools, notice)
        native = tools if self.agent.tool_calls == "native" else []
        return messages, native, estimate_tokens(compact([messages, [vars(tool) for tool in native]]))

    def _calls_of(self, reply: Reply) -> Sequence[ToolCall]:
        if reply.calls:
            return reply.calls
        calls = written_calls(reply.text, self.tools, self.finish)
        if calls and self.agent.tool_calls == "native":
            self.result.flags.add("written_call")
        return calls

    def _finished(self, reply: Reply, calls: Sequence[ToolCall], is_last: bool) -> bool:
        if calls:
            finishing = [call for call in calls if self._can_finish(call)]
            # Do not accept a finish that comes with other calls: the model has not seen their results.
            if not finishing or (not is_last and any(call.name != self.finish.name for call in calls)):
                return False
            call, arguments = finishing[-1], finishing[-1].arguments
        else:
            call, arguments = None, self._plain_finish(reply)
        if arguments is None:
            return False
        self.result.arguments = arguments
        self._record(reply, call, ToolResult(""))
        return True

    def _can_finish(self, call: ToolCall) -> bool:
        essential = self.finish.parameters["required"][0]
        return call.name == self.finish.name and (call.arguments or {}).get(essential) not in (None, "")

    def _plain_finish(self, reply: Reply) -> Arguments | None:
        if not reply.text or {"reply_cut", "filtered"} & set(reply.flags) or self._tries_to_call(reply):
            return None
        return self.agent.finish.from_text(reply.text)

    def _tries_to_call(self, reply: Reply) -> bool:
        tools = [*self.toolbox.tools, self.finish]
        return "broken_call" in reply.flags or looks_like_a_call(reply.text, tools)

    def _correct(self, reply: Reply) -> None:
        if "reply_cut" in reply.flags:
            correction = CUT_SHORT
        elif self._tries_to_call(reply):
            correction = BROKEN_CALL
        else:
            correction = NO_CALL.format(finish=self.finish.name)
        self._record(reply, None, ToolResult(correction, error=True))
        self.conversation.add_turn(reply, correction)
        self.wasted_turns += 1

    def _run_calls(self, reply: Reply, calls: Sequence[ToolCall]) -> None:
        results = []
        for index, call in enumerate(calls):
            problem = self._problem_with(call, index)
            started = time.perf_counter()
            if problem:
                result = ToolResult(problem, error=True)
            else:
                result = self.toolbox.call(call.name, **(call.arguments or {}))
            step = self._record(reply if index == 0 else Reply(), call, result, time.perf_counter() - started)
            if self.after_result and not problem:
                self.after_result(step.but(said=reply.text))
            results.append(result.text)
        self.conversation.add_results(reply, calls, results)
        self.wasted_turns = 0

    def _problem_with(self, call: ToolCall, index: int) -> str | None:
        """Say why a call cannot be run; None if it can."""
        names = [tool.name for tool in (*self.tools, self.finish)]
        # Unless this agent is held to some tools, the toolbox decides: it may take more than it offers.
        if call.name not in names and self.agent.only_tools is not None:
            return NO_SUCH_TOOL.format(tools=", ".join(names))
        if call.arguments is None:
            return BROKEN_CALL
        if self._can_finish(call):
            return TOO_SOON.format(finish=call.name)
        if call.name == self.finish.name:
            return MISSING.format(finish=call.name, arguments=", ".join(self.finish.parameters["required"]))
        return TOO_MANY if index >= MAX_CALLS_PER_TURN else None

    def _record(self, reply: Reply, call: ToolCall | None, result: ToolResult, seconds: float = 0) -> Step:
        """Add a step to the trace. A turn's text and tokens go on its first step only, so steps add up."""
        broken = call.written if call and call.arguments is None else ""
        step = tool_step(
            result,
            stage=self.agent.stage,
            said=said_in(reply, broken),
            tool=call.name if call else None,
            args=(call.arguments if call else None) or {},
            usage=reply.usage,
            seconds=reply.seconds + seconds,
            model=reply.model,
            replayed=reply.replayed,
        )
        self.result.steps.append(step)
        return step
