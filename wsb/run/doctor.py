"""Say what works on this machine, and remove what killed commands left."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec

from wsb.models.chat import REPLY_TOKENS
from wsb.models.providers import OPENAI
from wsb.models.retries import ASK_THE_DOCTOR
from wsb.models.routing import endpoint_of, providers_with_keys
from wsb.models.weights import DEFAULT_EMBEDDER, fetch_weights, weights_name
from wsb.options.commands import DoctorOptions
from wsb.options.model_options import parse_model_options
from wsb.protocol.errors import InputError, WsbError
from wsb.run.environments import remove_half_made
from wsb.run.model_trial import TRIALS, Setup, how_it_went, remedy
from wsb.sandbox.choice import NAMES, backend
from wsb.store.paths import Store
from wsb.store.pruning import drop_old_revisions
from wsb.util.files import remove_partials
from wsb.util.output import ListOutput, Output
from wsb.util.progress import activity

EXTRAS = {"ocr": "rapidocr", "ray": "ray", "sentence-transformers": "sentence_transformers"}


@dataclass(frozen=True)
class Capability:
    kind: str
    name: str
    works: bool
    detail: str
    remedy: str = ""  # a flag or a variable with which it was seen to work


@dataclass(frozen=True, repr=False)
class Diagnosis(ListOutput[Capability]):
    checks: Sequence[Capability]

    def lines(self) -> list[str]:
        return [f"{'ok' if each.works else 'NO':<3}{each.kind} {each.name}: {each.detail}" for each in self]


@dataclass(frozen=True, repr=False)
class Cleanup(Output):
    removed: Sequence[str]

    def lines(self) -> list[str]:
        return [f"Removed {leftover}" for leftover in self.removed] or ["Nothing to remove."]


def diagnose(options: DoctorOptions) -> Diagnosis:
    if options.model_options and not options.model:
        raise InputError("--model-option needs --model.")
    checks = [
        *map(_sandbox, NAMES),
        _attempt("embedder", DEFAULT_EMBEDDER, _embedder),
        *(
            check_model(options.model, options)
            if options.model
            else [_attempt("chat", "endpoint", _endpoint)]
        ),
        *(_extra(extra, module) for extra, module in EXTRAS.items()),
    ]
    return Diagnosis(checks)


def clean(store: Store, *, revisions: bool) -> Cleanup:
    """Remove only what we labelled or named, and nothing that a live command is using."""
    present = [sandbox for sandbox in map(backend, NAMES) if sandbox.engine() or not sandbox.problem()]
    removed = [leftover for sandbox in present for leftover in sandbox.clean()]
    for lock, folder in store.work_folders():
        if not store.is_locked(*lock):
            with store.lock(*lock):
                removed += map(str, remove_partials(folder))
    if revisions and store.marker.exists():
        removed += drop_old_revisions(store)
    return Cleanup([*removed, *map(str, remove_half_made())])


def _sandbox(name: str) -> Capability:
    sandbox = backend(name)
    problem = sandbox.problem()
    detail = "isolated" if sandbox.isolated else "not isolated: for trusted code only"
    if engine := sandbox.engine():
        detail += f", in {engine}"
    return Capability("sandbox", name, problem is None, problem or detail)


def _attempt(kind: str, name: str, check: Callable[[], str]) -> Capability:
    try:
        return Capability(kind, name, True, check())
    except WsbError as error:
        return Capability(kind, name, False, str(error))


def _embedder() -> str:
    return f"in {fetch_weights(weights_name(DEFAULT_EMBEDDER) or DEFAULT_EMBEDDER)}"


def _endpoint() -> str:
    try:
        found = f"{endpoint_of('').address} is set"
    except InputError:
        if not (names := [provider.name for provider in providers_with_keys() if provider is not OPENAI]):
            raise
        found = f"a key is set for {', '.join(names)}"
    return f"{found}, and was not called; --model M tries a model"


def check_model(model: str, options: DoctorOptions) -> Iterator[Capability]:
    """Each trial keeps the remedies of those before it, so that together they mend a run."""
    given = parse_model_options(options.model_options, "--model-option")
    try:
        endpoint = endpoint_of(model)
    except InputError as error:
        yield Capability("chat", model, False, str(error))
        return
    setup = Setup(
        model, endpoint, given, options.reply_tokens or REPLY_TOKENS, options.tool_calls or "native"
    )
    chat, said = setup.chat(), set[str]()
    for kind, trial in TRIALS.items():
        try:
            with activity(f"Trying {kind} with {model}"):
                detail = trial(setup, chat)
        except WsbError as error:
            mend, setup = remedy(trial, setup, error) or ("", setup)
            chat = setup.chat() if mend else chat
            detail = str(error).removesuffix(ASK_THE_DOCTOR).strip()
            yield Capability(kind, model, False, f"{detail} It works with {mend}" if mend else detail, mend)
            if kind == "chat" and not mend:
                return
        else:
            news = [words for words in how_it_went(chat) if words not in said]
            said.update(news)
            yield Capability(kind, model, True, "; ".join([detail, *news]))


def _extra(extra: str, module: str) -> Capability:
    installed = find_spec(module) is not None
    return Capability(
        "extra", extra, installed, "installed" if installed else f"pip install 'worksurface-build[{extra}]'"
    )
