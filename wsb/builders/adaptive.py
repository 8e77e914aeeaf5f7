"""The `adaptive` Builder: rules choose the steps that the workspace's profile calls for."""

from pathlib import Path

from wsb.builders.options import chosen_embedder
from wsb.builders.steps.assemble import build_surface
from wsb.builders.steps.plan import Choice, Plan
from wsb.builders.steps.survey import Profile, profile_unit
from wsb.models.weights import DEFAULT_EMBEDDER
from wsb.protocol.builds import UnitSpec

MIN_LATIN_SHARE = 0.2


def build(workspace: Path, out: Path, unit: UnitSpec) -> None:
    embedder = chosen_embedder(unit.options)
    build_surface(workspace, out, unit, lambda surveys: choose_plan(profile_unit(surveys), embedder))


def choose_plan(profile: Profile, embedder: str | None) -> Plan:
    tables = f"Tables: {profile.tables}, with {profile.rows} rows."
    twins = profile.tables_with_a_twin
    return Plan(
        structure=Choice(build=True, why=f"Pages: {profile.pages}. Headed sections: {profile.sections}."),
        vectors=_choose_vectors(profile, embedder),
        tables=Choice(build=profile.tables > 0, why=tables),
        cards=Choice(build=profile.tables > 0, why=f"{tables} A card lets one search lead to a query."),
        unions=Choice(build=twins > 0, why=f"Tables with the same columns as another: {twins}."),
        joins=Choice(build=profile.tables > 1, why=f"{tables} A join takes two."),
        graph=Choice(build=profile.files > 1, why=f"Files: {profile.files}. A link takes two."),
        map=Choice(build=True, why=f"Files: {profile.files}. A map spares the call that lists them."),
    )


def _choose_vectors(profile: Profile, embedder: str | None) -> Choice:
    if embedder is None:
        return Choice(build=False, why="The option embedder=none was given.")
    if embedder == DEFAULT_EMBEDDER and profile.latin_share < MIN_LATIN_SHARE:
        return Choice(build=False, why=f"{embedder} knows English, and little of the text is in its script.")
    return Choice(build=True, why="A question may use other words than the files do.")
