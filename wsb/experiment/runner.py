"""Build, serve and score an experiment's workflows, apart from the user's own runs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from wsb.builders.registry import DEFAULT
from wsb.experiment.failures import Miss, misses_of
from wsb.experiment.gains import QuestionKey, marks_of, mean_mark
from wsb.experiment.records import FullRun
from wsb.options.commands import ExperimentOptions
from wsb.options.groups import BuilderOptions
from wsb.options.values import parse_pairs
from wsb.protocol.answers import stage_models_of
from wsb.protocol.builds import BuilderSpec
from wsb.protocol.errors import WsbError
from wsb.protocol.replies import Replies
from wsb.protocol.results import Score
from wsb.protocol.units import Unit
from wsb.protocol.usage import Usage
from wsb.run.build import require_builds
from wsb.run.build_task import BuildTask
from wsb.run.builders import choose_builders
from wsb.run.context import Context
from wsb.run.plan import plan_builds
from wsb.run.serve import WorkerRunner
from wsb.run.stage_models import MODELER, warn_if_not_built_with
from wsb.scoring.stage_uses import AnswerUse, replies_of, uses_in, uses_outside
from wsb.scoring.statistics import Average
from wsb.store.builds import StoredBuild
from wsb.store.paths import EXPERIMENT_BUILDS
from wsb.store.results import unit_result
from wsb.util.progress import progress
from wsb.workflows.workflow import Workflow


@dataclass(frozen=True)
class Variant:
    """A workflow, the Builder that it needs, and its Worker."""

    workflow: Workflow
    builder: BuilderSpec
    worker: WorkerRunner


@dataclass(frozen=True)
class Measurement:
    scores: list[Score]
    misses: list[Miss]
    replies: list[Replies] = field(default_factory=list)
    stage_models: Mapping[str, str] = field(default_factory=dict)

    def summary(self, average: Average) -> FullRun:
        by_model: dict[str, list[AnswerUse]] = defaultdict(list)
        for stage, model in self.stage_models.items():
            by_model[model] += uses_in(stage, self.scores)
        outside = replies_of(uses_outside(self.stage_models, self.scores))
        return FullRun(
            score=mean_mark(self.scores, average),
            missed=sum(mark < 1 for mark in marks_of(self.scores).values()),
            failures=dict(Counter(each for miss in self.misses for each in miss.classes).most_common()),
            usage=usage_of(self.scores),
            replies=outside if self.stage_models else Replies.total(self.replies),
            stage_replies={model: replies_of(uses) for model, uses in by_model.items()},
        )


def usage_of(scores: Sequence[Score]) -> Usage:
    return sum((score.usage for score in scores), Usage())


@dataclass
class ExperimentRunner:
    """Measures workflows. Work that cannot be finished raises `WsbError`, so an outage is never a score."""

    context: Context
    options: ExperimentOptions
    _built: dict[str, dict[str, StoredBuild]] = field(default_factory=dict)  # by Builder, then by unit

    def variant(self, lineage: Sequence[Workflow]) -> Variant:
        """Set up the last workflow. It shares the builds of the first one that has the same model stage."""
        workflow = lineage[-1]
        modeled = next(
            each
            for each in lineage
            if (each.rules, each.build_stage) == (workflow.rules, workflow.build_stage)
        )
        return Variant(
            workflow, self._builder_for(modeled), WorkerRunner(self.context, self.options, workflow)
        )

    def _builder_for(self, workflow: Workflow) -> BuilderSpec:
        name = self.options.builder or (MODELER if workflow.build_stage else DEFAULT)
        given = parse_pairs(self.options.builder_options)
        if name == MODELER and workflow.build_stage:
            given.setdefault("workflow", workflow.text)
        chosen = BuilderOptions(
            builders=[name],
            run="experiment",
            builder_model=self.options.builder_model,
            builder_model_options=self.options.builder_model_options,
            builder_options=given,
        )
        builder = choose_builders(chosen, self.options)["experiment"]
        warn_if_not_built_with(workflow, [builder])
        return builder

    def tasks(self, variant: Variant, units: Sequence[Unit]) -> list[BuildTask]:
        return plan_builds(self.context, {EXPERIMENT_BUILDS: variant.builder}, units, self.options)

    def builds(self, variant: Variant, units: Sequence[Unit]) -> list[StoredBuild]:
        built = self._builds_of(variant)
        if missing := [unit for unit in units if unit.id not in built]:
            built |= {
                build.unit.id: build for build in require_builds(self.context, self.tasks(variant, missing))
            }
        return [built[unit.id] for unit in units]

    def build_usage(self, variant: Variant) -> Usage:
        """Sum the tokens of the builds that were needed so far."""
        return sum((build.record.usage for build in self._builds_of(variant).values()), Usage())

    def measure(self, variant: Variant, units: Sequence[Unit]) -> Measurement:
        """Score every question in every trial. Answers that were given before are not asked for again."""
        worker, builds = variant.worker, self.builds(variant, units)
        for problems in worker.serve_each(builds).values():
            if problems:
                raise WsbError(problems[0])
        has_reviewer = any(stage.feedback_to for stage in variant.workflow.stages)
        measurement = Measurement([], [], stage_models=stage_models_of(worker.worker.spec))
        for build in builds:
            part = unit_result(build, worker.key, self.options.trials, detailed=True)
            measurement.scores.extend(part.scores)
            measurement.replies.extend(card.replies for card in part.scorecards)
            measurement.misses.extend(misses_of(part, has_reviewer=has_reviewer))
        return measurement

    def sampler(
        self, variant: Variant, units: Sequence[Unit]
    ) -> Callable[[Collection[QuestionKey], int], list[Score]]:
        """Return a function that scores a few questions in one trial, and builds only the units they need."""
        unit_of = {workspace.id: unit.id for unit in units for workspace in unit.workspaces}

        def sample(questions: Collection[QuestionKey], trial: int) -> list[Score]:
            wanted: dict[str, set[str]] = {}
            for workspace, question in questions:
                wanted.setdefault(unit_of[workspace], set()).add(question)
            builds = self.builds(variant, [unit for unit in units if unit.id in wanted])
            with progress("Smoke gate", len(builds)) as advance:
                samples = self.context.pool.at_least(min(len(builds), self.options.concurrency)).run(
                    lambda build: variant.worker.sample(build, trial, wanted[build.unit.id]),
                    builds,
                    lambda _: advance(),
                )
            return [score for scores in samples for score in scores]

        return sample

    def _builds_of(self, variant: Variant) -> dict[str, StoredBuild]:
        return self._built.setdefault(variant.builder.model_dump_json(), {})
