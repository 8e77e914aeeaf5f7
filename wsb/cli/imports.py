"""`wsb import`: bring units in."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from wsb.cli.common import Common
from wsb.cli.store import show_units

if TYPE_CHECKING:
    from wsb.protocol.drafts import UnitDraft


def worksurface(
    common: Common,
    workspaces: Annotated[
        Path | None, Option(metavar="DIR", help="A local copy, in either upstream layout. Default: the Hub.")
    ] = None,
    tasks: Annotated[
        Path | None, Option(metavar="FILE", help="WorkSurface-Bench's tasks.jsonl. Default: the Hub.")
    ] = None,
) -> None:
    """Import the benchmark, as task units and persona units."""
    from wsb.datasets.worksurface import worksurface_drafts

    import_and_show(common, worksurface_drafts(workspaces, tasks))


def folder(
    common: Common,
    directory: Annotated[Path, Argument(metavar="DIR")],
    name: Annotated[str, Option(metavar="UNIT", help="Importing again under this name updates the unit.")],
    questions: Annotated[
        Path | None, Option(metavar="FILE", help="JSON Lines, CSV or xlsx, with questions and answers.")
    ] = None,
    role: Annotated[str, Option(help="Whose workspace it is. Builders are told.")] = "",
) -> None:
    """Import a folder of your own."""
    from wsb.datasets.folder import folder_draft
    from wsb.run.units import with_earlier_questions

    store = common.store
    draft = folder_draft(
        directory, name, questions=questions, role=role, exclude=[store.home, store.seal_key]
    )
    import_and_show(common, [draft if questions else with_earlier_questions(store, draft)])


def import_and_show(common: Common, drafts: Iterable["UnitDraft"]) -> None:
    from wsb.run.units import import_drafts
    from wsb.store.units import listing

    imported = list(drafts)
    units = import_drafts(common.store, imported)
    rows = [
        listing(unit).as_json() | {"warnings": list(draft.warnings)}
        for unit, draft in zip(units, imported, strict=True)
    ]
    show_units(common, rows)
