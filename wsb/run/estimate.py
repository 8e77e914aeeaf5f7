"""What a command would ask of models, and the most that it could cost."""

from collections.abc import Sequence
from dataclasses import dataclass

from wsb.protocol.usage import Price, Usage
from wsb.run.build import BuildTask, reusable_build
from wsb.run.serve import Service
from wsb.store.journal import Journal
from wsb.store.runs import StoredBuild


@dataclass(frozen=True)
class Estimate:
    """Upper bounds for what is not finished yet. A judge is called at most once for each verdict."""

    builds: int
    questions: int
    most_builder_tokens: int
    most_calls: int
    most_tokens: int
    most_verdicts: int
    most_cost: float | None


def estimate(service: Service, tasks: Sequence[BuildTask], frozen: Sequence[StoredBuild] = ()) -> Estimate:
    found = [(task, reusable_build(task)) for task in tasks]
    to_build = [task for task, build in found if build is None]
    built = [*frozen, *(build for _, build in found if build)]
    trials = service.settings.trials
    questions = sum(task.unit.questions * trials for task in to_build)
    questions += sum(_unanswered(service, build) for build in built)
    everything = (
        sum(unit.questions for unit in [*(t.unit for t in tasks), *(b.unit for b in frozen)]) * trials
    )
    each = service.worker.worst_case
    builder_tokens = sum(task.settings.budget.tokens for task in to_build if task.builder.model)
    costs = service.models.costs
    most_cost = None
    if costs.price:
        most_cost = costs.price.of(each) * questions + _dearest(
            costs.builder_price or costs.price, builder_tokens
        )
    return Estimate(
        builds=len(to_build),
        questions=questions,
        most_builder_tokens=builder_tokens,
        most_calls=each.calls * questions,
        most_tokens=each.tokens * questions,
        most_verdicts=everything if service.settings.judge else 0,
        most_cost=most_cost,
    )


def _unanswered(service: Service, build: StoredBuild) -> int:
    if build.record.status != "frozen":
        return 0
    open_trials = [trial for trial in service.trials(build) if not trial.predictions.exists()]
    return sum(build.unit.questions - len(Journal(trial).predictions) for trial in open_trials)


def _dearest(price: Price, tokens: int) -> float:
    return max(price.of(Usage(prompt_tokens=tokens)), price.of(Usage(completion_tokens=tokens)))
