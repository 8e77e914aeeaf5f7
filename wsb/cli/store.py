"""Commands that look after the store and the machine."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from wsb.cli.common import Common, print_json, print_table, say, size_text
from wsb.protocol.errors import IntegrityError


def units(common: Common) -> None:
    """List the units in the store."""
    store = common.store
    rows = []
    # Read as plain JSON: loading pydantic would triple the time of this command.
    for path in map(store.current_unit, store.unit_ids()):
        try:
            rows.append(json.loads(path.read_bytes()))
        except ValueError:
            raise IntegrityError(f"The record {path} is damaged. Import the unit again.") from None
    show_units(common, rows)


def show_units(common: Common, rows: Sequence[Mapping[str, Any]]) -> None:
    if common.as_json:
        print_json({"units": rows})
    elif not rows:
        say("No units yet. Try `wsb run demo`, or `wsb import folder DIR --name UNIT`.")
    else:
        print_table(
            ["unit", "track", "files", "size", "questions", "role"],
            (
                [r["id"], r["track"], r["files"], size_text(r["bytes"]), r["questions"], r["role"]]
                for r in rows
            ),
        )
