"""The providers that a model's name can point to, with the variables that their own clients read."""

import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

FormatName = Literal["chat", "responses", "messages"]


@dataclass(frozen=True)
class Provider:
    name: str  # `name/` before a model's name chooses it
    base: str  # empty if each customer has an address of their own
    base_variable: str
    key_variables: tuple[str, ...]
    models: str | None = None  # how the names of its own models begin
    format: FormatName = "chat"
    path: str = ""  # what its own clients add to the base variable

    @property
    def headers_variable(self) -> str:
        return f"{self.name.upper()}_CUSTOM_HEADERS"

    @property
    def is_local(self) -> bool:
        return urlsplit(self.base).hostname == "localhost"


def _usual(name: str, base: str, models: str | None = None, path: str = "") -> Provider:
    return Provider(name, base, f"{name.upper()}_BASE_URL", (f"{name.upper()}_API_KEY",), models, path=path)


OPENAI = Provider(
    "openai",
    "https://api.openai.com/v1",
    "OPENAI_BASE_URL",
    ("WSB_API_KEY", "OPENAI_API_KEY"),
    r"gpt-|o\d\b",
    "responses",
)
ANTHROPIC = Provider(
    "anthropic",
    "https://api.anthropic.com/v1",
    "ANTHROPIC_BASE_URL",
    ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    "claude-",
    "messages",
    "/v1",
)
PROVIDERS = (
    OPENAI,
    ANTHROPIC,
    Provider(
        "azure", "", "AZURE_OPENAI_ENDPOINT", ("AZURE_OPENAI_API_KEY",), None, "responses", "/openai/v1"
    ),
    Provider(
        "gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_BASE_URL",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "gemini-",
    ),
    _usual("deepseek", "https://api.deepseek.com/v1", "deepseek-"),
    _usual("mistral", "https://api.mistral.ai/v1", "(mi|mini|magi|code|dev)stral-"),
    _usual("xai", "https://api.x.ai/v1", "grok-"),
    _usual("openrouter", "https://openrouter.ai/api/v1"),
    _usual("groq", "https://api.groq.com/openai/v1", path="/openai/v1"),
    _usual("ollama", "http://localhost:11434/v1", path="/v1"),
    _usual("vllm", "http://localhost:8000/v1", path="/v1"),
    _usual("llamacpp", "http://localhost:8080/v1", path="/v1"),
)


def provider_of(model: str) -> tuple[Provider | None, str]:
    """Find the provider that a model's name points to. Also give the prefix that chose it, if one did."""
    first, slash, _ = model.partition("/")
    for provider in PROVIDERS:
        if slash and first.lower() == provider.name:
            return provider, first + slash
        if not slash and provider.models and re.match(provider.models, model, re.IGNORECASE):
            return provider, ""
    return None, ""


def provider_at(base: str) -> Provider | None:
    """Find the hosted provider whose own address this is."""
    hosted = (provider for provider in PROVIDERS if provider.base and not provider.is_local)
    return next((each for each in hosted if urlsplit(each.base)[:2] == urlsplit(base)[:2]), None)
