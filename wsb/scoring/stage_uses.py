"""Share out what a staged Worker used among its models, as each has its own price and its own replies."""

from collections.abc import Collection, Sequence

from wsb.protocol.answers import Step
from wsb.protocol.replies import Replies
from wsb.protocol.results import Score, StageUse
from wsb.protocol.usage import Usage

AnswerUse = list[StageUse]  # what some stages used for one answer


def stage_uses(trace: Sequence[Step]) -> dict[str, StageUse]:
    """Sum a trace by stage. One that has no stages gives nothing."""
    stages = dict.fromkeys(step.stage for step in trace)
    if not any(stages):
        return {}
    return {stage: _use([step for step in trace if step.stage == stage]) for stage in stages}


def _use(steps: Sequence[Step]) -> StageUse:
    return StageUse(
        usage=sum((step.usage for step in steps), Usage()),
        models=tuple(sorted({step.model for step in steps if step.model})),
        replayed=sum(step.replayed for step in steps),
    )


def uses_in(stage: str, scores: Sequence[Score]) -> list[AnswerUse]:
    return [[score.stages[stage]] for score in scores if stage in score.stages]


def uses_outside(stages: Collection[str], scores: Sequence[Score]) -> list[AnswerUse]:
    return [[use for stage, use in score.stages.items() if stage not in stages] for score in scores]


def usages_of(answers: Sequence[AnswerUse]) -> list[Usage]:
    return [use.usage for uses in answers for use in uses]


def replies_of(answers: Sequence[AnswerUse]) -> Replies:
    """An answer counts once for each model that had a turn in it."""
    return Replies.total(
        Replies(
            models={model: 1 for use in uses for model in use.models},
            replayed=sum(use.replayed for use in uses),
        )
        for uses in answers
    )


def stage_role(stage: str) -> str:
    """Name a stage beside `worker`, `builder` and `judge`, in a summary's models and prices."""
    return f"stage {stage}"
