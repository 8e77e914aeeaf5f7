import sys

import anyio
from mcp import Client, StdioServerParameters

from tests.support.artifacts import write

SERVER = """
import sys
from wsb.surface.mcp import serve_stdio
from wsb.surface.surface import open_surface
with open_surface(sys.argv[1]) as surface:
    serve_stdio(surface)
"""


def test_the_official_client_lists_the_tools_and_gets_an_answer_with_its_sources(out):
    write(out / "freight.csv", "tonnes,_source_file\n412,q3.xlsx\n")
    write(out / "NOTES.md", "Freight is in tonnes.")

    async def converse():
        async with Client(
            StdioServerParameters(command=sys.executable, args=["-c", SERVER, str(out)])
        ) as client:
            answer = await client.call_tool("sql", {"query": "SELECT tonnes FROM freight"})
            return client.instructions, await client.list_tools(), answer, await client.call_tool("sql")

    instructions, listing, answer, mistake = anyio.run(converse)

    assert "Freight is in tonnes." in instructions
    assert [tool.name for tool in listing.tools] == ["tables", "sql"]
    assert all(tool.annotations.read_only_hint for tool in listing.tools)
    assert answer.content[0].text == "tonnes\n412\n[from q3.xlsx]"
    assert answer.structured_content["sources"] == [{"file": "q3.xlsx", "page": None, "sheet": None}]
    assert mistake.is_error
    assert "query is missing" in mistake.content[0].text
