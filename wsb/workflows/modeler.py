"""The `modeler` Builder: a workflow's model stage explores the tables and writes a context document."""

from collections.abc import Iterator, Sequence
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
from wsb.protocol.tools import Toolbox
from wsb.surface.manifest import MANIFEST_NAME, Artifact, FileProblem
from wsb.surface.notes import MAX_NOTES_CHARS
from wsb.surface.surface import open_surface
from wsb.util.progress import log
from wsb.workflows.modeler_options import chosen_stage
from wsb.workflows.stages import stage_agent, task_with_inputs, write_finish, written_files
from wsb.workflows.workflow import CONTEXT

TRACE_NAME = "modeler-trace.jsonl"

LENGTH = (
    f"{CONTEXT} must be under {MAX_NOTES_CHARS:,} characters, about {MAX_NOTES_CHARS // 8} words: "
    "readers are shown no more. Put first what matters most."
)
SHORTEN = "Your {file} has {length:,} characters: too many. Write it again, at most {share:.0%} as long."
MAX_SHORTENINGS = 2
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
    report = (*manifest.report, *_cut_documents(results))
    manifest.but(artifacts=tuple(artifacts), report=report).write(out / MANIFEST_NAME)


def _agent(unit: UnitSpec) -> Agent:
    if unit.model is None:
        raise InputError("The modeler Builder needs a model. Name one with --builder-model.")
    template = Agent(
        Chat(unit.model), LENGTH, write_finish([CONTEXT]), LIMITS, chosen_tool_calls(unit.options)
    )
    agent = stage_agent(template, *chosen_stage(unit.options))
    return replace(agent, limits=replace(agent.limits, tokens=min(agent.limits.tokens, _share(unit))))


def _share(unit: UnitSpec) -> int:
    """The tokens that each workspace may use."""
    return max(1, int(SHARE_OF_BUDGET * unit.budget.tokens / len(unit.workspaces)))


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
            result = agent.run(task, toolbox, source.id)
            results[Path(source.folder)] = _shortened(result, agent, toolbox, source.id, _share(unit))
    return results


def _shortened(result: AgentResult, agent: Agent, toolbox: Toolbox, scope: str, tokens: int) -> AgentResult:
    """Send back a document that is too long, while tokens are left. The shortest version stands."""
    for attempt in range(MAX_SHORTENINGS):
        text, left = _document(result), tokens - result.usage.tokens
        if len(text) < MAX_NOTES_CHARS or left < 1:
            break
        # Models cannot count characters, so aim well below the limit.
        task = SHORTEN.format(file=CONTEXT, length=len(text), share=0.8 * MAX_NOTES_CHARS / len(text))
        writer = replace(agent, only_tools=(), limits=replace(agent.limits, steps=2, tokens=left))
        again = writer.run(task_with_inputs({CONTEXT: text}, task), toolbox, f"{scope}/shorten/{attempt}")
        best = again if 0 < len(_document(again)) < len(text) else result
        result = replace(best, steps=result.steps + again.steps)
    return result


def _document(result: AgentResult) -> str:
    return written_files([CONTEXT], result.arguments).get(CONTEXT, "").strip()


def _cut_documents(results: dict[Path, AgentResult]) -> Iterator[FileProblem]:
    for folder, result in results.items():
        if (length := len(_document(result))) >= MAX_NOTES_CHARS:
            reason = f"it has {length:,} characters, and Workers are shown the first {MAX_NOTES_CHARS:,}"
            log.warning("%s (cut): %s", folder / CONTEXT, reason)
            yield FileProblem(file=(folder / CONTEXT).as_posix(), status="cut", reason=reason)


def _with_context(out: Path, notes: Artifact, results: dict[Path, AgentResult]) -> Artifact:
    """Replace a workspace's map with its context document, if the model wrote one."""
    map_path = Path(notes.path)
    result = results[map_path.parent]
    if result.ending != "finished":
        log.warning("No %s was written for %s (%s): its map stays.", CONTEXT, map_path.parent, result.ending)
        return notes
    path = map_path.with_name(CONTEXT)
    (out / path).write_text(_document(result) + "\n", encoding="utf-8")
    (out / map_path).unlink()
    return notes.but(path=path.as_posix())
