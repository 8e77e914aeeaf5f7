"""Tables that run on from one page to the next."""

from dataclasses import replace

from wsb.readers.formats.pdf.blocks import Block, PageTable


def carry_headers(pages: dict[int, list[Block]]) -> dict[int, list[Block]]:
    """Mark each table that continues the one on the page before, and give it that header if it has none."""
    pages = dict(pages)
    for number, blocks in pages.items():
        before = pages.get(number - 1)
        if before and blocks and isinstance(last := before[-1], PageTable):
            first = blocks[0]
            if isinstance(first, PageTable) and first.rows[0] == last.rows[0]:
                pages[number] = [replace(first, continues=True), *blocks[1:]]
    return pages
