"""Admit each hypothesis, smoke-test it, run it in full, and keep or discard it. Then score held-out units."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from wsb.agents.loop import STEPS, TOKEN_CAP, Limits
from wsb.experiment.admission import admit
from wsb.experiment.gains import gain_of, is_worth_keeping
from wsb.experiment.hypotheses import Hypothesis
from wsb.experiment.leaks import GoldGuard
from wsb.experiment.proposer import propose, read_proposal
from wsb.experiment.records import Attempt, Experiment, Gain
from wsb.experiment.runner import ExperimentRunner, Measurement, Variant, usage_of
from wsb.experiment.smoke import smoke_test
from wsb.experiment.split import Split
from wsb.experiment.wording import gain_in_words, too_few_misses, too_few_questions
from wsb.options.values import budget_of
from wsb.protocol.digests import key_of
from wsb.protocol.errors import InputError, IntegrityError, WsbError
from wsb.protocol.units import Unit
from wsb.protocol.usage import Usage
from wsb.scoring.groups import workspace_groups
from wsb.scoring.statistics import MIN_GROUPS_FOR_VERDICT, Average
from wsb.store.releases import releases_of
from wsb.store.runs import recipe
from wsb.util.files import write_atomically
from wsb.util.progress import log
from wsb.workflows.file import parse_workflow
from wsb.workflows.workflow import Workflow

TOO_FEW_FOR_NEW_BUILDS = (
    "%s needs new builds, so it cannot be kept without %d workspaces that share no file, "
    "and the loop has %d. It is only measured."
)


@dataclass(frozen=True)
class ExperimentPlan:
    name: str
    model: str
    baseline: Workflow
    split: Split
    hypotheses: Sequence[Hypothesis]
    rounds: int  # of proposals, over all commands


def run_experiment(runner: ExperimentRunner, plan: ExperimentPlan) -> Experiment:
    """Start the experiment, or go on with it. If it cannot be finished now, its `problem` says why."""
    store = runner.context.store
    guard = GoldGuard.of(store, plan.split.loop + plan.split.held_out, plan.baseline.text)
    warn_if_too_small(runner, plan, guard)
    record = _new_record(runner, plan, guard)
    with store.lock("experiments", record.id):
        if store.experiment(record.id).exists():
            record = Experiment.read(store.experiment(record.id))
        loop = _Loop(runner, plan, guard, record)
        try:
            loop.run()
        except (InputError, IntegrityError):
            raise
        except WsbError as error:
            loop.save(problem=str(error))
        return loop.record


def warn_if_too_small(runner: ExperimentRunner, plan: ExperimentPlan, guard: GoldGuard) -> None:
    """Say, before anything is spent, which changes could not be kept however well they did."""
    if problem := too_few_questions(
        sum(unit.questions for unit in plan.split.loop), bool(plan.split.held_out)
    ):
        log.warning("%s", problem)
    builder = runner.variant([plan.baseline]).builder
    for hypothesis in plan.hypotheses:
        changed = admit(hypothesis, plan.baseline, guard).workflow
        if changed and runner.variant([plan.baseline, changed]).builder != builder:
            _warn_if_too_few_groups(guard.masked(hypothesis.name), plan.split.loop)


def _warn_if_too_few_groups(hypothesis: str, units: Sequence[Unit]) -> None:
    if (groups := len(set(workspace_groups(units).values()))) < MIN_GROUPS_FOR_VERDICT:
        log.warning(TOO_FEW_FOR_NEW_BUILDS, hypothesis, MIN_GROUPS_FOR_VERDICT, groups)


def _new_record(runner: ExperimentRunner, plan: ExperimentPlan, guard: GoldGuard) -> Experiment:
    """Start the record. Its id covers all that scores depend on, so another setup never continues it."""
    split, variant = plan.split, runner.variant([plan.baseline])
    key = key_of(
        plan.baseline.text,
        [[(unit.id, unit.version) for unit in units] for units in (split.loop, split.held_out)],
        recipe(variant.builder, budget_of(runner.options)),
        [variant.worker.key, runner.options.trials, runner.context.judge_label(runner.options.judge)],
    )
    return Experiment(
        id=f"{plan.name}-{key[:8]}",
        name=plan.name,
        model=runner.context.chat(plan.model).label,
        measure="pass_at_1" if split.loop[0].track == "dab" else "answer",
        trials=runner.options.trials,
        units=tuple(unit.id for unit in split.loop),
        questions=sum(unit.questions for unit in split.loop),
        held_out_units=tuple(unit.id for unit in split.held_out),
        groups=split.groups,
        released_before=tuple(unit.id for unit in split.held_out if releases_of(runner.context.store, unit)),
        gold_in_baseline=guard.in_baseline,
        workflow=plan.baseline.text,
    )


class _Loop:
    """Saves each attempt as soon as it ends. Unfinished work is resumed from the journals of its trials."""

    def __init__(
        self, runner: ExperimentRunner, plan: ExperimentPlan, guard: GoldGuard, record: Experiment
    ) -> None:
        self.runner, self.plan, self.guard, self.record = runner, plan, guard, record
        self.units = plan.split.loop
        self.average: Average = "macro" if record.measure == "pass_at_1" else "micro"
        self._measured: Measurement | None = None  # of what is kept so far

    def run(self) -> None:
        self.save(attempts=tuple(filter(self._stands, self.record.attempts)), complete=False, problem="")
        for hypothesis in self._waiting():
            self._add(self._attempt(hypothesis))
        while sum(each.proposed for each in self.record.attempts) < self.plan.rounds:
            if not self._current_run().misses:
                log.info("No question is missed, so nothing more is proposed")
                break
            self._add(self._proposal())
        if self.record.kept and self.plan.split.held_out and not self.record.held_out:
            self.save(held_out=self._held_out_gain(), looks=self.record.looks + 1)
        self.save(complete=True)

    def save(self, **changes: Any) -> None:
        store = self.runner.context.store
        self.record = self.record.but(**changes)
        self.record = self.record.but(waiting=tuple(hypothesis.name for hypothesis in self._waiting()))
        self.record.write(store.experiment(self.record.id))
        write_atomically(store.final_workflow(self.record.id), self.record.lineage[-1].encode())

    def _stands(self, attempt: Attempt) -> bool:
        """Say whether to keep an attempt. A refusal goes once its hypothesis is mended or withdrawn."""
        is_given = any(hypothesis.key == attempt.key for hypothesis in self.plan.hypotheses)
        return attempt.fate != "refused" or attempt.proposed or is_given

    def _waiting(self) -> list[Hypothesis]:
        tried = {attempt.key for attempt in self.record.attempts}
        return [hypothesis for hypothesis in self.plan.hypotheses if hypothesis.key not in tried]

    def _lineage(self) -> list[Workflow]:
        return [parse_workflow(text, self.plan.baseline.name) for text in self.record.lineage]

    def _add(self, attempt: Attempt) -> None:
        log.info("%s: %s. %s", attempt.name, attempt.fate, attempt.reason)
        held_out = None if attempt.fate == "kept" else self.record.held_out
        self.save(attempts=(*self.record.attempts, attempt), held_out=held_out)

    def _current_run(self) -> Measurement:
        if self._measured is None:
            variant = self.runner.variant(self._lineage())
            if not self.record.kept:
                log.info("Measuring the baseline, %s", self.plan.baseline.name)
                self._require_frozen(variant, self.units)
            self._measured = self.runner.measure(variant, self.units)
            self.save(baseline=self.record.baseline or self._measured.summary(self.average))
            if problem := too_few_misses(self.record):
                log.warning("%s", problem)
        return self._measured

    def _require_frozen(self, baseline: Variant, units: Sequence[Unit]) -> None:
        """Refuse a baseline that failed to build, since any change would look good beside it."""
        for build in self.runner.builds(baseline, units):
            if build.record.status != "frozen":
                raise WsbError(
                    f"The baseline could not be built on {build.unit.id}: {build.record.reason}. "
                    "Mend that, or leave the unit out."
                )

    def _proposal(self) -> Attempt:
        chat, attempts = self.runner.context.chat(self.plan.model), self.record.attempts
        options = self.runner.options
        limits = Limits(options.steps or STEPS, options.max_tokens or TOKEN_CAP)
        said = propose(chat, self._lineage()[-1], limits, self._current_run().misses, attempts, self.guard)
        try:
            hypothesis = read_proposal(said)
        except InputError as error:
            reason = self.guard.masked(str(error))
            return Attempt(name="unreadable", key="", proposed=True, why="", fate="refused", reason=reason)
        if any(attempt.key == hypothesis.key for attempt in attempts):
            return self._refusal(hypothesis, "The same change was tried before.")
        return self._attempt(hypothesis)

    def _refusal(self, hypothesis: Hypothesis, reason: str) -> Attempt:
        return Attempt(
            name=self.guard.masked(hypothesis.name),
            key=hypothesis.key,
            proposed=hypothesis.proposed,
            why=self.guard.masked(hypothesis.why),
            fate="refused",
            reason=reason,
        )

    def _attempt(self, hypothesis: Hypothesis) -> Attempt:
        lineage = self._lineage()
        admission = admit(hypothesis, lineage[-1], self.guard)
        attempt = self._refusal(hypothesis, admission.problem).but(diff=admission.diff)
        if admission.workflow is None:
            return attempt
        current, changed = self.runner.variant(lineage), self.runner.variant([*lineage, admission.workflow])
        if (changed.builder, changed.worker.key) == (current.builder, current.worker.key):
            return attempt.but(reason="It changes the model stage, which the chosen Builder does not run.")
        if hypothesis.proposed and changed.builder != current.builder:
            _warn_if_too_few_groups(attempt.name, self.units)
        return self._test(attempt, current, changed, hypothesis.targets)

    def _test(self, attempt: Attempt, current: Variant, changed: Variant, failure_class: str) -> Attempt:
        before = self._current_run()
        log.info("%s: at the smoke gate", attempt.name)
        smoke = smoke_test(self.runner.sampler(changed, self.units), before, failure_class)
        if smoke.problem:
            usage = usage_of(smoke.scores) + self._new_build_usage(current, changed)
            return attempt.but(fate="stopped", reason=smoke.problem, usage=usage)
        log.info("%s: through the smoke gate, and in its full run", attempt.name)
        after = self.runner.measure(changed, self.units)
        gain, run = self._gain(current, changed, self.units, before, after), after.summary(self.average)
        usage = run.usage + self._new_build_usage(current, changed)
        attempt = attempt.but(fate="discarded", reason=gain_in_words(gain), usage=usage, run=run, gain=gain)
        if not is_worth_keeping(gain):
            return attempt
        self._measured = after
        return attempt.but(fate="kept", workflow=changed.workflow.text)

    def _new_build_usage(self, current: Variant, changed: Variant) -> Usage:
        return Usage() if changed.builder == current.builder else self.runner.build_usage(changed)

    def _held_out_gain(self) -> Gain:
        units, lineage = self.plan.split.held_out, self._lineage()
        baseline, final = self.runner.variant(lineage[:1]), self.runner.variant(lineage)
        log.info("Scoring the baseline and the final workflow on the held-out units")
        # Both are frozen before the first question is released.
        self._require_frozen(baseline, units)
        self.runner.builds(final, units)
        return self._gain(baseline, final, units, *(self.runner.measure(v, units) for v in (baseline, final)))

    def _gain(
        self, old: Variant, new: Variant, units: Sequence[Unit], before: Measurement, after: Measurement
    ) -> Gain:
        groups = workspace_groups(units)
        return gain_of(
            before.scores, after.scores, groups, self.average, new_builds=old.builder != new.builder
        )
