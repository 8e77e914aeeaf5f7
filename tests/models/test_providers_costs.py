"""Each provider's way of counting cached tokens gives the right cost, and the docs name current models."""

import re

import pytest

from tests.support.depot import CRATES, clerk
from tests.support.needs import CHECKOUT
from tests.support.providers.compatible import DeepSeek
from tests.support.providers.makers import Anthropic, OpenAI
from tests.support.providers.turns import counts
from tests.support.scripted import say

MAKERS = ("openai", "anthropic", "google", "deepseek")
# In LiteLLM's table, but not yet in the ones that are installed.
ABOUT_TO_BE_RETIRED = {"gpt-4o-mini"}


def listed_cost(model, **tokens):
    from genai_prices import Usage, calc_price

    return float(calc_price(Usage(**tokens), model).total_price)


@pytest.mark.parametrize(
    ("imitation", "format", "written"),
    [(OpenAI, "responses", 100), (OpenAI, "chat", 100), (Anthropic, "messages", 100), (DeepSeek, "chat", 0)],
)
def test_cached_and_reasoning_tokens_are_parts_of_the_whole(imitation, format, written):
    with imitation(
        say("Hello.", usage=counts(900, 50, cached=700, written=written, reasoning=40))
    ) as provider:
        usage = provider.chat(format=format).complete([{"role": "user", "content": "Hello."}]).usage

    assert (usage.prompt_tokens, usage.cached_tokens, usage.cache_write_tokens) == (900, 700, written)
    assert (usage.completion_tokens, usage.reasoning_tokens, usage.estimated) == (50, 40, False)


@pytest.mark.parametrize("imitation", [OpenAI, Anthropic])
def test_a_known_model_needs_no_price_and_its_cache_is_charged_at_its_own(serve, imitation):
    usage = counts(400, 20, cached=300, written=50)

    with imitation(lambda request: clerk(request).but(usage=usage)) as provider:
        money = serve(provider, "--max-cost", 1)["costs"]["question"]["money"]

    plain = {"input_tokens": 400, "output_tokens": 20}
    call = listed_cost(provider.model, **plain, cache_read_tokens=300, cache_write_tokens=50)
    assert money == pytest.approx(2 * call)
    assert call < listed_cost(provider.model, **plain)


def test_the_cost_limit_holds_when_every_prompt_is_written_to_the_cache(serve):
    """The server counts a token for each byte, so only the price of a write can pass what was reserved."""
    costs = []

    def writing(request):
        size = int(request.headers["content-length"])
        costs.append(
            listed_cost(Anthropic.model, input_tokens=size, cache_write_tokens=size, output_tokens=16)
        )
        return clerk(request).but(usage=counts(size, 16, written=size))

    with Anthropic(writing) as provider:
        serve(provider, "--reply-tokens", 16, "--concurrency", 1)
        limit = 0.99 * sum(costs[:3])  # the third call would fit at the price of plain tokens
        costs.clear()
        result = serve(
            provider,
            "--reply-tokens",
            16,
            "--concurrency",
            1,
            "--temperature",
            1,
            "--max-cost",
            limit,
            code=1,
        )

    assert result["scored"] < len(CRATES)
    assert 0 < sum(costs) <= limit


def test_the_docs_name_no_model_that_is_about_to_be_retired():
    from anthropic._data.deprecated_models import DEPRECATED_MODELS
    from genai_prices.data import providers

    deprecated = [
        model for maker in providers if maker.id in MAKERS for model in maker.models if model.deprecated
    ]
    pages = [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md"), *CHECKOUT.glob("examples/**/*.md")]
    named = {
        (page.name, name)
        for page in pages
        for name in re.findall(r"\b(?:gpt|claude|gemini|deepseek|o\d)-[\w.-]*\w", page.read_text())
    }

    assert named and deprecated
    assert not {
        (page, name)
        for page, name in named
        if name in {*DEPRECATED_MODELS, *ABOUT_TO_BE_RETIRED}
        or any(model.is_match(name) for model in deprecated)
    }
