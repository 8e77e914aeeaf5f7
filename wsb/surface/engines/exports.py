"""Read a passage's text and place from where Builders, LangChain and LlamaIndex put them."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

from wsb.surface.engines.fields import parse_name, parse_page
from wsb.surface.file_names import FileNames
from wsb.surface.provenance import workspace_path
from wsb.surface.text.passages import Hit

Row = Mapping[str, Any]

# `source` comes after `file_path`, as one of LlamaIndex's readers keeps the page in it.
FILE_KEYS = ("file", "file_path", "source", "file_name", "filename")
PAGE_KEYS = ("page", "page_number", "page_label")
SHEET_KEYS = ("sheet", "sheet_name", "page_name")
PLACE_COLUMNS = (*FILE_KEYS, *PAGE_KEYS, *SHEET_KEYS, "metadata")


class RawNames:
    """Finds the raw file behind a name that a library wrote, which is often a bare one."""

    def __init__(self, raw_files: Collection[str]) -> None:
        self.raw_files = raw_files
        self._found: dict[str, str | None] = {}

    @cached_property
    def _names(self) -> FileNames:
        return FileNames(self.raw_files)

    def resolve(self, name: str) -> str | None:
        if name not in self._found:
            # A converted file, such as /tmp/md/q3.pdf.md, stands for the one that it is named after.
            parts = name.split("/")
            ends = ("/".join(parts[start:]) for start in range(len(parts)))
            spellings = (spelling for end in ends for spelling in (end, end.removesuffix(".md")))
            self._found[name] = next(filter(None, map(self._names.resolve, spellings)), None)
        return self._found[name]


def passages_of(rows: Sequence[Row], default_file: str, has_sources: bool, names: RawNames) -> list[Hit]:
    """Read one artifact's rows. With no raw files to check, declared sources outrank a library's names."""
    counts_from_zero = any(_metadata(row).get("page") in (0, "0") for row in rows)
    return [
        Hit(
            file=workspace_path(_file(row, has_sources, names) or default_file),
            page=_page(row, counts_from_zero),
            sheet=parse_name(_first(row, SHEET_KEYS)),
            text=row["text"] or "",
        )
        for row in rows
    ]


def _metadata(row: Row) -> Row:
    return metadata if isinstance(metadata := row.get("metadata"), dict) else {}


def _first(row: Row, keys: Sequence[str]) -> Any:
    values = (fields.get(key) for fields in (row, _metadata(row)) for key in keys)
    return next((value for value in values if value not in (None, "")), None)


def _file(row: Row, has_sources: bool, names: RawNames) -> str | None:
    if file := parse_name(row.get("file")):
        return file
    values = (fields.get(key) for fields in (row, _metadata(row)) for key in FILE_KEYS)
    said = [name for value in values if isinstance(value, str) and (name := parse_name(value))]
    if names.raw_files:
        return next(filter(None, map(names.resolve, said)), None)
    return None if has_sources else next(iter(said), None)


def _page(row: Row, counts_from_zero: bool) -> int | None:
    """LangChain's loaders count `metadata.page` from 0, and write `total_pages` or `page_label` beside it."""
    metadata = _metadata(row)
    is_langchains = metadata.get("total_pages") or metadata.get("page_label")
    if row.get("page") is None and metadata.get("page") is not None and (counts_from_zero or is_langchains):
        return 1 if metadata["page"] in (0, "0") else (page := parse_page(metadata["page"])) and page + 1
    return parse_page(_first(row, PAGE_KEYS))
