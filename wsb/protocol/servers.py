"""How a Builder's own server was run, as the flags of its predictions and scores record it."""

from collections.abc import Collection
from typing import Literal

OWN_TOOLS = "own_tools"
OWN_TOOLS_FAILED = "own_tools_failed"  # each call to one gave an error
FRESH_SERVER = "fresh_server"
SERVER_CHAT = "server_chat"
SERVER_NOT_ISOLATED = "server_not_isolated"

ServerLifetime = Literal["unit", "question"]


def server_lifetime(flags: Collection[str]) -> ServerLifetime | None:
    if OWN_TOOLS not in flags:
        return None
    return "question" if FRESH_SERVER in flags else "unit"


def server_terms(flags: Collection[str]) -> str:
    """Spell what follows a Worker's label to tell its servings apart, as in `retrieval+fresh`."""
    return "+fresh" * (FRESH_SERVER in flags) + "+chat" * (SERVER_CHAT in flags)
