"""The tools that a surface has."""

from collections.abc import Callable
from dataclasses import dataclass

from wsb.protocol.tools import ToolResult
from wsb.surface.tools.graph import GraphTool
from wsb.surface.tools.search import SearchTool
from wsb.surface.tools.sql import SqlTools
from wsb.surface.tools.text import RawTools, TextTools

ToolHandler = Callable[..., ToolResult]
"""Takes the question's folder, then the tool's arguments."""


@dataclass(frozen=True)
class Parts:
    text: TextTools  # it knows the files that the artifacts cover, even if they hold no text
    search: SearchTool | None = None
    sql: SqlTools | None = None
    graph: GraphTool | None = None
    raw: RawTools | None = None
    has_own_tools: bool = False  # a Builder's server stands beside these

    @property
    def is_built(self) -> bool:
        return bool(self.text.has_text or self.sql or self.graph)

    @property
    def handlers(self) -> dict[str, ToolHandler]:
        text, search, sql, graph, raw = self.text, self.search, self.sql, self.graph, self.raw
        return {
            **({"search": search.search} if search else {}),
            **({"find": text.find, "read": text.read} if text.has_text else {}),
            **({"tables": sql.tables, "sql": sql.sql} if sql else {}),
            **({"graph": graph.graph} if graph else {}),
            **({"raw_list": raw.list_files, "raw_read": raw.read, "raw_find": raw.find} if raw else {}),
        }
