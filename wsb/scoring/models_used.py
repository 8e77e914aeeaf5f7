"""Say which models are behind a result: the one that was asked for, and those that replied."""

from collections.abc import Iterable, Sequence

from pydantic import Field

from wsb.protocol.answers import Prediction, stage_models_of
from wsb.protocol.model_labels import model_label
from wsb.protocol.record import Record
from wsb.protocol.replies import Replies
from wsb.protocol.results import Result, Scorecard
from wsb.scoring.marks import judge_of
from wsb.scoring.stage_uses import replies_of, stage_role, uses_in, uses_outside


class ReportedModel(Record):
    name: str
    count: int | None = Field(description="A Worker's answers, or else replies. Null if it was not recorded.")


class ModelUse(Record):
    """The model of the Worker, a stage, the Builder or the judge."""

    asked: str = Field(description="As the user named it, with its options.")
    reported: tuple[ReportedModel, ...] = Field(description="As its server did. Empty in older records.")
    replayed: int = Field(description="Replies that had been recorded, and were not asked again.")

    @classmethod
    def of(cls, asked: str, parts: Iterable[Replies], uncounted: Iterable[str] = ()) -> "ModelUse":
        total = Replies.total(parts)
        counts = {**total.models, **dict.fromkeys(uncounted)}
        reported = tuple(ReportedModel(name=name, count=counts[name]) for name in sorted(counts))
        return cls(asked=asked, reported=reported, replayed=total.replayed)

    @classmethod
    def total(cls, uses: Sequence["ModelUse"]) -> "ModelUse":
        """Add up uses of the same model."""
        counted = ({each.name: each.count or 0 for each in use.reported} for use in uses)
        parts = (
            Replies(models=models, replayed=use.replayed) for models, use in zip(counted, uses, strict=True)
        )
        return cls.of(uses[0].asked, parts)

    @property
    def changed(self) -> bool:
        return len(self.reported) > 1


def replies_behind(predictions: Iterable[Prediction]) -> Replies:
    """An answer counts for each model that had a turn in it."""
    return Replies.total(
        Replies(models=dict.fromkeys(each.models, 1), replayed=each.replayed) for each in predictions
    )


def worker_use(asked: str, cards: Sequence[Scorecard]) -> ModelUse:
    """Older scorecards name their models without counting, which is enough where there was just one."""
    older = [card for card in cards if card.models and not card.replies.models]
    whole = [Replies(models={card.models[0]: len(card.scores)}) for card in older if len(card.models) == 1]
    uncounted = [model for card in older if len(card.models) > 1 for model in card.models]
    return ModelUse.of(asked, [*(card.replies for card in cards), *whole], uncounted)


def models_used(result: Result) -> dict[str, ModelUse]:
    cards, builder, worker = result.scorecards, result.builder, result.worker
    uses: dict[str, ModelUse] = {}
    if worker.model:
        options = worker.limits.get("model_options")
        asked = model_label(worker.model, options if isinstance(options, dict) else {})
        uses["worker"] = worker_use(asked, cards)
        if named := stage_models_of(worker):
            uses["worker"] = ModelUse.of(asked, [replies_of(uses_outside(named, result.scores))])
            for stage, model in named.items():
                uses[stage_role(stage)] = ModelUse.of(model, [replies_of(uses_in(stage, result.scores))])
    if builder.model:
        replies = (part.build.all_replies for part in result.units)
        uses["builder"] = ModelUse.of(model_label(builder.model, builder.model_options), replies)
    if judges := sorted(filter(None, {judge_of(card.scorer) for card in cards})):
        uses["judge"] = ModelUse.of(" and ".join(judges), (card.judge_replies for card in cards))
    return uses
