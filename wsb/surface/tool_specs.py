"""The names, descriptions and arguments of the tools. They are short because every turn pays for them."""

from dataclasses import asdict

from wsb.protocol.digests import canonical, sha256
from wsb.protocol.tools import ToolSpec

# Raise this when a tool's results change, so that scores from before and after are not ranked together.
BEHAVIOUR = 1

_TEXT = {"type": "string"}
_COUNT = {"type": "integer"}


def _tool(name: str, description: str, required: list[str], **arguments: dict[str, str]) -> ToolSpec:
    parameters = {"type": "object", "properties": arguments} | ({"required": required} if required else {})
    return ToolSpec(name, description, parameters)


CATALOGUE = (
    _tool("search", "Best k passages, optionally in one file.", ["query"], query=_TEXT, k=_COUNT, file=_TEXT),
    _tool("find", "Where an exact string occurs.", ["text"], text=_TEXT, k=_COUNT, file=_TEXT),
    _tool("read", "One page of a file. No file: list files.", [], file=_TEXT, page=_COUNT, part=_COUNT),
    _tool("tables", "SQL tables with columns and row counts.", [], filter=_TEXT, page=_COUNT),
    _tool("sql", "Run one DuckDB SELECT.", ["query"], query=_TEXT),
    _tool(
        "graph",
        "Edges around a node, by name or text. No node: overview.",
        [],
        node=_TEXT,
        text=_TEXT,
        relation=_TEXT,
        depth=_COUNT,
        page=_COUNT,
    ),
    _tool("raw_list", "Last resort: list raw files.", [], file=_TEXT, page=_COUNT),
    _tool("raw_read", "Last resort: read a raw file.", ["file"], file=_TEXT, page=_COUNT, part=_COUNT),
    _tool("raw_find", "Last resort: find in raw files.", ["text"], text=_TEXT, k=_COUNT, file=_TEXT),
)
# This tool does not come from an artifact: `wsb.agents.python_tool` adds it.
PYTHON = _tool(
    "python",
    "Run Python and show what it prints. All rows of earlier sql results are the DataFrames sql1, sql2... "
    "pd and np are imported, and variables are kept. No files or network.",
    ["code"],
    code=_TEXT,
)


def catalogue_digest() -> str:
    """Hash all the tools, whether or not a surface offers them. It is part of a Worker's fingerprint."""
    tools = [asdict(tool) for tool in (*CATALOGUE, PYTHON)]
    return sha256(canonical({"behaviour": BEHAVIOUR, "tools": tools}))
