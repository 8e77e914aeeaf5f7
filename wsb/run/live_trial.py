"""Start a build's servers and search once, for `wsb check`."""

import re
from contextlib import ExitStack
from dataclasses import dataclass, field

from wsb.protocol.errors import ArtifactError
from wsb.protocol.retrieval import DEPTH
from wsb.run.context import Context
from wsb.run.live import LiveServers
from wsb.store.builds import StoredBuild
from wsb.surface.live.connection import ServerError
from wsb.surface.live.declared import declared_servers
from wsb.surface.live.mistakes import mistakes_in
from wsb.surface.live.results import read_reply
from wsb.surface.live.toolbox import own_arguments
from wsb.util.text import some_of

MAX_QUERY_CHARS = 200


@dataclass
class LiveTrial:
    tools: list[str] = field(default_factory=list)
    breaches: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    log: str = ""


def try_servers(context: Context, build: StoredBuild, copied: frozenset[str]) -> LiveTrial:
    trial = LiveTrial()
    try:
        with ExitStack() as stack:
            servers = LiveServers(context, build, declared_servers(build.folder.artifacts), copied, stack)
            trial.tools = servers.names
            if "search" in servers.names:
                _try_search(servers, build, trial)
            else:
                trial.advice.append("No own tool is called `search`, which --worker retrieval would score.")
            if servers.copied:
                copies = some_of(sorted(servers.copied))
                trial.advice.append(f"/out holds copies, so citing these is a fallback: {copies}")
    except ArtifactError as error:
        trial.breaches.append(str(error))
        trial.log = error.log if isinstance(error, ServerError) else ""
    return trial


def _try_search(servers: LiveServers, build: StoredBuild, trial: LiveTrial) -> None:
    """Search for the words in the files' names, as no question may be used."""
    files = [file.path for file in build.unit.files]
    query = " ".join(re.findall(r"[^\W_]+", " ".join(files)[:MAX_QUERY_CHARS]))
    keeper = servers.keeper_of("search")
    search = keeper.tools["search"].spec
    arguments = own_arguments(search, {"query": query, "k": DEPTH})
    reading = read_reply(keeper.call("search", arguments), servers.raw_names)
    mistakes = [message for _, message in mistakes_in("search", reading)]
    if reading.result.error:
        trial.breaches, trial.log = mistakes, keeper.last_lines()
        return
    trial.advice += mistakes
    if len(arguments) == 1:
        trial.advice.append(
            f"Its `search` has no argument `k`, so --worker retrieval cannot ask for {DEPTH} hits."
        )
