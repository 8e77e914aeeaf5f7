"""Where an experiment's workflows are built, served and scored, apart from the user's own runs."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from wsb.builders.registry import DEFAULT
from wsb.experiment.failures import Miss, misses_of
from wsb.experiment.gains import QuestionKey, marks_of, mean_mark
from wsb.experiment.records import FullRun
from wsb.protocol.builds import BuilderSpec
from wsb.protocol.errors import WsbError
from wsb.protocol.results import Score
from wsb.protocol.units import Unit
from wsb.protocol.usage import Usage
from wsb.run.build import BuildSettings, BuildTask, build_all, plan_builds
from wsb.run.builders import choose_builders
from wsb.run.context import Models
from wsb.run.executors import Executor
from wsb.run.serve import ServeSettings, Service, serve_builds
from wsb.scoring.statistics import Average
from wsb.store.paths import EXPERIMENT_BUILDS
from wsb.store.results import unit_result
from wsb.store.runs import StoredBuild
from wsb.util.progress import progress
from wsb.workflows.workflow import Workflow

MODELER = "modeler"


@dataclass(frozen=True)
class BuilderChoice:
    name: str | None = None  # by default the modeler for a workflow with a model stage
    model: str | None = None
    options: Mapping[str, str] = field(default_factory=dict)

    def for_workflow(self, workflow: Workflow) -> BuilderSpec:
        name = self.name or (MODELER if workflow.build_stage else DEFAULT)
        options = dict(self.options)
        if name == MODELER and workflow.build_stage:
            options.setdefault("workflow", workflow.text)
        (builder,) = choose_builders([name], [], options, self.model, "experiment").values()
        return builder


@dataclass(frozen=True)
class Variant:
    """A workflow, the Builder that it needs, and its Worker."""

    workflow: Workflow
    builder: BuilderSpec
    service: Service


@dataclass(frozen=True)
class Measurement:
    scores: list[Score]
    misses: list[Miss]

    def summary(self, average: Average) -> FullRun:
        return FullRun(
            score=mean_mark(self.scores, average),
            missed=sum(mark < 1 for mark in marks_of(self.scores).values()),
            failures=dict(Counter(each for miss in self.misses for each in miss.classes).most_common()),
            usage=usage_of(self.scores),
        )


def usage_of(scores: Sequence[Score]) -> Usage:
    return sum((score.usage for score in scores), Usage())


@dataclass
class Bench:
    """Work that cannot be finished raises `WsbError`, so that an outage never becomes a score."""

    models: Models
    choice: BuilderChoice
    building: BuildSettings
    serving: ServeSettings
    executor: Executor
    _built: dict[str, dict[str, StoredBuild]] = field(default_factory=dict)  # by Builder, then by unit

    def variant(self, lineage: Sequence[Workflow]) -> Variant:
        """The last workflow. It shares the builds of the first that tells the model stage the same."""
        workflow = lineage[-1]
        modeled = next(
            each
            for each in lineage
            if (each.rules, each.build_stage) == (workflow.rules, workflow.build_stage)
        )
        settings = replace(self.serving, worker=replace(self.serving.worker, workflow=workflow))
        return Variant(workflow, self.choice.for_workflow(modeled), Service(self.models, settings))

    def tasks(self, variant: Variant, units: Sequence[Unit]) -> list[BuildTask]:
        return plan_builds(self.models, {EXPERIMENT_BUILDS: variant.builder}, units, self.building)

    def builds(self, variant: Variant, units: Sequence[Unit]) -> list[StoredBuild]:
        built = self._builds_of(variant)
        if missing := [unit for unit in units if unit.id not in built]:
            built |= {
                build.unit.id: build for build in build_all(self.tasks(variant, missing), self.executor)
            }
        return [built[unit.id] for unit in units]

    def build_usage(self, variant: Variant) -> Usage:
        """Of the builds that were needed so far."""
        return sum((build.record.usage for build in self._builds_of(variant).values()), Usage())

    def measure(self, variant: Variant, units: Sequence[Unit]) -> Measurement:
        """Every question in every trial. Answers that were given before are not asked for again."""
        service, builds = variant.service, self.builds(variant, units)
        for _, problems in serve_builds(service, builds, self.executor):
            if problems:
                raise WsbError(problems[0])
        has_reviewer = any(stage.feedback_to for stage in variant.workflow.stages)
        measurement = Measurement([], [])
        for build in builds:
            part = unit_result(build, service.key, self.serving.trials, detailed=True)
            measurement.scores.extend(part.scores)
            measurement.misses.extend(misses_of(part, has_reviewer=has_reviewer))
        return measurement

    def sampler(
        self, variant: Variant, units: Sequence[Unit]
    ) -> Callable[[Collection[QuestionKey], int], list[Score]]:
        """A function that scores a few questions in one trial, and builds only the units that they need."""
        unit_of = {workspace.id: unit.id for unit in units for workspace in unit.workspaces}

        def sample(questions: Collection[QuestionKey], trial: int) -> list[Score]:
            wanted: dict[str, set[str]] = {}
            for workspace, question in questions:
                wanted.setdefault(unit_of[workspace], set()).add(question)
            builds = self.builds(variant, [unit for unit in units if unit.id in wanted])
            with progress("Smoke gate", len(builds)) as advance:
                samples = self.executor.at_least(min(len(builds), self.serving.concurrency)).run(
                    lambda build: variant.service.sample(build, trial, wanted[build.unit.id]),
                    builds,
                    lambda _: advance(),
                )
            return [score for scores in samples for score in scores]

        return sample

    def _builds_of(self, variant: Variant) -> dict[str, StoredBuild]:
        return self._built.setdefault(variant.builder.model_dump_json(), {})
