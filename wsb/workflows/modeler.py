"""The `modeler` Builder: a workflow's model stage explores the tables and writes a context document."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wsb.agents.loop import Agent, AgentResult, Limits
from wsb.builders.adaptive import choose_plan
from wsb.builders.options import SHARE_OF_BUDGET, chosen_embedder, chosen_tool_calls
from wsb.builders.steps.assemble import build_surface
from wsb.builders.steps.plan import Choice, Plan
from wsb.builders.steps.survey import Survey, profile_unit
from wsb.models.chat import Chat
from wsb.protocol.builds import UnitSpec
from wsb.protocol.errors import InputError, WsbError
from wsb.surface.manifest import MANIFEST_NAME, Artifact
from wsb.surface.notes import MAX_NOTES_CHARS
from wsb.surface.surface import open_surface
from wsb.util.progress import log
from wsb.workflows.modeler_options import chosen_stage
from wsb.workflows.stages import stage_agent, write_finish, written_files
from wsb.workflows.workflow import CONTEXT

TRACE_NAME = "modeler-trace.jsonl"

LENGTH = f"Readers are shown only the first {MAX_NOTES_CHARS} characters, so put first what matters most."
TASK = "{map}\n\nThe workspace's owner: {role}\nWrite {file}."

# For a stage that sets no limits of its own.
LIMITS = Limits(steps=30, tokens=400_000)


def build(workspace: Path, out: Path, unit: UnitSpec) -> None:
    agent = _agent(unit)
    manifest = build_surface(workspace, out, unit, lambda surveys: _plan(surveys, unit))
    results = _explore(agent, out, unit)
    steps = (step for result in results.values() for step in result.steps)
    (out / TRACE_NAME).write_text("".join(f"{step.model_dump_json()}\n" for step in steps), encoding="utf-8")
    if all(result.ending != "finished" for result in results.values()):
        endings = ", ".join(sorted({result.ending for result in results.values()}))
        raise WsbError(
            f"{agent.chat.model} wrote no {CONTEXT} ({endings}). Try another --builder-model, "
            "more --build-tokens, or --builder-option tool_calls=json."
        )
    artifacts = [
        _with_context(out, each, results) if each.kind == "notes" else each for each in manifest.artifacts
    ]
    manifest.but(artifacts=tuple(artifacts)).write(out / MANIFEST_NAME)


def _agent(unit: UnitSpec) -> Agent:
    if unit.model is None:
        raise InputError("The modeler Builder needs a model. Name one with --builder-model.")
    template = Agent(
        Chat(unit.model), LENGTH, write_finish([CONTEXT]), LIMITS, chosen_tool_calls(unit.options)
    )
    agent = stage_agent(template, *chosen_stage(unit.options))
    share = max(1, int(SHARE_OF_BUDGET * unit.budget.tokens / len(unit.workspaces)))
    return replace(agent, limits=replace(agent.limits, tokens=min(agent.limits.tokens, share)))


def _plan(surveys: Sequence[Survey], unit: UnitSpec) -> Plan:
    plan = choose_plan(profile_unit(surveys), chosen_embedder(unit.options))
    return plan.but(map=Choice(build=True, why=f"The model stage starts from it, and {CONTEXT} replaces it."))


def _explore(agent: Agent, out: Path, unit: UnitSpec) -> dict[Path, AgentResult]:
    """Run the model stage on each source workspace, with a Worker's tools. The keys are their folders."""
    embedder = chosen_embedder(unit.options)
    results = {}
    with open_surface(out, files=unit.files, embedders=[embedder] if embedder else []) as surface:
        for source in unit.workspaces:
            toolbox = surface.within(source.folder)
            task = TASK.format(map=toolbox.notes, role=unit.role, file=CONTEXT)
            results[Path(source.folder)] = agent.run(task, toolbox, source.id)
    return results


def _with_context(out: Path, notes: Artifact, results: dict[Path, AgentResult]) -> Artifact:
    """Replace a workspace's map with its context document, if the model wrote one."""
    map_path = Path(notes.path)
    result = results[map_path.parent]
    if result.ending != "finished":
        log.warning("No %s was written for %s (%s): its map stays.", CONTEXT, map_path.parent, result.ending)
        return notes
    path = map_path.with_name(CONTEXT)
    (out / path).write_text(written_files([CONTEXT], result.arguments)[CONTEXT] + "\n", encoding="utf-8")
    (out / map_path).unlink()
    return notes.but(path=path.as_posix())
