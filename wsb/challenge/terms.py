"""Turn a challenge's file into its public terms."""

from collections.abc import Sequence

from wsb.challenge.file import ChallengeFile
from wsb.options.model_options import parse_model_options
from wsb.options.values import budget_of, parse_pairs
from wsb.protocol.answers import OutsideSpec
from wsb.protocol.challenges import ChallengeUnit, ChallengeWorker, Terms
from wsb.protocol.digests import sha256
from wsb.protocol.errors import InputError
from wsb.protocol.units import Unit
from wsb.run.importing import fetch_units
from wsb.run.serve import WorkerRunner
from wsb.store.paths import Store


def units_of(store: Store, file: ChallengeFile) -> list[Unit]:
    try:
        units = sorted(fetch_units(store, file.units), key=lambda unit: unit.id)
    except InputError as error:
        raise InputError(f"`units`: {error}") from None
    if bare := [unit.id for unit in units if not unit.can_be_served]:
        raise InputError(f"`units`: {bare[0]} has no questions for a Worker. See `wsb questions --help`.")
    return units


def terms_of(file: ChallengeFile, units: Sequence[Unit], runner: WorkerRunner) -> Terms:
    if file.builder_model_options and not file.builder_model:
        raise InputError("--builder-model-option needs --builder-model.")
    return Terms(
        name=file.name,
        units=tuple(map(ChallengeUnit.of, units)),
        budget=budget_of(file),
        builder_model=file.builder_model,
        builder_model_options=parse_model_options(
            file.builder_model_options, "--builder-model-option"
        ).fields,
        builder_options=parse_pairs(file.builder_options),
        worker=_worker_of(runner),
        judge=runner.context.judge_label(file.judge),
        trials=file.trials,
        attempts=file.attempts,
        private=file.private,
        server_lifetime="question" if file.live_fresh else "unit",
        live_chat=file.live_chat,
        live_seconds=file.live_seconds,
    )


def _worker_of(runner: WorkerRunner) -> ChallengeWorker:
    """Leave out wsb's own prompts and tools, so that an upgrade does not start a new challenge."""
    spec = runner.worker.spec
    pin = spec.prompt if isinstance(spec, OutsideSpec) else None
    if runner.workflow:
        pin = sha256("\n".join(runner.workflow.text.splitlines()).encode())
    return ChallengeWorker(
        kind=spec.kind, model=spec.model, limits=spec.limits, fallback=spec.fallback, pin=pin
    )


def differences(earlier: Terms, terms: Terms) -> list[str]:
    return [name for name, value in terms if value != getattr(earlier, name)]
