"""Small OpenDocument workbooks, written as LibreOffice writes them."""

import io
from zipfile import ZipFile

_SPACES = {
    **{
        name: f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"
        for name in ("office", "table", "text", "style")
    },
    "number": "urn:oasis:names:tc:opendocument:xmlns:datastyle:1.0",
    "draw": "urn:oasis:names:tc:opendocument:xmlns:drawing:1.0",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xlink": "http://www.w3.org/1999/xlink",
}


def ods_bytes(tables, styles="", manifest="<manifest/>"):
    spaces = " ".join(f'xmlns:{name}="{address}"' for name, address in _SPACES.items())
    saved = io.BytesIO()
    with ZipFile(saved, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", manifest)
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:automatic-styles>{styles}</office:automatic-styles>"
            f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
            "</office:document-content>",
        )
    return saved.getvalue()


def ods_table(*rows, name="Sheet", start="", style=""):
    return f'<table:table table:name="{name}" table:style-name="{style}">{start}{"".join(rows)}</table:table>'


def ods_row(*cells, attributes=""):
    """Take whole cells, texts and numbers."""
    written = (cell if str(cell).startswith("<table:") else ods_cell(cell) for cell in cells)
    return f"<table:table-row {attributes}>{''.join(written)}</table:table-row>"


def ods_cell(value, style="", kind="float", holding=""):
    if kind == "time":
        typed = f'"time" office:time-value="{value}"'
    else:
        typed = '"string"' if isinstance(value, str) else f'"{kind}" office:value="{value}"'
    styled = style and f'table:style-name="{style}"'
    content = f"{holding}<text:p>{value}</text:p>"
    return f"<table:table-cell {styled} office:value-type={typed}>{content}</table:table-cell>"
