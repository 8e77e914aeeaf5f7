"""Say what works on this machine, and remove what killed commands left."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec

from wsb.models.chat import Chat
from wsb.models.endpoint import Endpoint
from wsb.models.weights import DEFAULT_EMBEDDER, fetch_weights, weights_name
from wsb.protocol.errors import WsbError
from wsb.sandbox.choice import NAMES, backend
from wsb.store.paths import Store
from wsb.util.files import remove_partials

EXTRAS = {"ocr": "rapidocr", "ray": "ray", "sentence-transformers": "sentence_transformers"}


@dataclass(frozen=True)
class Finding:
    kind: str
    name: str
    works: bool
    detail: str


def diagnose(model: str | None) -> list[Finding]:
    return [
        *map(_sandbox, NAMES),
        _attempt("embedder", DEFAULT_EMBEDDER, _embedder),
        _attempt("chat", model or "endpoint", lambda: _chat(model)),
        *(_extra(extra, module) for extra, module in EXTRAS.items()),
    ]


def clean(store: Store) -> list[str]:
    """Only what we labelled or named, and nothing that a live command is using."""
    removed = [
        leftover for name in NAMES if not backend(name).problem() for leftover in backend(name).clean()
    ]
    for lock, folder in store.work_folders():
        if not store.is_locked(*lock):
            with store.lock(*lock):
                removed += map(str, remove_partials(folder))
    return removed


def _sandbox(name: str) -> Finding:
    sandbox = backend(name)
    problem = sandbox.problem()
    detail = "isolated" if sandbox.isolated else "not isolated: for trusted code only"
    return Finding("sandbox", name, problem is None, problem or detail)


def _attempt(kind: str, name: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(kind, name, True, check())
    except WsbError as error:
        return Finding(kind, name, False, str(error))


def _embedder() -> str:
    return f"in {fetch_weights(weights_name(DEFAULT_EMBEDDER) or DEFAULT_EMBEDDER)}"


def _chat(model: str | None) -> str:
    endpoint = Endpoint.from_environment()
    if model is None:
        return f"{endpoint.address} is set, and was not called; --model M calls it once"
    reply = Chat(model, endpoint=endpoint).complete([{"role": "user", "content": "Say OK."}], max_tokens=16)
    return f"{endpoint.address} answered as {reply.model} in {reply.seconds:.1f} s"


def _extra(extra: str, module: str) -> Finding:
    installed = find_spec(module) is not None
    return Finding(
        "extra", extra, installed, "installed" if installed else f"pip install 'worksurface-build[{extra}]'"
    )
