"""Say what works on this machine, and remove what killed commands left."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec

from wsb.models.chat import Chat
from wsb.models.routing import endpoint_of
from wsb.models.weights import DEFAULT_EMBEDDER, fetch_weights, weights_name
from wsb.protocol.errors import WsbError
from wsb.run.environments import remove_half_made
from wsb.sandbox.choice import NAMES, backend
from wsb.store.paths import Store
from wsb.store.pruning import drop_old_revisions
from wsb.util.files import remove_partials
from wsb.util.output import ListOutput, Output

EXTRAS = {"ocr": "rapidocr", "ray": "ray", "sentence-transformers": "sentence_transformers"}


@dataclass(frozen=True)
class Capability:
    kind: str
    name: str
    works: bool
    detail: str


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


def diagnose(model: str | None) -> Diagnosis:
    checks = [
        *map(_sandbox, NAMES),
        _attempt("embedder", DEFAULT_EMBEDDER, _embedder),
        _attempt("chat", model or "endpoint", lambda: _chat(model)),
        *(_extra(extra, module) for extra, module in EXTRAS.items()),
    ]
    return Diagnosis(checks)


def clean(store: Store, *, revisions: bool) -> Cleanup:
    """Remove only what we labelled or named, and nothing that a live command is using."""
    removed = [
        leftover for name in NAMES if not backend(name).problem() for leftover in backend(name).clean()
    ]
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
    return Capability("sandbox", name, problem is None, problem or detail)


def _attempt(kind: str, name: str, check: Callable[[], str]) -> Capability:
    try:
        return Capability(kind, name, True, check())
    except WsbError as error:
        return Capability(kind, name, False, str(error))


def _embedder() -> str:
    return f"in {fetch_weights(weights_name(DEFAULT_EMBEDDER) or DEFAULT_EMBEDDER)}"


def _chat(model: str | None) -> str:
    endpoint = endpoint_of(model or "")
    if model is None:
        return f"{endpoint.address} is set, and was not called; --model M calls it once"
    reply = Chat(model, endpoint=endpoint).complete([{"role": "user", "content": "Say OK."}], max_tokens=16)
    return f"{endpoint.address} answered as {reply.model} in {reply.seconds:.1f} s"


def _extra(extra: str, module: str) -> Capability:
    installed = find_spec(module) is not None
    return Capability(
        "extra", extra, installed, "installed" if installed else f"pip install 'worksurface-build[{extra}]'"
    )
