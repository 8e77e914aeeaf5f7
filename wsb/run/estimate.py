"""For `--dry-run`: count what a command would ask of models, and the most that it could cost."""

from collections.abc import Sequence

from wsb.protocol.usage import Price, Usage
from wsb.run.build_task import BuildTask, reusable_build
from wsb.run.outputs import Estimate
from wsb.run.serve import WorkerRunner
from wsb.store.builds import StoredBuild
from wsb.store.journal import Journal


def estimate(
    runner: WorkerRunner, tasks: Sequence[BuildTask], reused: Sequence[StoredBuild] = ()
) -> Estimate:
    found = [(task, reusable_build(task)) for task in tasks]
    to_build = [task for task, build in found if build is None]
    built = [*reused, *(build for task, build in found if build and build.unit.version == task.unit.version)]
    trials = runner.options.trials
    everything = (
        sum(unit.questions for unit in [*(t.unit for t in tasks), *(b.unit for b in reused)]) * trials
    )
    questions = everything - sum(
        build.unit.questions * trials - _unanswered(runner, build) for build in built
    )
    each = runner.worker.worst_case
    builder_tokens = sum(task.budget.tokens for task in to_build if task.builder.model)
    price, builder_price = runner.context.prices
    most_cost = (
        price.of(each) * questions + _dearest(builder_price or price, builder_tokens) if price else None
    )
    return Estimate(
        builds=len(to_build),
        questions=questions,
        most_builder_tokens=builder_tokens,
        most_calls=each.calls * questions,
        most_tokens=each.tokens * questions,
        most_verdicts=everything if runner.options.judge else 0,
        most_cost=most_cost,
    )


def _unanswered(runner: WorkerRunner, build: StoredBuild) -> int:
    if build.record.status != "frozen":
        return 0
    open_trials = [trial for trial in runner.trials(build) if not trial.predictions.exists()]
    return sum(build.unit.questions - len(Journal(trial).predictions) for trial in open_trials)


def _dearest(price: Price, tokens: int) -> float:
    return max(price.of(Usage(prompt_tokens=tokens)), price.of(Usage(completion_tokens=tokens)))
