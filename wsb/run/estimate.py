"""For `--dry-run`: count what a command would ask of models, and the most that it could cost."""

from collections.abc import Iterator, Sequence

from wsb.models.price_table import Listing
from wsb.models.watched import WatchedChat
from wsb.models.wire.base import thinking_budget
from wsb.protocol.errors import InputError
from wsb.protocol.usage import Price, Usage
from wsb.run.build_task import BuildTask, reusable_build
from wsb.run.context import Context
from wsb.run.outputs import Estimate
from wsb.run.plan import RunPlan
from wsb.run.serve import WorkerRunner
from wsb.scoring.money import Bill, Prices, PriceSource, Role, total_of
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
    by_model = _worst_cases(runner)
    each = sum(by_model.values(), Usage())
    builder_tokens = sum(task.budget.tokens for task in to_build if task.builder.model)
    bills = [_most_for_answers(runner, model, usage, questions) for model, usage in by_model.items()]
    bills += _most_for_builds(runner.context, to_build)
    return Estimate(
        builds=len(to_build),
        questions=questions,
        most_builder_tokens=builder_tokens,
        most_calls=each.calls * questions,
        most_tokens=each.tokens * questions,
        most_verdicts=everything if runner.options.judge else 0,
        most_cost=total_of(bills),
        prices=list(dict.fromkeys(bill.price for bill in bills if bill.price)),
    )


def require_a_price(runner: WorkerRunner, plan: RunPlan) -> None:
    """Refuse a cost limit on a run that has no price, or none for a model that its tools may call."""
    if runner.context.max_cost is None:
        return
    builders = plan.builders
    models = [runner.worker.spec.model, runner.options.judge, *(builder.model for builder in builders)]
    if not any([*runner.context.prices, *models]):
        raise InputError("--max-cost needs --price, or a --model whose price is listed.")
    serving = [each for each in builders if runner.context.live_chat or "embedding_model" in each.options]
    runner.context.require_prices(serving)


def _worst_cases(runner: WorkerRunner) -> dict[str | None, Usage]:
    """The most that one question can ask of each model."""
    worker, model = runner.worker, runner.worker.spec.model
    usages = dict(getattr(worker, "worst_cases", {model: worker.worst_case}))  # a workflow may have several
    if model and model in usages:
        # A reply limit or a thinking budget among the model's options holds even past a question's token cap.
        chat = runner.context.chat(model)
        beyond = chat.reply_limit + thinking_budget(chat.options)
        usages[model] += Usage(completion_tokens=usages[model].calls * beyond)
    return usages


def _unanswered(runner: WorkerRunner, build: StoredBuild) -> int:
    if build.record.status != "frozen":
        return 0
    open_trials = [trial for trial in runner.trials(build) if not trial.predictions.exists()]
    return sum(build.unit.questions - len(Journal(trial).predictions) for trial in open_trials)


def _most_for_answers(runner: WorkerRunner, model: str | None, each: Usage, questions: int) -> Bill:
    context = runner.context
    if not (model and questions):
        return Bill(0 if model or context.prices.worker else None, None)
    if model == runner.worker.spec.model:
        price, source = _price_of(context.prices, "worker", context.chat(model))
    else:
        price, source = _price_of(context.prices_of_stage(model), "worker", context.stage_chat(model))
    longest_prompt = getattr(runner.worker, "longest_prompt", each.tokens)  # if it has several caps or tries
    return Bill(_most(price, each, longest_prompt) * questions if price else None, source)


def _most_for_builds(context: Context, tasks: Sequence[BuildTask]) -> Iterator[Bill]:
    """A Builder may spend its budget on tokens of any kind, in calls of any size."""
    context.require_prices(task.builder for task in tasks)
    for task in (task for task in tasks if task.builder.model):
        chat, tokens = context.builder_chat(task.builder), task.budget.tokens
        price, source = _price_of(context.prices_of_builder(task.builder), "builder", chat)
        kinds = Usage(prompt_tokens=tokens), Usage(completion_tokens=tokens)
        yield Bill(max(_most(price, each, tokens) for each in kinds) if price else None, source)
        if chat.embedder:  # it shares that budget, and a chat model is the dearer
            price, source = _price_of(context.prices, "builder", chat.embedder)
            yield Bill(0 if price else None, source)


def _most(price: Price | Listing, usage: Usage, longest_prompt: int) -> float:
    return price.most(usage, longest_prompt) if isinstance(price, Listing) else price.most(usage)


def _price_of(prices: Prices, role: Role, chat: WatchedChat) -> tuple[Price | Listing | None, PriceSource]:
    if price := prices.of(role, chat.model):
        return price, PriceSource(role=role, model=chat.priced_as, source=prices.flag(role, chat.model))
    if chat.listing and prices.allow_dollars:
        return chat.listing, PriceSource(
            role=role, model=chat.priced_as, source=chat.listing.source, currency="USD"
        )
    return None, PriceSource(role=role, model=chat.priced_as, source=None)
