"""Faults as providers word them, for scripts. Those that pass ask for no wait, which keeps tests quick."""

from tests.support.scripted import Raw

AT_ONCE = {"Retry-After": "0"}

# ggml-org/llama.cpp#16736: the slots share one cache, and when it fills every active request fails.
LLAMA_CACHE_FULL = Raw(
    {"error": {"code": 500, "message": "Context size has been exceeded.", "type": "server_error"}},
    500,
    AT_ONCE,
)
LLAMA_PROMPT_TOO_LONG = Raw(
    {
        "error": {
            "code": 400,
            "message": "request (1211 tokens) exceeds the available context size (512 tokens)",
            "type": "exceed_context_size_error",
        }
    },
    400,
)
# anomalyco/opencode#39621
TOO_MANY_TOKENS = "Too many tokens, please wait before trying again."
BEDROCK_THROTTLED = Raw({"message": TOO_MANY_TOKENS}, 429, AT_ONCE)


def openrouter_error(code, reason, *, status=None, headers=AT_ONCE):
    """openrouter.ai/docs/errors: once the model has started, the status is 200 whatever the code."""
    metadata = {"raw": reason, "provider_name": "Amazon Bedrock"}
    error = {"code": code, "message": "Provider returned error", "metadata": metadata}
    return Raw({"error": error}, status or code, headers)


def _anthropic_error(status, kind, message, headers=None, **details):
    error = {"type": kind, "message": message} | ({"details": details} if details else {})
    return Raw({"type": "error", "error": error}, status, headers or {})


# Its real status is 529, which the scripted server has no name for.
ANTHROPIC_OVERLOADED = _anthropic_error(503, "overloaded_error", "Overloaded", headers=AT_ONCE)
ANTHROPIC_PROMPT_TOO_LONG = _anthropic_error(
    400, "invalid_request_error", "prompt is too long: 210000 tokens > 200000 maximum"
)
# The account is at fault, though the status blames the request. See anthropic/types/shared/.
ANTHROPIC_ON_HOLD = _anthropic_error(
    400, "invalid_request_error", "This organization has been disabled.", error_code="organization_on_hold"
)
ANTHROPIC_USAGE_LIMIT = _anthropic_error(
    400, "invalid_request_error", "You have reached your specified API usage limits."
)
