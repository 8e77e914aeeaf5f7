"""What model calls cost."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from wsb.protocol.record import Record

# Not written when it is 0, so that records which were hashed or signed without it stay as they are.
Part = Annotated[int, Field(exclude_if=lambda tokens: not tokens)]


class ListedCost(Record):
    """What calls cost at the prices that were listed when each was made."""

    dollars: float
    calls: int = Field(description="The calls that had a listed price.")
    sources: tuple[str, ...] = Field(description="The price table, and its entry for each model.")

    def __add__(self, other: "ListedCost") -> "ListedCost":
        return ListedCost(
            dollars=round(self.dollars + other.dollars, 12),  # so that the order of calls does not show
            calls=self.calls + other.calls,
            sources=tuple(sorted({*self.sources, *other.sources})),
        )


class Usage(Record):
    """Tokens over one or more model calls. `estimated` means that some were not counted by a server."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    calls: int = 0
    estimated: bool = False
    cached_tokens: Part = Field(default=0, description="Of the prompt's: read from a provider's cache.")
    cache_write_tokens: Part = Field(default=0, description="Of the prompt's: written to that cache.")
    reasoning_tokens: Part = Field(default=0, description="Of the completion's: spent on thinking.")
    listed: ListedCost | None = Field(default=None, exclude_if=lambda cost: cost is None)

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            prompt_tokens=self.prompt_tokens + other.prompt_tokens,
            completion_tokens=self.completion_tokens + other.completion_tokens,
            calls=self.calls + other.calls,
            estimated=self.estimated or other.estimated,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            cache_write_tokens=self.cache_write_tokens + other.cache_write_tokens,
            reasoning_tokens=self.reasoning_tokens + other.reasoning_tokens,
            listed=self.listed + other.listed
            if self.listed and other.listed
            else self.listed or other.listed,
        )


class TokenSplit(Record):
    """What filled the prompts, in tokens. The rest of a usage is the question and the model's own words."""

    harness: int = 0  # instructions, tool definitions and the loop's wording
    notes: int = 0  # the Builder's notes
    results: int = 0  # what tools returned

    def __add__(self, other: "TokenSplit") -> "TokenSplit":
        return TokenSplit(
            harness=self.harness + other.harness,
            notes=self.notes + other.notes,
            results=self.results + other.results,
        )


class Price(Record):
    """Money for a million tokens, in any currency. Tokens with no price of their own are plain ones."""

    prompt: float
    completion: float
    cached: float | None = None
    write: float | None = None  # to the cache
    reasoning: float | None = None
    call: float = 0  # for each one
    currency: str = ""  # its sign, if one was given

    def of(self, usage: Usage) -> float:
        prompt = (usage.cached_tokens, self.cached), (usage.cache_write_tokens, self.write)
        completion = ((usage.reasoning_tokens, self.reasoning),)
        money = _in_parts(usage.prompt_tokens, self.prompt, prompt)
        money += _in_parts(usage.completion_tokens, self.completion, completion)
        return money / 1e6 + usage.calls * self.call

    def most(self, usage: Usage) -> float:
        """The cost if each token is of the dearest kind."""
        money = usage.prompt_tokens * max(self.prompt, self.cached or 0, self.write or 0)
        money += usage.completion_tokens * max(self.completion, self.reasoning or 0)
        return money / 1e6 + max(1, usage.calls) * self.call


def _in_parts(tokens: int, plain: float, parts: Iterable[tuple[int, float | None]]) -> float:
    money = 0.0
    for count, price in parts:
        if price is not None:
            count = min(count, tokens)  # a server's parts may not add up
            money, tokens = money + count * price, tokens - count
    return money + tokens * plain


def estimate_tokens(text: str) -> int:
    """About four bytes of UTF-8 to a token, which also holds roughly for Chinese."""
    return -(-len(text.encode(errors="replace")) // 4)
