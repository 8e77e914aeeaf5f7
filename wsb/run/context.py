"""What the steps of one command share: the store, the sandbox, the executor, the models and their prices."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

from wsb.models.chat import Chat
from wsb.models.spending import Spending
from wsb.options.base import Options
from wsb.options.groups import LIVE_SECONDS, ExecutorName, PriceText, SandboxName
from wsb.options.values import parse_price
from wsb.protocol.errors import InputError
from wsb.protocol.usage import Price
from wsb.run.cluster import Cluster
from wsb.run.executors import Executor, Threads, default_jobs
from wsb.sandbox.base import Sandbox
from wsb.sandbox.on_demand import sandbox_for_code
from wsb.store.paths import Store


class Prices(NamedTuple):
    worker: Price | None
    builder: Price | None


@dataclass
class Context:
    store: Store
    sandbox: SandboxName = "auto"
    executor: ExecutorName = "local"
    jobs: int | None = None
    price: PriceText = None
    builder_price: PriceText = None
    max_cost: float | None = None
    live_chat: bool = False
    live_seconds: float = LIVE_SECONDS
    live_fresh: bool = False

    @classmethod
    def of(cls, store: Store, options: Options) -> "Context":
        """Take from a command's options those that have the name of a field."""
        given = vars(options)
        return cls(store, **{each.name: given[each.name] for each in fields(cls) if each.name in given})

    def __post_init__(self) -> None:
        self.prices = Prices(parse_price(self.price), parse_price(self.builder_price or self.price))
        self._chats: dict[tuple[str, bool], Chat] = {}
        self._spending = None
        if self.max_cost is not None:
            if not (price := self.prices.worker or self.prices.builder):
                raise InputError("--max-cost needs --price, such as --price 0.15/0.60.")
            self._spending = Spending(price, self.max_cost)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another machine makes its own clients from its own variables, so the API key never travels."""
        return Context, tuple(getattr(self, each.name) for each in fields(self))

    def chat(self, model: str, *, for_builder: bool = False) -> Chat:
        """Return the model's client. All clients share the recorded replies and the spending limit."""
        if (model, for_builder) not in self._chats:
            spending = self._spending
            if spending and for_builder and self.prices.builder:
                spending = spending.at(self.prices.builder)
            chat = Chat(model, replies=self.store.replies, spending=spending)
            self._chats.setdefault((model, for_builder), chat)
        return self._chats[model, for_builder]

    @property
    def reached_cost_limit(self) -> bool:
        return self._spending is not None and self._spending.has_refused

    def code_sandbox(self) -> Sandbox:
        """Return the sandbox for a model's Python or a dataset's validators. Raises `NoSandboxError`."""
        return sandbox_for_code(self.sandbox)

    @cached_property
    def pool(self) -> Executor:
        """Where the work on each unit runs."""
        if self.executor == "local":
            return Threads(self.jobs or default_jobs())
        if self.max_cost is not None:
            raise InputError("--max-cost cannot be kept across a cluster. Leave out --executor ray.")
        return Cluster(self.jobs) if self.jobs else Cluster()
