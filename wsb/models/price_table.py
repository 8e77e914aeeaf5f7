"""Find a model's price in `genai-prices`, the table that is installed with wsb. It is never updated online.

The table is slow to import, so a name that cannot be in it is turned away first.
"""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from wsb.models.loose_json import compact
from wsb.models.providers import provider_of
from wsb.protocol.usage import ListedCost, Price, Usage

if TYPE_CHECKING:
    from genai_prices.types import MatchLogic, ModelInfo, ModelPrice, Provider

# Models that only their maker serves, so that any other address is a way to that maker.
_CLOSED_MODELS = {
    "anthropic": r"claude-.*",
    "openai": r"(gpt-\d|chatgpt-|o\d|text-embedding-(3|ada)).*",
    "google": r"gemini-.*",
    "x-ai": r"grok-.*",
    "deepseek": r"deepseek-(chat|reasoner|(v[\d.]+-)?(flash|pro))",
}
_OPTIONS_WITH_A_PRICE = ("service_tier", "speed")
_ONLY_A_VERSION = re.compile(r"([-@:]?(\d{2,}|latest|preview|v\d(:\d)?))*")


class Listing:
    """One model's prices in US dollars. They may depend on the time, and on the size of a call's prompt."""

    def __init__(self, provider: "Provider", model: "ModelInfo", options: Mapping[str, Any]) -> None:
        from genai_prices import __version__

        self._model = model
        self._terms = {name: str(options[name]) for name in _OPTIONS_WITH_A_PRICE if name in options}
        self._caches_for_an_hour = '"ttl":"1h"' in compact(options)
        self._prices_at = lru_cache(maxsize=1)(self._read_prices)
        self._prices_from = lru_cache(maxsize=1)(self._read_a_day)
        self.source = f"genai-prices {__version__} for {provider.id}/{model.id}"

    def of(self, usage: Usage, at: datetime | None = None) -> float:
        """Price one call. Several are taken to have prompts of one size."""
        minute = (at or datetime.now(UTC)).replace(second=0, microsecond=0)
        size = usage.prompt_tokens / max(1, usage.calls)
        return [price for start, price in self._prices_at(minute) if size > start][-1].of(usage)

    def most(self, usage: Usage, longest_prompt: int = 0) -> float:
        """The most that these tokens can cost within a day. For several calls, give the longest prompt."""
        hour = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
        size = longest_prompt or usage.prompt_tokens
        return max(price.most(usage) for start, price in self._prices_from(hour) if size > start)

    def priced(self, usage: Usage) -> Usage:
        """Add to a call's usage what it costs now. A sum of calls no longer tells their sizes or times."""
        if not usage.calls:
            return usage
        cost = ListedCost(dollars=round(self.of(usage), 12), calls=usage.calls, sources=(self.source,))
        return usage.but(listed=cost)

    def _read_a_day(self, hour: datetime) -> set[tuple[int, Price]]:
        return {tier for later in range(25) for tier in self._read_prices(hour + timedelta(hours=later))}

    def _read_prices(self, at: datetime) -> list[tuple[int, Price]]:
        """List each tier's price, with the size of prompt above which it applies to the whole call."""
        rates = self._model.get_prices(at, self._terms)
        starts = {tier.start for rate in vars(rates).values() for tier in getattr(rate, "tiers", ())}
        return [(start, self._tier(rates, start)) for start in sorted({-1, *starts})]

    def _tier(self, rates: "ModelPrice", start: int) -> Price:
        from genai_prices.types import TieredPrices

        def rate(name: str) -> float | None:
            found = vars(rates).get(name)
            if isinstance(found, TieredPrices):
                found = [found.base, *(tier.price for tier in found.tiers if tier.start <= start)][-1]
            return None if found is None else float(found)

        long_write = rate("cache_write_1h_mtok") if self._caches_for_an_hour else None
        return Price(
            prompt=rate("input_mtok") or 0,
            completion=rate("output_mtok") or 0,
            cached=rate("cache_read_mtok"),
            write=long_write or rate("cache_write_mtok"),
            reasoning=rate("output_reasoning_mtok"),
            call=(rate("requests_kcount") or 0) / 1000,
        )


def find_listing(model: str, address: str = "", options: Mapping[str, Any] | None = None) -> Listing | None:
    """Find what is charged for `model` at `address`. None unless both the seller and the model are sure."""
    name = model.lower()
    named, prefix = provider_of(name)
    if named and named.is_local:
        return None
    bare = name.removeprefix(prefix)
    seller = named.name if named and not named.models else _only_maker(bare)
    if not (seller or address.startswith("https://")):
        return None
    from genai_prices.data import providers
    from genai_prices.data_snapshot import find_provider_by_id

    provider = next((each for each in providers if re.match(each.api_pattern, address)), None)
    provider = provider or (find_provider_by_id(providers, seller) if seller else None)
    if provider is None:
        return None
    for candidate in (name, bare):
        found = provider.find_model(candidate, all_providers=providers)
        if found and _is_named(found.match, candidate) and _has_a_price(found, candidate):
            return Listing(provider, found, options or {})
    return None


def _only_maker(name: str) -> str | None:
    return next((maker for maker, names in _CLOSED_MODELS.items() if re.fullmatch(names, name)), None)


def _is_named(match: "MatchLogic", name: str) -> bool:
    """The table takes any name that starts with a model's. Only a date or a version may follow here."""
    from genai_prices.types import ClauseContains, ClauseOr, ClauseStartsWith

    match match:
        case ClauseOr(clauses):
            return any(_is_named(clause, name) for clause in clauses)
        case ClauseStartsWith(text) | ClauseContains(text):
            return match.is_match(name) and bool(_ONLY_A_VERSION.fullmatch(name.partition(text.lower())[2]))
    return match.is_match(name)


def _has_a_price(model: "ModelInfo", name: str) -> bool:
    """The table also lists models with no price for tokens, which it would count as free."""
    return name.endswith(":free") or vars(model.get_prices(datetime.now(UTC))).get("input_mtok") is not None
