"""Remember which questions are out, so that no other name for them hides a late build."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import PurePosixPath

from pydantic import Field

from wsb.protocol.builds import Build
from wsb.protocol.errors import InputError, IntegrityError
from wsb.protocol.ledger import Ledger
from wsb.protocol.record import Stored
from wsb.protocol.units import Unit
from wsb.store.paths import BuildFolder, Store
from wsb.store.sealed import load_key, open_questions
from wsb.store.units import load_unit
from wsb.util.files import write_atomically


class FirstRelease(Stored):
    """Says that some questions are out. Whatever is frozen for them later is marked `post_release`."""

    run: str
    at: str


class ContentRelease(FirstRelease):
    """The first release of one version of a unit. It outlives that version."""

    unit: str
    file_names: tuple[str, ...]
    file_hashes: tuple[str, ...]
    questions: tuple[str, ...] | None = Field(description="Keyed hashes. Null if they could not be unsealed.")
    private: bool = Field(
        default=False,
        exclude_if=lambda private: not private,
        description="True for as long as only private challenges have opened them.",
    )

    @classmethod
    def of(cls, store: Store, unit: Unit, run: str = "", at: str = "") -> "ContentRelease":
        return cls(
            run=run,
            at=at,
            unit=unit.id,
            file_names=tuple(sorted({PurePosixPath(file.path).name for file in unit.files})),
            file_hashes=tuple(sorted({file.sha256 for file in unit.files if file.size})),
            questions=_question_tags(store, unit),
        )

    def overlaps(self, other: "ContentRelease") -> bool:
        """Whether both ask one question, and hold one file. The same words about other files ask another."""
        shares_bytes = not set(self.file_hashes).isdisjoint(other.file_hashes)
        if self.questions is None or other.questions is None:  # or hiding the key would hide a late build
            return shares_bytes
        shares_a_file = shares_bytes or not set(self.file_names).isdisjoint(other.file_names)
        return shares_a_file and not set(self.questions).isdisjoint(other.questions)


def releases_of(store: Store, unit: Unit) -> list[FirstRelease]:
    """Find what has put the unit's questions out: under its workspaces' names, or under any other."""
    markers = (store.first_release(workspace.id) for workspace in unit.workspaces)
    by_name = [FirstRelease.read(marker) for marker in markers if marker.exists()]
    return [*by_name, *releases_by_content(store, unit)]


def releases_by_content(store: Store, unit: Unit) -> list[ContentRelease]:
    if not (unit.questions and (releases := content_releases(store))):
        return []
    own = ContentRelease.of(store, unit)
    return [release for release in releases if release.overlaps(own)]


def remember_release(store: Store, unit: Unit, run: str, at: str, *, private: bool = False) -> None:
    if not (path := store.content_release(unit.id, unit.version)).exists():
        ContentRelease.of(store, unit, run, at).but(private=private).write(path)


def end_privacy(store: Store, unit: Unit) -> None:
    """Note that questions which only private challenges had opened are now known outside them."""
    path = store.content_release(unit.id, unit.version)
    if path.exists() and (release := ContentRelease.read(path)).private:
        release.but(private=False).write(path)


def is_known_outside_private_challenges(store: Store, unit: Unit) -> bool:
    return any(not release.private for release in releases_by_content(store, unit))


def content_releases(store: Store) -> list[ContentRelease]:
    """List them all. Those that an earlier wsb recorded only by name are added once, from the ledgers."""
    unsealable = []
    if store.has_releases() and not store.all_releases_have_content.exists():
        for unit, run, at in _releases_in_ledgers(store):
            if _question_tags(store, unit) is None:
                unsealable.append(ContentRelease.of(store, unit, run, at))
            else:
                remember_release(store, unit, run, at)
        if not unsealable:
            write_atomically(store.all_releases_have_content, b"")
    return [*map(ContentRelease.read, store.content_releases()), *unsealable]


def _releases_in_ledgers(store: Store) -> Iterator[tuple[Unit, str, str]]:
    remembered = {path.parent.name for path in store.content_releases()}
    for unit_id in store.unit_ids():
        try:
            found = sorted(_released_builds(store, unit_id))
            yield from ((load_unit(store, unit_id, version), run, at) for at, run, version in found)
            if not found and unit_id not in remembered:  # its builds are gone, so only the name is left
                unit = load_unit(store, unit_id)
                markers = (store.first_release(workspace.id) for workspace in unit.workspaces)
                if unit.track != "persona" and (marker := next((m for m in markers if m.exists()), None)):
                    first = FirstRelease.read(marker)
                    yield unit, first.run, first.at
        except IntegrityError:  # `wsb verify` names a damaged unit, which must not stop the others' builds
            continue


def _released_builds(store: Store, unit_id: str) -> Iterator[tuple[str, str, str]]:
    for record in store.build_records(unit_id):
        if event := Ledger.read(BuildFolder(record.parent).ledger).find("released"):
            yield event.at, record.parts[-5], Build.read(record).unit_version


def _question_tags(store: Store, unit: Unit) -> tuple[str, ...] | None:
    try:
        key, questions = load_key(store), open_questions(store, unit)
    except (InputError, IntegrityError):
        return None
    return tuple(sorted({key.tag(_words(question.text)) for question in questions}))


def _words(text: str) -> str:
    """Drop case, spacing, punctuation and invisible characters, none of which makes a question new."""
    return "".join(re.findall(r"[^\W_]", unicodedata.normalize("NFKC", text).casefold()))
