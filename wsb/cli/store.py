"""Commands that look after the store and the machine."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Annotated, Any

from typer import Option

from wsb.cli.common import Common, print_json, print_table, say
from wsb.protocol.errors import IntegrityError
from wsb.util.text import size_text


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


def doctor(
    common: Common,
    model: Annotated[str | None, Option(metavar="M", help="Also call this chat model once.")] = None,
) -> None:
    """Say which sandboxes and models work, and how to mend the rest."""
    from wsb.run.doctor import diagnose

    findings = diagnose(model)
    if common.as_json:
        print_json({"checks": [asdict(finding) for finding in findings]})
        return
    for finding in findings:
        say(f"{'ok' if finding.works else 'NO':<3}{finding.kind} {finding.name}: {finding.detail}")


def clean(common: Common) -> None:
    """Remove containers and half-written files that killed commands left. Results stay."""
    from wsb.run import doctor as upkeep

    removed = upkeep.clean(common.store)
    if common.as_json:
        print_json({"removed": removed})
    else:
        say("\n".join(f"Removed {leftover}" for leftover in removed) or "Nothing to remove.")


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
