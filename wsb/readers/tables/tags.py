"""Keep a column's unit and its header's group in the Arrow field, where they travel with the table."""

from collections.abc import Iterable
from typing import Literal

import pyarrow as pa

Tag = Literal["unit", "group"]


def with_tags(data: pa.Table, key: Tag, texts: Iterable[str]) -> pa.Table:
    """Tag each column with its text, unless that is blank."""
    texts = list(texts)
    if not any(texts):
        return data
    fields = [
        field.with_metadata({**(field.metadata or {}), key.encode(): text}) if text else field
        for field, text in zip(data.schema, texts, strict=False)
    ]
    return pa.table(data.columns, schema=pa.schema([*fields, *list(data.schema)[len(fields) :]]))


def tag_of(field: pa.Field, key: Tag) -> str:
    return str((field.metadata or {}).get(key.encode(), b"").decode(errors="replace"))
