"""Run a Worker's tool calls on the host, one at a time, and record each."""

import json
import threading
import time
from collections.abc import Mapping
from contextvars import copy_context
from typing import Any

from wsb.protocol.answers import tool_step
from wsb.protocol.tools import Toolbox, ToolResult
from wsb.protocol.usage import Usage, estimate_tokens
from wsb.worker.outside.account import Account
from wsb.worker.outside.client import FIRST_LOOK
from wsb.worker.outside.values import why_unstorable

MAX_CALL_CHARS = 50_000
MAX_NAME_CHARS = 100


class ToolCalls:
    """Make it in the thread that answers the question, whose meter is charged for the tools' model calls."""

    def __init__(self, toolbox: Toolbox, question: str, account: Account) -> None:
        self.toolbox = toolbox
        self.host_failure: Exception | None = None
        self._question, self._account = question, account
        self._context = copy_context()
        self._lock = threading.Lock()
        self._is_closed = False
        # A Worker with no model is charged for this and for each call, as a model would be.
        self.opening = Usage(
            prompt_tokens=sum(map(estimate_tokens, (question, toolbox.notes))), estimated=True
        )
        self._tokens = self.opening.tokens

    def call(self, toolbox: Toolbox, tool: str, args: Mapping[str, Any]) -> ToolResult:
        """`toolbox` is the question's, or its lean form."""
        with self._account.waiting(), self._lock:
            if self._is_closed or self.host_failure or not self._account.allows("calls"):
                return ToolResult("This question has ended, or has passed a limit.", error=True)
            started = time.perf_counter()
            try:
                args, result = self._context.run(self._run, toolbox, tool, dict(args))
            except Exception as error:  # tools raise nothing for a bad call
                self.host_failure = error
                return ToolResult("The host could not run the tool.", error=True)
            self._record(tool, args, result, time.perf_counter() - started)
            return result

    def close(self) -> None:
        """Wait for the call that is running, since the tools are closed next. Refuse any other."""
        self._is_closed = True
        with self._lock:
            return

    def _run(self, toolbox: Toolbox, tool: str, args: dict[str, Any]) -> tuple[dict[str, Any], ToolResult]:
        """Give the arguments that the trace can keep, and the result."""
        if why := why_unstorable(args):
            return {}, ToolResult(f"An argument {why}.", error=True)
        if len(_as_text(args)) > MAX_CALL_CHARS:
            return {}, ToolResult(f"The arguments are longer than {MAX_CALL_CHARS} characters.", error=True)
        if tool == FIRST_LOOK:
            question = str(args.get("question") or self._question)
            return {} if question == self._question else args, self.toolbox.first_look(question)
        return args, toolbox.call(tool, **args)

    def _record(self, tool: str, args: dict[str, Any], result: ToolResult, seconds: float) -> None:
        account, name = self._account, tool[:MAX_NAME_CHARS]
        read, written = estimate_tokens(result.text), estimate_tokens(name + _as_text(args))
        usage = Usage(prompt_tokens=read, completion_tokens=written, estimated=True)
        self._tokens += usage.tokens
        if not account.limits.steps and self._tokens > account.limits.max_tokens:
            account.passed = account.passed or "max_tokens"
        account.steps.append(tool_step(result, tool=name, args=args, usage=usage, seconds=seconds))


def _as_text(args: Mapping[str, Any]) -> str:
    return json.dumps(args, ensure_ascii=False)
