"""What the steps of one command share: the store, the sandbox, the executor, the models and their prices."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

from wsb.models.chat import Chat
from wsb.models.spending import Spending
from wsb.options.base import Options
from wsb.options.groups import LIVE_SECONDS, ExecutorName, OptionPairs, PriceText, SandboxName
from wsb.options.model_options import ModelOptions, parse_model_options
from wsb.options.values import parse_price
from wsb.protocol.builds import BuilderSpec
from wsb.protocol.errors import InputError
from wsb.protocol.model_labels import model_label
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
    model: str | None = None
    model_options: OptionPairs = ()
    builder_model_options: OptionPairs = ()
    judge: str | None = None
    judge_options: OptionPairs = ()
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
        self._for_model = parse_model_options(self.model_options, "--model-option")
        self._for_builder = parse_model_options(self.builder_model_options, "--builder-model-option")
        self._for_judge = parse_model_options(self.judge_options, "--judge-option")
        if self.model_options and not self.model:
            raise InputError("--model-option needs --model.")
        if self.judge_options and not self.judge:
            raise InputError("--judge-option needs --judge.")
        self._chats: dict[tuple[str, str], Chat] = {}
        self._spending = None
        if self.max_cost is not None:
            if not (price := self.prices.worker or self.prices.builder):
                raise InputError("--max-cost needs --price, such as --price 0.15/0.60.")
            self._spending = Spending(price, self.max_cost)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another machine makes its own clients from its own variables, so the API key never travels."""
        return Context, tuple(getattr(self, each.name) for each in fields(self))

    def chat(self, model: str) -> Chat:
        """Return the client of `--model`. All clients share the recorded replies and the spending limit."""
        return self._chat("model", model, self._for_model)

    def judge_chat(self, judge: str) -> Chat:
        return self._chat("judge", judge, self._for_judge)

    def builder_chat(self, builder: BuilderSpec) -> Chat:
        """A Builder keeps its model's options. Headers are not stored, so they come from this command."""
        assert builder.model
        headers = self._for_builder.headers or (
            self._for_model.headers if builder.model == self.model else {}
        )
        return self._chat("builder", builder.model, ModelOptions(builder.model_options, headers))

    def judge_label(self, judge: str | None) -> str | None:
        """Name the judge as scorecards do, without connecting to it."""
        return judge and model_label(judge, self._for_judge.fields)

    def _chat(self, role: str, model: str, options: ModelOptions) -> Chat:
        key = role, model_label(model, options.fields)
        if key not in self._chats:
            spending = self._spending
            if spending and role == "builder" and self.prices.builder:
                spending = spending.at(self.prices.builder)
            chat = Chat(
                model,
                options=options.fields,
                headers=options.headers,
                replies=self.store.replies,
                spending=spending,
            )
            self._chats.setdefault(key, chat)
        return self._chats[key]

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
