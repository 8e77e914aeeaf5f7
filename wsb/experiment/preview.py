"""What an experiment would do, found without a model."""

from wsb.experiment.admission import admit
from wsb.experiment.bench import Bench
from wsb.experiment.leaks import GoldGuard
from wsb.experiment.loop import Plan
from wsb.run.estimate import Estimate, estimate
from wsb.util.progress import log


def preview(bench: Bench, plan: Plan) -> Estimate:
    """Check each hypothesis against the baseline, and estimate the baseline's full run."""
    split = plan.split
    guard = GoldGuard.of(bench.models.store, split.loop + split.held_out, plan.baseline.text)
    for hypothesis in plan.hypotheses:
        admission = admit(hypothesis, plan.baseline, guard)
        problem = f"{admission.problem}\n{admission.diff}".rstrip() if admission.problem else ""
        log.info("%s: %s", hypothesis.name, f"would be refused. {problem}" if problem else "can be tried.")
    log.info("Held out: %s", ", ".join(unit.id for unit in split.held_out) or "none")
    log.info("This is for the baseline's full run. Each hypothesis that passes the smoke gate has one too.")
    baseline = bench.variant([plan.baseline])
    return estimate(baseline.service, bench.tasks(baseline, split.loop))
