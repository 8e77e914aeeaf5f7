"""An outside Worker's one way out of its sandbox: to the tools, and to the model if it has one."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any

from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from wsb.agents.loop import said_in
from wsb.models.chat import Chat
from wsb.models.reply import Reply
from wsb.protocol.answers import Step
from wsb.protocol.usage import Usage
from wsb.sandbox.client_variables import TOOLS_PATH
from wsb.sandbox.gateway.gateway import Gateway
from wsb.sandbox.gateway.rules import GatewayError
from wsb.sandbox.gateway.server import serving
from wsb.worker.outside.account import Account
from wsb.worker.outside.client import LEAN
from wsb.worker.outside.mcp_app import McpApp
from wsb.worker.outside.tool_calls import ToolCalls

_NO_MODEL = JSONResponse(
    {"error": {"message": f"The tools are at {TOOLS_PATH}. A Worker gets a model only with --model."}},
    HTTPStatus.NOT_FOUND,
)


class WorkerGateway:
    """It serves one try at one question."""

    def __init__(self, account: Account, tools: ToolCalls, chat: Chat | None, scope: str) -> None:
        self.account, self.tools = account, tools
        self.reply_flags: set[str] = set()
        self._model = _RecordingGateway(chat, scope, account, self.reply_flags) if chat else None
        self._other_paths = self._model.app() if self._model else _NO_MODEL
        self._by_path = {
            TOOLS_PATH: McpApp(tools, tools.toolbox),
            TOOLS_PATH + LEAN: McpApp(tools, tools.toolbox.lean()),
        }

    @property
    def usage(self) -> Usage:
        return self._model.usage if self._model else Usage()

    @property
    def exhausted(self) -> bool:
        return bool(self.account.passed or (self._model and self._model.exhausted))

    def raise_host_failure(self) -> None:
        if self.tools.host_failure:
            raise self.tools.host_failure
        if self._model:
            self._model.raise_host_failure()

    @contextmanager
    def listening(self, socket: Path) -> Iterator[None]:
        with closing(self.tools), serving(socket, self), ExitStack() as stack:
            if self._model:
                stack.callback(self._model.close)
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._by_path.get(scope["path"].rstrip("/"), self._other_paths)(scope, receive, send)


class _RecordingGateway(Gateway):
    """Counts each call to the model as a step, and writes it into the trace."""

    def __init__(self, chat: Chat, scope: str, account: Account, flags: set[str]) -> None:
        super().__init__(chat, tokens=account.limits.max_tokens, scope=scope)
        self._account, self._flags = account, flags

    def _post(self, *request: Any) -> Reply:
        account = self._account
        if not account.allows("steps"):
            message = f"A limit of this question is passed. It may take {account.limits.steps} model calls."
            raise GatewayError(message, HTTPStatus.TOO_MANY_REQUESTS, "insufficient_quota")
        try:
            with account.waiting():
                reply = super()._post(*request)
        except GatewayError as error:
            account.steps.append(Step(result=str(error), error=True))
            raise
        self._flags.update(reply.flags)
        account.steps.append(_step_of(reply))
        return reply


def _step_of(reply: Reply) -> Step:
    """The calls that a model asks for are only its words. Those that the Worker then makes are steps."""
    calls = (f"{call.name}({call.written})" for call in reply.calls)
    return Step(
        said=said_in(reply, *calls),
        usage=reply.usage,
        seconds=reply.seconds,
        model=reply.model if "choices" in reply.body else "",
        replayed=reply.replayed,
    )
