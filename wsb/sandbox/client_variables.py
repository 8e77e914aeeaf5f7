"""The variables through which the clients of models find the gateway, so that none needs a setting."""

from collections.abc import Mapping

TOOLS_VARIABLE = "WSB_MCP_URL"
TOOLS_PATH = "/mcp"

_PLACEHOLDER = "not-needed"  # clients refuse to start without a key


def gateway_variables(url: str, env: Mapping[str, str]) -> dict[str, str]:
    """Give a job the gateway's address. A Worker's `env` has the path of its tools, and perhaps no model."""
    if TOOLS_VARIABLE not in env:
        return client_variables(url)
    tools = {TOOLS_VARIABLE: url.removesuffix("/v1") + env[TOOLS_VARIABLE]}
    return tools | (client_variables(url) if "WSB_MODEL" in env else {})


def client_variables(url: str) -> dict[str, str]:
    """Point the common clients at `url`, which ends in /v1, and keep them from trying the network."""
    root = url.removesuffix("/v1")  # Anthropic's clients add it themselves
    return {
        "OPENAI_BASE_URL": url,
        "OPENAI_API_BASE": url,
        "OPENAI_API_KEY": _PLACEHOLDER,
        "ANTHROPIC_BASE_URL": root,
        "ANTHROPIC_API_BASE": root,
        "ANTHROPIC_API_KEY": _PLACEHOLDER,
        # Without it, wsb's own client would choose a format by the model's name, and translate twice.
        "WSB_API_BASE": url,
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
