"""The names, descriptions and arguments of the tools. They are short because every turn pays for them."""

from dataclasses import asdict, replace

from wsb.protocol.digests import canonical, sha256
from wsb.protocol.tools import ToolSpec

# Raise this when a tool's results change, so that scores from before and after are not ranked together.
BEHAVIOUR = 6

_TEXT = {"type": "string"}
_COUNT = {"type": "integer"}


def _tool(name: str, description: str, required: list[str], **arguments: dict[str, str]) -> ToolSpec:
    parameters = {"type": "object", "properties": arguments} | ({"required": required} if required else {})
    return ToolSpec(name, description, parameters)


_PLACE = {"file": _TEXT, "page": _COUNT, "part": _COUNT, "sheet": _TEXT}
_MENTIONS = "mentions('file', value) tests a document."

CATALOGUE = (
    _tool("search", "Best k passages, optionally in one file.", ["query"], query=_TEXT, k=_COUNT, file=_TEXT),
    _tool("find", "Where this exact text or number occurs.", ["text"], text=_TEXT, k=_COUNT, file=_TEXT),
    _tool("read", "One page or sheet of a file. No file: list files.", [], **_PLACE),
    _tool("tables", "SQL tables with columns and row counts.", [], filter=_TEXT, page=_COUNT),
    _tool("sql", f"Run one DuckDB SELECT. {_MENTIONS}", ["query"], query=_TEXT),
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
    _tool("raw_list", "List raw files, with sheets and columns.", [], file=_TEXT, page=_COUNT),
    _tool("raw_read", "One page or sheet of a raw file.", ["file"], **_PLACE),
    _tool(
        "raw_find", "Where this exact text occurs in raw files.", ["text"], text=_TEXT, k=_COUNT, file=_TEXT
    ),
)

# The model Worker's tools: see `wsb.surface.lean`.
LEAN_SEARCH = _tool("search", 'Best passages; "quoted" is exact.', [], query=_TEXT, file=_TEXT)
LEAN_FIND = _tool("search", "Where this exact text occurs. a|b finds either.", [], query=_TEXT, file=_TEXT)
LEAN_READ = _tool("read", "A file's page or sheet, or a folder.", [], file=_TEXT, page=_TEXT)
LEAN_SQL = _tool("sql", f"DuckDB. {_MENTIONS}", [], query=_TEXT)

# This tool does not come from an artifact: `wsb.agents.python_tool` adds it.
PYTHON = _tool(
    "python",
    "Run Python and show what it prints. All rows of earlier sql results are the DataFrames sql1, sql2... "
    "pd and np are imported, and variables are kept. No files or network.",
    ["code"],
    code=_TEXT,
)
PYTHON_WITH_FILES = replace(
    PYTHON, description=PYTHON.description.replace("No files or network", "Raw files are in /workspace")
)


def with_raw_argument(tool: ToolSpec) -> ToolSpec:
    """Add `raw`, which turns a tool from the artifacts to the raw files."""
    properties = {**tool.parameters["properties"], "raw": {"type": "boolean"}}
    return replace(tool, parameters={**tool.parameters, "properties": properties})


def catalogue_digest() -> str:
    """Hash all the tools, whether or not a surface offers them. It is part of a Worker's fingerprint."""
    tools = [asdict(tool) for tool in (*CATALOGUE, LEAN_SEARCH, LEAN_FIND, LEAN_READ, LEAN_SQL, PYTHON)]
    return sha256(canonical({"behaviour": BEHAVIOUR, "tools": tools}))
