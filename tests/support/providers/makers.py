"""OpenAI and Anthropic, who define the three formats."""

import re

from tests.support.providers import chat_format, messages_format
from tests.support.providers.provider import Provider
from tests.support.providers.rules import check_anthropic_strict, check_openai_strict, require
from tests.support.scripted import KEY


class OpenAI(Provider):
    """A model's version, as in `gpt-5.6-luna`, decides what it refuses. From 5 on, it reasons."""

    model = "gpt-6-luna"
    formats = ("responses", "chat")

    @property
    def environment(self):
        return {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": KEY}

    def check(self, wire, body):
        if _version(body) >= 5:
            self._check_settings(body)
        if wire is not chat_format:
            return
        # BerriAI/litellm#34569
        may_use_tools = _version(body) < 5.6 or (_version(body) == 5.6 and _effort(body) == "none")
        way_out = " or set reasoning_effort to 'none'" if _version(body) == 5.6 else ""
        require(
            may_use_tools or "tools" not in body,
            f"Function tools with reasoning_effort are not supported for {body['model']} in "
            f"/v1/chat/completions. To use function tools, use /v1/responses{way_out}.",
            param="reasoning_effort",
        )
        shape = body.get("response_format", {}).get("json_schema", {})
        if shape.get("strict"):
            check_openai_strict(shape["schema"], f"response_format '{shape['name']}'")

    def _check_settings(self, body):
        require(
            "max_tokens" not in body,
            "Unsupported parameter: 'max_tokens' is not supported with this model. "
            "Use 'max_completion_tokens' instead.",
            param="max_tokens",
            code="unsupported_parameter",
        )
        require(
            body.get("temperature", 1) == 1 or _effort(body) == "none",
            "Unsupported parameter: 'temperature' is not supported with this model.",
            param="temperature",
            code="unsupported_parameter",
        )

    def word(self, wire, completion, body):
        is_cut = completion["choices"][0]["finish_reason"] == "length"
        # spiceai/spiceai#7126
        require(
            not (is_cut and wire is chat_format and _version(body) >= 5),
            "Could not finish the message because max_tokens or model output limit was reached. "
            "Please try again with higher max_tokens.",
        )
        return wire.from_chat(completion, body)


def _version(body):
    return float(re.match(r"gpt-(\d+(\.\d+)?)", body["model"])[1])


def _effort(body):
    return body.get("reasoning_effort") or (body.get("reasoning") or {}).get("effort")


class Anthropic(Provider):
    """Messages, and the endpoint that is compatible with chat completions."""

    model = "claude-sonnet-5-6"
    formats = ("messages", "chat")

    @property
    def environment(self):
        return {"ANTHROPIC_BASE_URL": self.url.removesuffix("/v1"), "ANTHROPIC_API_KEY": KEY}

    def check(self, wire, body):
        if wire is messages_format or "response_format" not in body:
            return
        # chrisvel/tududi#1383
        shape = body["response_format"].get("json_schema")
        require(shape, "response_format.type: Input should be 'json_schema'")
        require("strict" in shape, "response_format.json_schema.strict: Field required")
        require(shape["strict"], "response_format.json_schema.strict: Input should be True")
        check_anthropic_strict(shape["schema"], "response_format.json_schema.schema")
