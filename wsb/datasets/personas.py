"""Make persona units: all the workspaces of one role, each used for either calibration or evaluation."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from wsb.protocol.digests import canonical, sha256
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.questions import Gold
from wsb.protocol.units import Episode

SPLIT_SEED = 0
CALIBRATION_SHARE = 0.1
MAX_EPISODES = 4


def persona_slug(role: str) -> str:
    return re.sub(r"\W+", "_", role.casefold()).strip("_")


def persona_id(role: str) -> str:
    return f"persona_{persona_slug(role)}"


def persona_draft(tasks: Sequence[UnitDraft], upstream_record: Path | None) -> UnitDraft:
    """Join the task units of one role, each in a folder named by its id."""
    calibration = _calibration_tasks(tasks)
    calibration_ids = sorted(task.id for task in calibration)
    evaluation = [task for task in tasks if task.id not in calibration_ids]
    return UnitDraft(
        id=persona_id(tasks[0].role),
        track="persona",
        role=tasks[0].role,
        files={f"{task.id}/{name}": path for task in tasks for name, path in task.files.items()},
        workspaces=[task.workspaces[0].but(folder=task.id) for task in tasks],
        questions=[question for task in evaluation for question in task.questions],
        gold=[_in_folder(gold, task.id) for task in evaluation for gold in task.gold],
        calibration=_episodes(calibration),
        facts={
            "source": "worksurface",
            "split": "ours",
            "split_seed": SPLIT_SEED,
            "calibration_workspaces": list(calibration_ids),
        },
        upstream_record=upstream_record,
    )


def _in_folder(gold: Gold, folder: str) -> Gold:
    return gold.but(files=tuple(f"{folder}/{name}" for name in gold.files))


def _shuffle_key(name: str) -> str:
    """A sort key that gives the same shuffled order on every Python version."""
    return sha256(canonical([SPLIT_SEED, name]))


def _calibration_tasks(tasks: Sequence[UnitDraft]) -> list[UnitDraft]:
    """Choose the calibration tasks, preferring those that share no file, which could give answers away."""
    asked = [task for task in tasks if task.questions]
    if len(asked) < 2:
        return []
    signatures = {task.id: _signatures(task) for task in asked}
    holders = Counter(signature for held in signatures.values() for signature in held)

    def rank(task: UnitDraft) -> tuple[bool, str]:
        return any(holders[signature] > 1 for signature in signatures[task.id]), _shuffle_key(task.id)

    return sorted(asked, key=rank)[: max(1, round(CALIBRATION_SHARE * len(asked)))]


def _signatures(task: UnitDraft) -> set[tuple[str, int]]:
    return {(PurePosixPath(name).name, path.stat().st_size) for name, path in task.files.items()}


def _episodes(tasks: Sequence[UnitDraft]) -> list[Episode]:
    """Choose the example questions that a Builder is shown: one of each type before a second of any."""
    asked = [pair for task in tasks for pair in zip(task.questions, task.gold, strict=True)]
    seen: Counter[str] = Counter()
    ranked = []
    for question, gold in sorted(asked, key=lambda pair: _shuffle_key(pair[0].id)):
        files = _in_folder(gold, question.workspace).files
        episode = Episode(
            workspace=question.workspace, question=question.text, answer=gold.answer, files=files
        )
        ranked.append((seen[gold.task_type], episode))
        seen[gold.task_type] += 1
    ranked.sort(key=lambda pair: pair[0])
    return [episode for _, episode in ranked[:MAX_EPISODES]]
