"""What the steps of one command share: the store, the sandbox, the executor, the models and their prices."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from wsb.models.price_table import find_listing
from wsb.models.routing import endpoint_of
from wsb.models.spending import Spending
from wsb.models.watched import WatchedChat
from wsb.options.base import Options
from wsb.options.groups import LIVE_SECONDS, ExecutorName, OptionPairs, PriceText, SandboxName
from wsb.options.model_options import ModelOptions, parse_model_options
from wsb.options.values import parse_price, parse_stage_prices
from wsb.protocol.builds import BuilderSpec
from wsb.protocol.errors import InputError
from wsb.protocol.model_labels import model_label
from wsb.protocol.usage import Price
from wsb.run.cluster import Cluster
from wsb.run.executors import Executor, Threads, default_jobs
from wsb.sandbox.base import Sandbox
from wsb.sandbox.on_demand import sandbox_for_code
from wsb.scoring.money import PRICE_FLAGS, STAGE_MODEL, Prices, Role
from wsb.store.paths import Store
from wsb.util.progress import log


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
    judge_price: PriceText = None
    stage_prices: OptionPairs = ()
    max_cost: float | None = None
    live_chat: bool = False
    live_seconds: float = LIVE_SECONDS
    live_fresh: bool = False
    in_private_challenge: bool = False

    @classmethod
    def of(cls, store: Store, options: Options) -> "Context":
        """Take from a command's options those that have the name of a field."""
        given = vars(options)
        return cls(store, **{each.name: given[each.name] for each in fields(cls) if each.name in given})

    def __post_init__(self) -> None:
        self.prices = Prices(
            parse_price(self.price),
            parse_price(self.builder_price or None),
            parse_price(self.judge_price),
            parse_stage_prices(self.stage_prices),
        )
        self._for_model = parse_model_options(self.model_options, "--model-option")
        self._for_builder = parse_model_options(self.builder_model_options, "--builder-model-option")
        self._for_judge = parse_model_options(self.judge_options, "--judge-option")
        if self.model_options and not self.model:
            raise InputError("--model-option needs --model.")
        if self.judge_options and not self.judge:
            raise InputError("--judge-option needs --judge.")
        self._chats: dict[tuple[Role, str, str, Price | None], WatchedChat] = {}
        self._spending = None if self.max_cost is None else Spending("", self.max_cost)
        if self.judge and self._spending and not self.prices.of("judge"):
            self.judge_chat(self.judge).require_price()

    def __reduce__(self) -> tuple[Any, ...]:
        """Another machine makes its own clients from its own variables, so the API key never travels."""
        return Context, tuple(getattr(self, each.name) for each in fields(self))

    def chat(self, model: str) -> WatchedChat:
        """Return the client of `--model`. All clients share the recorded replies and the spending limit."""
        chat = self._chat("worker", model, self._for_model, self.prices)
        chat.require_price()
        return chat

    def stage_chat(self, model: str) -> WatchedChat:
        """Return the client of a stage's own model. `--model-option` is not for it: a header may be a key."""
        chat = self._chat("worker", model, ModelOptions(), self.prices_of_stage(model))
        chat.require_price()
        return chat

    def prices_of_stage(self, model: str) -> Prices:
        return self.prices.for_stage(is_listed=find_listing(model, endpoint_of(model).address) is not None)

    def judge_chat(self, judge: str) -> WatchedChat:
        return self._chat("judge", judge, self._for_judge, self.prices)

    def builder_chat(self, builder: BuilderSpec) -> WatchedChat:
        """A Builder keeps its model's options. Headers are not stored, so they come from this command."""
        assert builder.model
        headers = self._for_builder.headers or (
            self._for_model.headers if builder.model == self.model else {}
        )
        options = ModelOptions(builder.model_options, headers)
        embedding_model = builder.options.get("embedding_model", "")
        return self._chat("builder", builder.model, options, self.prices_of_builder(builder), embedding_model)

    def prices_of_builder(self, builder: BuilderSpec) -> Prices:
        if builder.model and STAGE_MODEL in builder.options:
            return self.prices_of_stage(builder.model)
        return self.prices

    def require_prices(self, builders: Iterable[BuilderSpec]) -> None:
        """Refuse `--max-cost` before any of these Builders runs, if the price of its model is unknown."""
        for builder in builders:
            if builder.model:
                self.builder_chat(builder).require_price()

    def judge_label(self, judge: str | None) -> str | None:
        """Name the judge as scorecards do, without connecting to it."""
        return judge and model_label(judge, self._for_judge.fields)

    def _chat(
        self, role: Role, model: str, options: ModelOptions, prices: Prices, embedding_model: str = ""
    ) -> WatchedChat:
        key = role, model_label(model, options.fields), embedding_model, prices.of(role, model)
        if key not in self._chats:
            chat = self._new_chat(role, model, options, model, prices)
            if embedding_model:
                chat.embedder = self._new_chat(role, model, options, embedding_model, prices)
            self._chats.setdefault(key, chat)
        return self._chats[key]

    def _new_chat(
        self, role: Role, model: str, options: ModelOptions, priced_as: str, prices: Prices
    ) -> WatchedChat:
        price = prices.of(role, model)
        limit = self._spending and self._spending.at(price or self._why_no_price(role, priced_as))
        chat = WatchedChat(
            model,
            priced_as=priced_as,
            options=options.fields,
            headers=options.headers,
            replies=None if self.store.is_read_only else self.store.replies,
            spending=limit,
        )
        if limit and not price and self.prices.allow_dollars:
            limit.price = chat.listing or limit.price
        if limit and isinstance(limit.price, str) and self.prices.builder:
            log.warning("--max-cost counts %s at --builder-price. Give --price if that differs.", priced_as)
            limit.price = self.prices.builder
        return chat

    def _why_no_price(self, role: Role, model: str) -> str:
        why = "its price is unknown" if self.prices.allow_dollars else "listed prices are in US dollars"
        flag = PRICE_FLAGS[role] + ("" if role == "worker" else " or --price")
        if role == "worker" and model != self.model:
            return f"--max-cost needs a price for {model}, as {why}. Give --stage-price {model}=IN/OUT."
        return f"--max-cost needs {flag} for {model}, as {why}. Give one such as 0.15/0.60."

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
