"""Notice when an export gives away the questions of a private challenge, so that later entries are marked."""

from wsb.store.builds import StoredBuild
from wsb.store.releases import end_privacy
from wsb.store.selection import Selection
from wsb.util.progress import say_once


def note_export(selection: Selection) -> None:
    """Call it for any export that holds answers, questions or gold."""
    store = selection.store
    for build in selection.builds() if store.challenges() else ():
        unit = StoredBuild.load(store, *build).unit
        try:
            end_privacy(store, unit)
        except OSError:
            say_once(
                f"This export gives away private answers of {unit.id}, which a read-only store cannot note."
            )
