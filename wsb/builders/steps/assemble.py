"""Carry out a plan's steps on a unit, and describe the result in `surface.json`."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from wsb.builders.options import chosen_embedder, chosen_max_vectors
from wsb.builders.steps.cards import table_cards
from wsb.builders.steps.chunks import Chunk, even_chunks, structured_chunks
from wsb.builders.steps.database import DATABASE_NAME, DatabaseWriter, new_database
from wsb.builders.steps.graph import GRAPH_NAME, GraphWriter
from wsb.builders.steps.index import INDEX_NAME, index_files, read_vectors, writing_index
from wsb.builders.steps.joins import find_joins
from wsb.builders.steps.memory import Memory, previous_artifacts
from wsb.builders.steps.plan import PLAN_NAME, Choice, Plan
from wsb.builders.steps.survey import Survey, survey_unit
from wsb.builders.steps.unions import unite
from wsb.builders.steps.vectors import ByModel, KnownVectors, chunk_embedder, embed_chunks
from wsb.builders.steps.workspace_map import draw_map
from wsb.models.weights import weights_name
from wsb.protocol.builds import UnitSpec
from wsb.protocol.digests import key_of
from wsb.surface.manifest import MANIFEST_NAME, Artifact, DeclaredTable, Manifest
from wsb.util.progress import log

Planner = Callable[[Sequence[Survey]], Plan]

MAX_DESCRIPTION_CHARACTERS = 200


def build_surface(workspace: Path, out: Path, unit: UnitSpec, planner: Plan | Planner) -> Manifest:
    """Read the workspace and build a surface. `planner` is a plan, or chooses one from what was read."""
    previous = previous_artifacts()
    memory = Memory.read(previous)
    with new_database(out, memory, previous) as database:
        without_tables = isinstance(planner, Plan) and not planner.tables.build
        surveys = survey_unit(workspace, unit, None if without_tables else database, memory)
        plan = planner if isinstance(planner, Plan) else planner(surveys)
        for survey in surveys:
            _relate_tables(survey, plan, database)
    chunks = [chunk for survey in surveys for chunk in _chunks(survey, plan)]
    known = read_vectors(previous) if previous and memory.was_noted(_vectors_key(previous, plan)) else {}
    vectors, outcome = _vectors(chunks, surveys, plan, unit, known)
    plan = plan.but(vectors=outcome)
    with writing_index(out, chunks, vectors):
        artifacts = [
            *_documents(chunks, plan, unit),
            *_sql(out, surveys),
            *_graph(out, surveys, plan),
            *_maps(out, surveys, plan),
        ]
        if vectors is not None:
            memory.note(_vectors_key(out, plan))
        memory.write(out)
    manifest = Manifest(
        artifacts=tuple(artifacts), report=tuple(problem for s in surveys for problem in s.problems)
    )
    for problem in manifest.report:
        log.warning("%s (%s): %s", problem.file, problem.status, problem.reason)
    (out / PLAN_NAME).write_text(plan.model_dump_json(indent=1) + "\n", encoding="utf-8")
    manifest.write(out / MANIFEST_NAME)
    return manifest


def _relate_tables(survey: Survey, plan: Plan, database: DatabaseWriter) -> None:
    if not plan.tables.build:
        survey.tables, survey.report_tables = [], []
    if plan.unions.build:
        survey.unions, survey.tables = unite(database, survey.tables)
    if plan.joins.build:
        survey.joins = find_joins(database, survey.tables, survey.unions)


def _documents(chunks: Sequence[Chunk], plan: Plan, unit: UnitSpec) -> Iterator[Artifact]:
    if chunks:
        embedder = chosen_embedder(unit.options) if plan.vectors.build else None
        yield Artifact(kind="documents", path=INDEX_NAME, embedder=embedder)


def _vectors(
    chunks: Sequence[Chunk], surveys: Sequence[Survey], plan: Plan, unit: UnitSpec, known: KnownVectors
) -> tuple[pa.Array | None, Choice]:
    """Make the vector column. Also say what became of the plan's choice."""
    if not plan.vectors.build:
        return None, plan.vectors
    embedder = chosen_embedder(unit.options)
    if not (weights := embedder and weights_name(embedder)):
        return None, Choice(build=False, why="The option embedder=none was given.")
    by = chunk_embedder(weights, is_structured=plan.structure.build)
    vectors, past_limit = embed_chunks(
        chunks,
        by,
        {file for survey in surveys for file in survey.data_files},
        chosen_max_vectors(unit.options, runs_the_model=isinstance(by, ByModel)),
        known,
    )
    if vectors is None:
        return None, Choice(build=False, why="There is no text.")
    if past_limit:
        why = f"{past_limit} chunks are past max_vectors, and found by words alone."
        log.warning("%s", why)
        return vectors, Choice(build=True, why=why)
    return vectors, plan.vectors


def _vectors_key(artifacts: Path, plan: Plan) -> str:
    """With another structure, which a model may plan, the same text gets other vectors."""
    return key_of("vectors", index_files(artifacts), plan.structure.build)


def _chunks(survey: Survey, plan: Plan) -> Iterator[Chunk]:
    cut = structured_chunks if plan.structure.build else even_chunks
    for file, passages in survey.passages.items():
        yield from cut(file, passages)
    if plan.cards.build:
        yield from table_cards(survey)


def _sql(out: Path, surveys: Sequence[Survey]) -> Iterator[Artifact]:
    tables = tuple(table for survey in surveys for table in _described_tables(survey))
    if tables:
        yield Artifact(kind="sql", path=DATABASE_NAME, tables=tables)
    else:
        (out / DATABASE_NAME).unlink()


def _described_tables(survey: Survey) -> Iterator[DeclaredTable]:
    for table in (*survey.tables, *survey.report_tables):
        yield DeclaredTable(
            name=table.name,
            sources=(table.file,),
            sheet=table.sheet,
            page=table.page,
            description=table.description[:MAX_DESCRIPTION_CHARACTERS],
            grid=table.grid,
            grid_rows=table.grid_rows,
        )
    for union in survey.unions:
        description = union.description[:MAX_DESCRIPTION_CHARACTERS]
        yield DeclaredTable(name=union.name, sources=union.files, description=description)


def _graph(out: Path, surveys: Sequence[Survey], plan: Plan) -> Iterator[Artifact]:
    if plan.graph.build:
        graph = GraphWriter()
        for survey in surveys:
            graph.add_workspace(survey)
        graph.write(out)
        yield Artifact(kind="graph", path=GRAPH_NAME)


def _maps(out: Path, surveys: Sequence[Survey], plan: Plan) -> Iterator[Artifact]:
    """Write a map into each source workspace's folder. It is shown with that workspace's questions."""
    for survey in surveys if plan.map.build else ():
        path = Path(survey.folder) / "map.md"
        (out / path).parent.mkdir(parents=True, exist_ok=True)
        (out / path).write_text(draw_map(survey) + "\n", encoding="utf-8")
        yield Artifact(kind="notes", path=path.as_posix(), sources=tuple(survey.passages))
