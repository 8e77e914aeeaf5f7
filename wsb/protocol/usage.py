"""What model calls cost."""

from typing import Annotated

from pydantic import Field

from wsb.protocol.record import Record

# Not written when it is 0, so that records which were hashed or signed without it stay as they are.
Part = Annotated[int, Field(exclude_if=lambda tokens: not tokens)]


class Usage(Record):
    """Tokens over one or more model calls. `estimated` means that some were not counted by a server."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    calls: int = 0
    estimated: bool = False
    cached_tokens: Part = Field(default=0, description="Of the prompt's: read from a provider's cache.")
    cache_write_tokens: Part = Field(default=0, description="Of the prompt's: written to that cache.")
    reasoning_tokens: Part = Field(default=0, description="Of the completion's: spent on thinking.")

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
    """Money for a million tokens, in the user's own currency."""

    prompt: float
    completion: float

    def of(self, usage: Usage) -> float:
        return (usage.prompt_tokens * self.prompt + usage.completion_tokens * self.completion) / 1e6


def estimate_tokens(text: str) -> int:
    """About four bytes of UTF-8 to a token, which also holds roughly for Chinese."""
    return -(-len(text.encode(errors="replace")) // 4)
