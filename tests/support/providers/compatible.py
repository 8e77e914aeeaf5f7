"""Providers that speak chat completions, each with a field of its own for the model's thinking."""

from tests.support.providers.provider import Provider
from tests.support.providers.rules import require
from tests.support.scripted import KEY


class _Thinking(Provider):
    thinking_field = ""
    request_fields = ()

    def without_own_fields(self, body):
        messages = [
            _without(message, [self.thinking_field]) if message.get("role") == "assistant" else message
            for message in body.get("messages", ())
        ]
        return _without(body, self.request_fields) | {"messages": messages}

    def word(self, wire, completion, body):
        thinking = completion["choices"][0]["message"].get("reasoning_content", "")
        reply = wire.from_chat(completion, body)
        reply["choices"][0]["message"][self.thinking_field] = thinking
        return reply


def _without(fields, names):
    return {name: value for name, value in fields.items() if name not in names}


class DeepSeek(_Thinking):
    model = "deepseek-v4-pro"
    thinking_field = "reasoning_content"
    request_fields = ("thinking",)

    @property
    def environment(self):
        return {"DEEPSEEK_BASE_URL": self.url, "DEEPSEEK_API_KEY": KEY}

    def check(self, wire, body):
        # UKGovernmentBEIS/inspect_ai#4916
        shape = body.get("response_format", {}).get("type")
        require(shape != "json_schema", "This response_format type is unavailable now")
        # openclaw/openclaw#73417
        spoken = [message for message in body["messages"] if message["role"] == "assistant"]
        require(
            "tools" not in body or all(isinstance(each.get("reasoning_content"), str) for each in spoken),
            "The `reasoning_content` in the thinking mode must be passed back to the API.",
        )

    def word(self, wire, completion, body):
        usage = completion["usage"]
        hits = usage.get("prompt_tokens_details", {}).get("cached_tokens", 0)
        counts = {"prompt_cache_hit_tokens": hits, "prompt_cache_miss_tokens": usage["prompt_tokens"] - hits}
        usage = _without(usage, ["prompt_tokens_details"]) | counts
        return super().word(wire, completion | {"usage": usage}, body)


class Vllm(_Thinking):
    """It does not refuse a history without `reasoning`. The model just loses its train of thought."""

    thinking_field = "reasoning"
    request_fields = ("chat_template_kwargs", "top_k")
