"""Read one raw file, in this process."""

from contextlib import suppress
from pathlib import Path

from wsb.readers.records import Document, Grid, Passage, Problem, Table
from wsb.readers.text import decode, read_rows


def read_file(path: Path, relative: str) -> Document:
    try:
        suffix = path.suffix.lower()
        if suffix in (".csv", ".tsv", ".xlsx", ".xls"):
            return _sheets(path, relative)
        if suffix == ".pdf":
            import pypdfium2

            pages = enumerate(pypdfium2.PdfDocument(path), 1)
            return Document(relative, tuple(Passage(p.get_textpage().get_text_range(), n) for n, p in pages))
        if suffix in (".docx", ".doc", ".pptx", ".ppt"):
            import office_oxide

            return Document(relative, (Passage(office_oxide.extract_text(path)),))
        return Document(relative, (Passage(decode(path.read_bytes())),))
    except Exception as error:
        return Document(relative, problems=(Problem("unread", str(error)),))


def _sheets(path: Path, relative: str) -> Document:
    import pyarrow as pa

    passages, tables, grids = [], [], []
    for sheet, rows in read_rows(path).items():
        width = max(map(len, rows), default=0)
        if not width:
            continue
        cells = [[(row[at] or None) if at < len(row) else None for row in rows] for at in range(width)]
        typed = {}
        for at, column in enumerate(cells):
            values = pa.array(column[1:], pa.string())
            for kind in (pa.int64(), pa.float64()):
                with suppress(pa.ArrowInvalid):
                    values = values.cast(kind)
                    break
            typed[column[0] or f"column_{at + 1}"] = values
        tables.append(Table(sheet, None, "", (), pa.table(typed), len(grids)))
        letters = ["ABCDEFGHIJKLMNOPQRSTUVWXYZ"[at % 26] * (at // 26 + 1) for at in range(width)]
        grids.append(Grid(sheet, pa.table([pa.array(c, pa.string()) for c in cells], names=letters)))
        passages.append(Passage("\n".join(f"| {' | '.join(row)} |" for row in rows), sheet=sheet))
    return Document(relative, tuple(passages), tuple(tables), tuple(grids))
