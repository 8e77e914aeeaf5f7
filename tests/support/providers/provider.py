"""What every imitation does: check a request, play the script, and answer in the request's format."""

from dataclasses import replace

from tests.support.providers import chat_format, messages_format, responses_format
from tests.support.providers.rules import Refusal, require
from tests.support.providers.sdk_types import type_problem
from tests.support.scripted import KEY, Raw, ScriptedServer

FORMATS = {"chat": chat_format, "responses": responses_format, "messages": messages_format}


class Provider(ScriptedServer):
    """A script sees each request as a chat completion, and `requests` holds those that reached it.

    A request that is not of the SDK's type fails the test, even if the client then finds another way.
    """

    model = "scripted"
    formats = ("chat",)

    def __init__(self, script="ok", **details):
        super().__init__(script, **details)
        self.received = []  # every request, as it was sent
        self.refusals = []  # why some were refused
        self.mistyped = []

    def __exit__(self, *error):
        super().__exit__(*error)
        assert not self.mistyped, f"Not of the SDK's request type: {self.mistyped}"

    def chat(self, model=None, *, format=None, **details):
        from wsb.models.chat import Chat
        from wsb.models.endpoint import Endpoint

        endpoint = Endpoint(self.url, KEY, format=format or self.formats[0])
        return Chat(model or self.model, endpoint=endpoint, **details)

    def respond(self, request):
        self.received.append(request)
        wire = {f"/v1{FORMATS[name].PATH}": FORMATS[name] for name in self.formats}.get(request.path)
        try:
            require(wire, f"Invalid URL (POST {request.path})", status=404)
            self._check_request(wire, request)
            reply = super().respond(replace(request, body=wire.as_chat(request.body)))
            is_a_turn = isinstance(reply.body, dict) and reply.body.get("id") == "chatcmpl-scripted"
            return Raw(self.word(wire, reply.body, request.body)) if is_a_turn else reply
        except Refusal as refusal:
            self.refusals.append(str(refusal))
            return Raw((wire or chat_format).error(refusal), refusal.status)

    def _check_request(self, wire, request):
        wire.check_headers(request.headers)
        if problem := type_problem(self.without_own_fields(request.body), wire.REQUEST_TYPE):
            self.mistyped.append(problem)
            raise Refusal(problem)
        self.check(wire, request.body)
        wire.check(request.body)

    # A provider's quirks

    def without_own_fields(self, body):
        """The request, less the fields that this provider adds to the SDK's type."""
        return body

    def check(self, wire, body):
        """Raise a `Refusal` if this provider would."""

    def word(self, wire, completion, body):
        """The reply to `body`, given the script's chat completion."""
        return wire.from_chat(completion, body)
