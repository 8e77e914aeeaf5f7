"""The smallest real toolbox: a few texts in memory, for tests of what agents do with one."""

from dataclasses import dataclass, field

from wsb.protocol.tools import Source, ToolResult
from wsb.surface.file_names import FileNames
from wsb.surface.tool_specs import CATALOGUE

TEXTS = {
    "reports/q3.md": "Q3 freight was 412 t.",
    "reports/q4.md": "Q4 freight was 388 t.",
    "staff list.txt": "Ines runs the Porto depot.",
}
NO_LOOK = ToolResult("")


@dataclass
class TextToolbox:
    texts: dict = field(default_factory=TEXTS.copy)
    notes: str = ""
    look: ToolResult = NO_LOOK
    calls: list = field(default_factory=list)

    @property
    def tools(self):
        return [tool for tool in CATALOGUE if tool.name in ("find", "raw_find")]

    def call(self, tool, /, **args):
        self.calls.append((tool, args))
        if tool not in ("find", "raw_find"):
            return ToolResult(f"No tool {tool}.", error=True)
        if "text" not in args:
            return ToolResult(f"{tool} needs text.", error=True)
        hits = {file: text for file, text in self.texts.items() if args["text"] in text}
        shown = "\n".join(f"{file}: {text}" for file, text in hits.items())
        return ToolResult(shown or "No match.", tuple(map(Source, hits)), fallback=tool == "raw_find")

    def lean(self):
        return self

    def first_look(self, question):
        return self.look

    def resolve(self, name):
        return FileNames(self.texts).resolve(name)
