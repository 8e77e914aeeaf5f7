"""The `agent` Builder. It holds one conversation for each source workspace, within the build's limits."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from wsb.agent_builder import prompts
from wsb.agent_builder.account import Account, Inventory, ending_of
from wsb.agent_builder.allowance import Allowance, OutOfTimeError, OutOfTokensError
from wsb.agent_builder.cards import write_cards
from wsb.agent_builder.draft import TRACE_NAME, Draft
from wsb.agent_builder.index import cards_in_index
from wsb.agent_builder.rivals import kinds_of_table
from wsb.agent_builder.tools import AgentTools
from wsb.agent_builder.trials import Trials
from wsb.agents.loop import Agent, Limits
from wsb.builders import adaptive
from wsb.builders.options import SHARE_OF_BUDGET, chosen_tool_calls, chosen_turns, starts_from_nothing
from wsb.builders.progress import counted
from wsb.models.loose_json import compact
from wsb.protocol.answers import Step
from wsb.protocol.builds import UnitSpec
from wsb.protocol.errors import ArtifactError, InputError
from wsb.protocol.units import Workspace
from wsb.surface.formatting import LISTING_CHARS
from wsb.surface.manifest import MANIFEST_NAME, Manifest, read_manifest
from wsb.surface.notes import quotation
from wsb.surface.tools.table_summary import summarise_tables
from wsb.util.progress import log

TRIALS_SHARE = 0.25  # of a conversation's tokens
HISTORY_TOKENS = 60_000
REPLY_TOKENS = 8_000  # a reply may hold a script, or many cards
# Kept back for a call that starts just before the deadline.
SPARE_SHARE, LEAST_SPARE_SECONDS, MOST_SPARE_SECONDS = 0.25, 15, 90
MAX_EPISODES_CHARACTERS = 6_000


def build(workspace: Path, out: Path, unit: UnitSpec) -> None:
    if unit.model is None:
        raise InputError("The agent Builder needs a model. Name one with --builder-model.")
    started, seconds = time.monotonic(), unit.budget.seconds
    if starts_from_nothing(unit.options):
        Manifest(artifacts=()).write(out / MANIFEST_NAME)
    else:
        adaptive.build(workspace, out, unit)
    write_cards(out, cards_in_index(out))
    spare = min(max(SPARE_SHARE * seconds, LEAST_SPARE_SECONDS), MOST_SPARE_SECONDS)
    # Indexing and checking a last change take no longer than the first build did.
    deadline = started + seconds - spare - (time.monotonic() - started)
    if time.monotonic() >= deadline:
        _report_no_run(out, "No time was left. Raise --build-seconds.")
        return
    try:
        draft = Draft(workspace, out, unit)
    except ArtifactError as error:
        _report_no_run(out, f"{error} Raise --build-memory or --build-bytes.")
        return
    with closing(draft):
        accounts = list(_converse(draft, unit.model, deadline))
    lines = [line for account in accounts for line in account.lines()]
    _write_report(out, lines, [step for account in accounts for step in account.steps])


def _converse(draft: Draft, model: str, deadline: float) -> Iterator[Account]:
    """Give each workspace an equal share of what is left. Skip those with episodes, as none is scored."""
    unit = draft.unit
    calibrating = {episode.workspace for episode in unit.calibration}
    sources = [source for source in unit.workspaces if source.id not in calibrating] or unit.workspaces
    tokens, turns = int(SHARE_OF_BUDGET * unit.budget.tokens), chosen_turns(unit.options)
    clock = counted(range(turns * len(sources)), "agent's turns", turns * len(sources))
    for done, source in enumerate(sources):
        left = len(sources) - done
        allowance = Allowance(model, tokens=tokens // left, seconds=(deadline - time.monotonic()) / left)
        yield _work_on(source, draft, allowance, len(sources), clock)
        tokens -= allowance.spent


def _work_on(
    source: Workspace, draft: Draft, allowance: Allowance, shares: int, clock: Iterator[int]
) -> Account:
    unit, tool_calls = draft.unit, chosen_tool_calls(draft.unit.options)
    trial_tokens = int(TRIALS_SHARE * allowance.tokens)
    trials = Trials(allowance, trial_tokens, source.id, tool_calls)
    tools, before = AgentTools(draft, source.folder, allowance, trials), Inventory.of(draft, source.folder)
    tokens = max(1, allowance.tokens - trial_tokens)
    limits = Limits(chosen_turns(unit.options), tokens, REPLY_TOKENS, HISTORY_TOKENS)
    agent = Agent(allowance, prompts.INSTRUCTIONS, prompts.FINISH, limits, tool_calls, stage=source.id)
    steps: list[Step] = []

    def note(step: Step) -> None:
        steps.append(step)
        if step.usage.calls:
            next(clock, None)

    try:
        result = agent.run(_task(unit, source, tools, limits, shares), tools, source.id, note)
        steps, summary = result.steps, str(result.arguments.get("summary", ""))
        ending = ending_of(result)
    except OutOfTokensError:
        ending, summary = "out_of_steps", ""
    except OutOfTimeError:
        ending, summary = "out_of_time", ""
    after = Inventory.of(draft, source.folder)
    return Account(source.folder, ending, summary, steps, trials.predictions, allowance.spent, before, after)


def _task(unit: UnitSpec, source: Workspace, tools: AgentTools, limits: Limits, shares: int) -> str:
    """Nothing here depends on the clock, so that a resumed build can replay its calls."""
    task = prompts.TASK.format(
        role=unit.role or "not known",
        turns=limits.steps,
        tokens=limits.tokens,
        seconds=(1 - SPARE_SHARE) * unit.budget.seconds / shares,
        start=prompts.FROM_NOTHING if starts_from_nothing(unit.options) else prompts.FROM_ADAPTIVE,
    )
    episodes = "\n".join(
        f"{each.question} -> {compact(each.answer)} ({', '.join(each.files)})" for each in unit.calibration
    )
    tables = summarise_tables(kinds_of_table(tools.surface), [], LISTING_CHARS).text
    parts = [
        task,
        prompts.IN_A_FOLDER.format(folder=source.folder) if source.folder else "",
        quotation(prompts.EPISODES, episodes[:MAX_EPISODES_CHARACTERS]),
        quotation("Files", tools.call("read").text),
        quotation("Tables, but for those with the same columns as one of these", tables.partition("\n")[2]),
        tools.notes,
    ]
    return "\n\n".join(filter(None, parts))


def _report_no_run(out: Path, reason: str) -> None:
    line = f"The agent did not run. {reason}"
    log.warning("%s", line)
    _write_report(out, [line], [])


def _write_report(out: Path, lines: list[str], steps: list[Step]) -> None:
    manifest = read_manifest(out)
    manifest.but(work=tuple(lines)).write(out / MANIFEST_NAME)
    if manifest.artifacts:  # alone in /out, a trace would be taken for an unusable surface
        (out / TRACE_NAME).write_text("".join(f"{s.model_dump_json()}\n" for s in steps), encoding="utf-8")
