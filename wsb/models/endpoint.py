"""A model server's address, key and headers. Secrets must never appear in anything that wsb writes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit, urlunsplit

from wsb.models.providers import FormatName
from wsb.protocol.errors import InputError

SECONDS_FOR_A_REPLY = 600.0

# A shorter key is a placeholder, such as "EMPTY" or "ollama", which an answer may contain by chance.
SHORTEST_REAL_KEY = 12
SHORTEST_HIDDEN_HEADER = 4
_BASIC_PASSWORD = re.compile(r"Basic [\w+/=]+")
_SECRET_HEADER = re.compile("key|auth|token|secret|cookie", re.IGNORECASE)


@dataclass(frozen=True)
class Endpoint:
    """A base URL, such as `http://localhost:11434/v1`. `routing.py` finds a model's from the environment."""

    base: str = field(repr=False)  # it may hold a password
    key: str | None = field(default=None, repr=False)
    timeout: float = SECONDS_FOR_A_REPLY
    format: FormatName | None = None  # the user's choice, which is then the only one tried
    usual_format: FormatName = "chat"
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    prefix: str = ""  # of a model's name: it chose this endpoint, and is not sent
    # Errors name these.
    base_variable: str = "WSB_API_BASE"
    key_variable: str = "WSB_API_KEY"

    def __post_init__(self) -> None:
        if not is_web_address(self.base):
            raise InputError(
                "The model endpoint is not an http:// or https:// address. "
                f"Set {self.base_variable} to one such as http://localhost:11434/v1."
            )
        if self.key and not re.fullmatch(r"[!-~]+", self.key):
            raise InputError("The API key holds a space or a character that is not ASCII. Set it again.")
        for name, value in self.headers.items():
            if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
                raise InputError("A header's name holds more than letters, digits, dots and dashes.")
            if not re.fullmatch(r"[ -~]*", value):
                raise InputError(f"The header {name} holds a line end or a character that is not ASCII.")

    @property
    def address(self) -> str:
        """The base without any password or query, so that it is safe to show and to hash."""
        parts = urlsplit(self.base)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{base_path(parts.path)}"

    def url(self, path: str) -> str:
        parts = urlsplit(self.base)
        return urlunsplit(parts._replace(path=f"{base_path(parts.path)}/{path.lstrip('/')}"))

    def hide_key(self, text: str, *, in_error: bool = False) -> str:
        """Mask the keys in `text`. Servers quote a key that they refuse, and a proxy may echo it anywhere."""
        keys = [
            value.rpartition(" ")[2] for name, value in self.headers.items() if _SECRET_HEADER.search(name)
        ]
        keys.append(self.key or "")
        if in_error:
            keys += [value for value in self.headers.values() if len(value) >= SHORTEST_HIDDEN_HEADER]
            text = _BASIC_PASSWORD.sub("Basic [key]", text) if urlsplit(self.base).password else text
        for key in filter(None, keys):
            if len(key) >= SHORTEST_REAL_KEY:
                text = text.replace(key, "[key]")
            elif in_error:
                text = re.sub(rf"(?<!\w){re.escape(key)}(?!\w)", "[key]", text)
        return text


def is_web_address(base: str) -> bool:
    try:
        parts = urlsplit(base)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def base_path(path: str) -> str:
    # Providers' pages often show the whole URL of a route.
    return re.sub("/(chat/completions|responses|messages)$", "", path.rstrip("/"))
