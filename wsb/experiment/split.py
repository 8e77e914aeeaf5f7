"""Split units into those that the loop works on and those that are held out."""

from collections.abc import Sequence
from dataclasses import dataclass

from wsb.protocol.digests import key_of
from wsb.protocol.errors import InputError
from wsb.protocol.units import Unit
from wsb.scoring.groups import workspace_groups


@dataclass(frozen=True)
class Split:
    loop: list[Unit]
    held_out: list[Unit]
    groups: int


def split_units(units: Sequence[Unit], share: float) -> Split:
    """Hold out a share of the groups, chosen by a hash of their names. The largest stays in the loop."""
    if len(tracks := sorted({unit.track for unit in units})) > 1:
        raise InputError(f"These units are on several tracks ({', '.join(tracks)}). Name those of one.")
    units = sorted(units, key=lambda unit: unit.id)
    groups = sorted(_sharing_files(units), key=lambda group: key_of(sorted(unit.id for unit in group)))
    largest = max(groups, key=lambda group: sum(unit.questions for unit in group))
    wanted = max(1, round(share * len(groups))) if share else 0
    chosen = [group for group in groups if group is not largest][:wanted]
    held_out = {unit.id for group in chosen for unit in group}
    return Split(
        loop=[unit for unit in units if unit.id not in held_out],
        held_out=[unit for unit in units if unit.id in held_out],
        groups=len(groups),
    )


def _sharing_files(units: Sequence[Unit]) -> list[list[Unit]]:
    """Group the units that share files, directly or through other units."""
    group_of = workspace_groups(units)
    sets: list[tuple[set[str], list[Unit]]] = []
    for unit in units:
        groups, members = {group_of[workspace.id] for workspace in unit.workspaces}, [unit]
        for linked in [each for each in sets if each[0] & groups]:
            sets.remove(linked)
            groups, members = groups | linked[0], members + linked[1]
        sets.append((groups, members))
    return [members for _, members in sets]
