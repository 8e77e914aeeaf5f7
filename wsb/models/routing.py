"""Find a model's endpoint from its name and the environment. A key goes only where it was meant to go."""

import os
import re
from dataclasses import replace
from urllib.parse import urlsplit, urlunsplit

from wsb.models.endpoint import SECONDS_FOR_A_REPLY, Endpoint, base_path, is_web_address
from wsb.models.loose_json import json_object
from wsb.models.providers import OPENAI, PROVIDERS, FormatName, Provider, provider_at, provider_of
from wsb.protocol.errors import InputError

# The other WSB_API_ variables are about the endpoint that one of these names.
GENERAL_BASES = ("WSB_API_BASE", OPENAI.base_variable)

_FORMAT_OF_WORD: dict[str, FormatName] = {
    "chat": "chat",
    "completions": "chat",
    "responses": "responses",
    "messages": "messages",
}
_OWN_SERVER = "WSB_API_BASE to a server's address, and WSB_API_KEY if it needs a key"


def endpoint_of(model: str) -> Endpoint:
    """WSB_API_BASE takes every model. So does OPENAI_BASE_URL, but for a provider with a base of its own."""
    if _variable("WSB_API_BASE"):
        return _general("WSB_API_BASE", ("WSB_API_KEY",))
    provider, prefix = provider_of(model)
    has_general_base = bool(_variable(OPENAI.base_variable))
    if provider and provider is not OPENAI and (_variable(provider.base_variable) or not has_general_base):
        return _of_provider(provider, model, prefix)
    if not has_general_base and not _first_set(OPENAI.key_variables):
        maker = "OPENAI_API_KEY, or " if provider else ""
        other = "" if provider else " Or name the model's provider, as in ollama/qwen3:8b, and set its key."
        raise InputError(f"No model endpoint is set. Set {maker}{_OWN_SERVER}.{other}")
    endpoint = _general(OPENAI.base_variable, OPENAI.key_variables)
    # A router has `openai/` in its own names of models.
    return replace(endpoint, prefix=prefix) if provider_at(endpoint.base) is provider else endpoint


def is_set_up(endpoint: Endpoint) -> bool:
    """Whether a variable gives its address or its provider's key. WSB_API_KEY may be for another server."""
    has_own_key = endpoint.key is not None and endpoint.key_variable != "WSB_API_KEY"
    return has_own_key or bool(_variable(endpoint.base_variable))


def providers_with_keys() -> list[Provider]:
    return [provider for provider in PROVIDERS if _first_set(provider.key_variables)]


def _general(base_variable: str, key_variables: tuple[str, ...]) -> Endpoint:
    """Read the endpoint that the WSB_API_ variables describe."""
    endpoint = Endpoint(_variable(base_variable) or OPENAI.base, base_variable=base_variable)
    host = provider_at(endpoint.base)
    key_variable = _first_set((*key_variables, *(host.key_variables if host else ()))) or key_variables[-1]
    return replace(
        endpoint,
        key=_variable(key_variable) or None,
        key_variable=key_variable,
        timeout=_timeout(),
        format=_chosen_format(endpoint.base),
        usual_format=host.format if host else "chat",
        headers=_headers("WSB_API_HEADERS"),
    )


def _of_provider(provider: Provider, model: str, prefix: str) -> Endpoint:
    own_base, key_variable = _variable(provider.base_variable), _first_set(provider.key_variables)
    if not own_base and not (provider.base and (key_variable or provider.is_local)):
        missing = provider.key_variables[0] if provider.base else provider.base_variable
        raise InputError(f"No model endpoint is set for {model}. Set {missing}, or {_OWN_SERVER}.")
    return Endpoint(
        _with_path(own_base, provider.path) if own_base else provider.base,
        _variable(key_variable) if key_variable else None,
        _timeout(),
        usual_format=provider.format,
        headers=_headers(provider.headers_variable),
        prefix=prefix,
        base_variable=provider.base_variable,
        key_variable=key_variable or provider.key_variables[0],
    )


def _with_path(base: str, path: str) -> str:
    if not is_web_address(base):
        return base  # `Endpoint` says what is wrong
    parts = urlsplit(base)
    own = base_path(parts.path)
    return base if own.endswith("/v1") else urlunsplit(parts._replace(path=own + path))


def _chosen_format(base: str) -> FormatName | None:
    if not (text := _variable("WSB_API_FORMAT")):
        route = urlsplit(base).path.rstrip("/").rpartition("/")[2]
        return _FORMAT_OF_WORD[route] if route in ("responses", "messages") else None
    if (word := re.split("[/_ -]", text.lower())[-1]) not in _FORMAT_OF_WORD:
        raise InputError(f"WSB_API_FORMAT is {text!r}. Set it to chat, responses or messages.")
    return _FORMAT_OF_WORD[word]


def _headers(variable: str) -> dict[str, str]:
    text = _variable(variable)
    if (given := json_object(text)) is not None:
        return {name: str(value).strip() for name, value in given.items()}
    lines = [re.split("[:=]", line, maxsplit=1) for line in text.splitlines() if line.strip()]
    if text.startswith("{") or any(len(line) == 1 for line in lines):
        raise InputError(f"{variable} takes a `Name: value` on each line, or one JSON object.")
    return {name.strip(): value.strip() for name, value in lines}


def _timeout() -> float:
    text = _variable("WSB_API_TIMEOUT")
    if not text:
        return SECONDS_FOR_A_REPLY
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", text) or float(text) == 0:
        raise InputError(f"WSB_API_TIMEOUT is {text!r}. Set it to a number of seconds, such as 600.")
    return float(text)


def _first_set(variables: tuple[str, ...]) -> str | None:
    return next(filter(_variable, variables), None)


def _variable(name: str) -> str:
    # An env file that was written for a shell, or on Windows, leaves quotes or a carriage return.
    return os.environ.get(name, "").strip().strip("'\"")
