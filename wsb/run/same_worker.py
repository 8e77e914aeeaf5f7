"""Make again the Worker and the judge that a stored serving had, from what the store remembers."""

from dataclasses import fields, replace
from itertools import product
from typing import Any

from wsb.options.commands import ServeOptions
from wsb.options.groups import OptionPairs
from wsb.options.model_options import parse_model_options
from wsb.options.retry import RetryOptions
from wsb.protocol.answers import OutsideSpec, Serving
from wsb.protocol.errors import InputError
from wsb.protocol.model_labels import read_label
from wsb.run.context import Context
from wsb.run.serve import WorkerRunner
from wsb.store.paths import Store
from wsb.store.sources import remembered_worker

_SERVE_FIELDS = {each.name for each in fields(ServeOptions)}


def same_runner(store: Store, serving: Serving, judge_label: str, given: RetryOptions) -> WorkerRunner:
    """Raises `InputError` unless its answers would go where the serving's are."""
    options = _remembered(store, serving, judge_label, given)
    # How servers were run is known only through the key.
    for live_chat, live_fresh in product((False, True), repeat=2):
        tried = replace(options, live_chat=live_chat, live_fresh=live_fresh)
        runner = WorkerRunner(Context.of(store, tried), tried)
        if runner.key == serving.key:
            return runner
    raise InputError(_why_it_differs(runner, serving))


def _remembered(store: Store, serving: Serving, judge_label: str, given: RetryOptions) -> ServeOptions:
    spec = serving.worker
    judge, judge_fields = read_label(judge_label)
    values: dict[str, Any] = vars(given) | (
        spec.limits if spec.model or isinstance(spec, OutsideSpec) else {}
    )
    values |= {
        "worker": spec.kind,
        "model": spec.model,
        "fallback": spec.fallback,
        "workflow": spec.workflow and (given.workflow or spec.workflow),
        "trials": serving.trials,
        "judge": judge or None,
        "judge_options": (),
        "model_options": (),
    }
    if isinstance(spec, OutsideSpec):
        values |= _where_it_is(store, spec, given)
    if spec.model:
        stored = spec.limits.get("model_options", {})
        values["model_options"] = _with_headers(stored, given.model_options, "--model-option")
    if judge:
        values["judge_options"] = _with_headers(judge_fields, given.judge_options, "--judge-option")
    return ServeOptions(**{name: value for name, value in values.items() if name in _SERVE_FIELDS})


def _where_it_is(store: Store, spec: OutsideSpec, given: RetryOptions) -> dict[str, Any]:
    if spec.kind == "image":
        return {"worker": None, "worker_image": f"sha256:{spec.prompt}"}
    if reference := given.worker or remembered_worker(store, spec.prompt):
        return {"worker": reference}
    raise InputError("Its file is no longer where it was. Name it with --worker path.py:function.")


def _with_headers(stored: object, given: OptionPairs, flag: str) -> OptionPairs:
    return {"extra_body": stored, "extra_headers": parse_model_options(given, flag).headers}


def _why_it_differs(runner: WorkerRunner, serving: Serving) -> str:
    now, then = runner.worker.spec, serving.worker
    if isinstance(then, OutsideSpec) and now.prompt != then.prompt:
        return (
            "Its code has changed since it gave these answers. Name the earlier code with --worker, "
            "or have `wsb serve --frozen` ask every question of the new."
        )
    if now.fingerprint(()) == then.fingerprint(()):
        endpoint = (
            "Set WSB_API_BASE and the provider's variables as they were then, and give"
            if then.model
            else "Give"
        )
        return f"Its answers were given on other terms. {endpoint} --live-seconds if you did then."
    other_workflow = ", or had another workflow: give that as --workflow FILE" if then.workflow else ""
    return (
        f"It has changed since an earlier wsb gave these answers{other_workflow}. "
        "`wsb serve --frozen` asks every question of today's Worker."
    )
