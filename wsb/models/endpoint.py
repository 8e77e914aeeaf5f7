"""A model server's address and key. The key must never appear in anything that wsb writes."""

import os
import re
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import urlsplit, urlunsplit

from wsb.protocol.errors import InputError

OPENAI = "https://api.openai.com/v1"
SECONDS_FOR_A_REPLY = 600.0

# A shorter key is a placeholder, such as "EMPTY" or "ollama", which an answer may contain by chance.
SHORTEST_REAL_KEY = 12


@dataclass(frozen=True)
class Endpoint:
    """An OpenAI-compatible base URL, such as `http://localhost:11434/v1`."""

    base: str = field(repr=False)  # it may hold a password
    key: str | None = field(default=None, repr=False)
    timeout: float = SECONDS_FOR_A_REPLY

    def __post_init__(self) -> None:
        if not _is_web_address(self.base):
            raise InputError(
                "The model endpoint is not an http:// or https:// address. "
                "Set WSB_API_BASE to one such as http://localhost:11434/v1."
            )
        if self.key and not re.fullmatch(r"[!-~]+", self.key):
            raise InputError("The API key holds a space or a character that is not ASCII. Set it again.")

    @classmethod
    def from_environment(cls) -> Self:
        base, key = _variable("WSB_API_BASE"), _variable("WSB_API_KEY")
        if not base:
            # Only here may OPENAI_API_KEY be used: it was not meant for the host that WSB_API_BASE names.
            base, key = _variable("OPENAI_BASE_URL"), key or _variable("OPENAI_API_KEY")
        if not base and not key:
            raise InputError(
                "No model endpoint is set. Set WSB_API_BASE to an OpenAI-compatible address, "
                "and WSB_API_KEY if it needs a key."
            )
        return cls(base or OPENAI, key or None, _timeout())

    @property
    def address(self) -> str:
        """The base without any password or query, so that it is safe to show and to hash."""
        parts = urlsplit(self.base)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{_base_path(parts.path)}"

    def url(self, path: str) -> str:
        parts = urlsplit(self.base)
        return urlunsplit(parts._replace(path=f"{_base_path(parts.path)}/{path.lstrip('/')}"))

    def hide_key(self, text: str, *, however_short: bool = False) -> str:
        """Mask the key in `text`. Servers quote a key that they refuse, and a proxy may echo it anywhere."""
        if not self.key:
            return text
        if len(self.key) >= SHORTEST_REAL_KEY:
            return text.replace(self.key, "[key]")
        return re.sub(rf"(?<!\w){re.escape(self.key)}(?!\w)", "[key]", text) if however_short else text


def _variable(name: str) -> str:
    # An env file that was written for a shell, or on Windows, leaves quotes or a carriage return.
    return os.environ.get(name, "").strip().strip("'\"")


def _timeout() -> float:
    text = _variable("WSB_API_TIMEOUT")
    if not text:
        return SECONDS_FOR_A_REPLY
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", text) or float(text) == 0:
        raise InputError(f"WSB_API_TIMEOUT is {text!r}. Set it to a number of seconds, such as 600.")
    return float(text)


def _is_web_address(base: str) -> bool:
    try:
        parts = urlsplit(base)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _base_path(path: str) -> str:
    # Providers' pages often show the whole URL of the chat route.
    return path.rstrip("/").removesuffix("/chat/completions")
