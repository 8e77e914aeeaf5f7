"""Check that nothing has changed since it was frozen, and go on past what has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from wsb.protocol.errors import IntegrityError
from wsb.store.builds import StoredBuild
from wsb.store.frozen import Frozen
from wsb.store.sealed import has_key, unseal
from wsb.store.selection import Selection
from wsb.util.output import ListOutput
from wsb.util.progress import log, progress


@dataclass(frozen=True)
class FreezeCheck:
    run: str
    unit: str
    ok: bool
    digest: str | None = None
    problem: str = ""
    entity: str | None = None  # of a research run


@dataclass(frozen=True, repr=False)
class Verification(ListOutput[FreezeCheck]):
    checks: Sequence[FreezeCheck]
    ok: bool
    _checked: str

    @classmethod
    def of(cls, **checks_by_kind: Sequence[FreezeCheck]) -> "Verification":
        checks = [check for of_kind in checks_by_kind.values() for check in of_kind]
        kinds = " and ".join(kind for kind, of_kind in checks_by_kind.items() if of_kind)
        return cls(checks, all(check.ok for check in checks), kinds)

    @property
    def exit_code(self) -> int:
        return 0 if self.ok else IntegrityError.exit_code

    def lines(self) -> list[str]:
        return [f"{sum(check.ok for check in self)} of {len(self)} {self._checked} are as they were frozen."]

    def remarks(self, *, beside_json: bool) -> list[str]:
        return list(dict.fromkeys(f"Error: {check.problem}" for check in self if not check.ok))


def check_builds(selection: Selection) -> list[FreezeCheck]:
    builds, checks = selection.builds(), []
    if builds and not has_key(selection.store):
        log.warning("The sealed questions are not checked, as %s cannot be read.", selection.store.seal_key)
    with progress("Verifying", len(builds)) as advance:
        for run, unit, build in builds:
            checks.append(
                check_freeze(run, unit, partial(StoredBuild.load, selection.store, run, unit, build))
            )
            advance()
    return checks


def check_freeze(run: str, unit: str, load: Callable[[], Frozen], entity: str | None = None) -> FreezeCheck:
    """Verify one freeze, and the unit's sealed questions if their key is here."""
    try:
        frozen = load()
        with frozen.store.unless_read_only(frozen.lock()):
            frozen.verify()
        if has_key(frozen.store):
            unseal(frozen.store, frozen.unit, "questions")
    except IntegrityError as error:
        return FreezeCheck(run, unit, ok=False, problem=str(error), entity=entity)
    return FreezeCheck(run, unit, ok=True, digest=frozen.digest, entity=entity)
