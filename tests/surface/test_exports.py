"""Passages as LangChain and LlamaIndex export them."""

import pytest

from tests.support.artifacts import declare, write, write_lance, write_passages
from wsb.protocol.tools import Source
from wsb.surface.surface import open_surface

PATH = "/workspace/reports/q3.pdf"


def sources_found(out, workspace):
    write(workspace / "reports/q3.pdf", "bytes")
    with open_surface(out, workspace=workspace) as surface:
        return surface.call("search", query="crane").sources


@pytest.mark.parametrize(
    "rows",
    [
        [{"page_content": "crane", "metadata": {"source": PATH, "page": 1, "page_label": "ii"}}],
        [
            {"page_content": text, "metadata": {"source": PATH, "page": n}}
            for n, text in enumerate(["a", "crane"])
        ],
        [{"page_content": "crane", "metadata": {"source": "/tmp/md/q3.pdf.md", "page": 2}}],
        [{"text": "crane", "metadata": {"file_path": PATH, "page_label": "2"}}],
        [{"text": "crane", "source": "q3.pdf", "page": 2}],
    ],
)
def test_the_file_and_page_are_found_where_a_library_puts_them(out, workspace, rows):
    write_passages(out / "p.jsonl", *rows)

    assert sources_found(out, workspace) == (Source("reports/q3.pdf", page=2),)


def test_a_lancedb_table_may_keep_them_in_its_metadata(out, workspace):
    write_lance(out, [{"text": "crane", "metadata": {"source": PATH, "page": 0}, "vector": [0.0, 1.0]}])

    assert sources_found(out, workspace) == (Source("reports/q3.pdf", page=1),)


def test_declared_sources_stand_where_source_names_no_raw_file(out, workspace):
    write_passages(out / "p.jsonl", {"text": "crane", "source": "ocr"})
    declare(out, {"path": "p.jsonl", "sources": PATH})

    assert sources_found(out, workspace) == (Source("reports/q3.pdf"),)
