import subprocess
import sys
from datetime import UTC, datetime

import genai_prices
import pytest
from genai_prices.data import providers

from wsb.models.price_table import Listing, find_listing
from wsb.models.spending import Spending
from wsb.options.values import parse_price
from wsb.protocol.errors import CostLimitError, InputError
from wsb.protocol.usage import Price, Usage

LOCAL = "http://127.0.0.1:9/v1"
NOON = datetime(2026, 12, 30, 12, tzinfo=UTC)


def call(prompt, completion=0, **parts):
    return Usage(prompt_tokens=prompt, completion_tokens=completion, calls=1, **parts)


@pytest.mark.parametrize(
    ("model", "address", "entry"),
    [
        ("gpt-6-luna", LOCAL, "openai/gpt-6-luna"),
        ("anthropic/claude-haiku-5-5", LOCAL, "anthropic/claude-haiku-5-5"),
        ("Claude-Haiku-4-5-20251001", "", "anthropic/claude-haiku-4-5"),
        ("gemini/gemini-2.5-flash", "", "google/gemini-2.5-flash"),
        ("azure/gpt-6-luna", LOCAL, "azure/gpt-6-luna"),
        ("text-embedding-3-small", LOCAL, "openai/text-embedding-3-small"),
        ("groq/openai/gpt-oss-120b", LOCAL, "groq/openai/gpt-oss-120b"),
        ("openai/gpt-oss-120b", "https://api.groq.com/openai/v1", "groq/openai/gpt-oss-120b"),
        ("openrouter/openai/gpt-oss-120b", "https://openrouter.ai/api/v1", "openrouter/openai/gpt-oss-120b"),
    ],
)
def test_a_model_is_priced_by_who_sells_it(model, address, entry):
    assert find_listing(model, address).source.endswith(f" for {entry}")


@pytest.mark.parametrize(
    "model",
    [
        *("llama3", "qwen3:8b", "mistral", "deepseek-r1:8b", "deepseek-r1", "gpt-oss-20b"),
        *("openai/gpt-oss-120b", "ollama/gpt-6-luna", "claude-haiku-4-5-distilled", "claude-opus-4-99b"),
    ],
)
@pytest.mark.parametrize("address", [LOCAL, "https://models.example/v1"])
def test_a_local_model_or_a_near_name_gets_no_price(model, address):
    assert find_listing(model, address) is None


def test_a_model_that_is_listed_with_no_price_is_not_free():
    assert find_listing("qwen-3-coder-480b", "https://api.cerebras.ai/v1") is None


def test_the_table_is_not_imported_for_a_name_that_cannot_be_in_it():
    code = f"import sys, wsb.models.price_table as t; t.find_listing('m', {LOCAL!r}); print(*sys.modules)"

    assert "genai_prices" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


@pytest.mark.parametrize("prompt", [9_000, 100_000, 100_001, 300_000])
def test_a_call_costs_what_the_tables_own_calculator_says(prompt):
    ours = call(prompt, 700, cached_tokens=4000, cache_write_tokens=3000, reasoning_tokens=500)
    theirs = genai_prices.Usage(
        input_tokens=prompt,
        output_tokens=700,
        cache_read_tokens=4000,
        cache_write_tokens=3000,
        output_reasoning_tokens=500,
    )
    sellers = [each for each in providers if each.id in ("openai", "anthropic", "deepseek", "perplexity")]
    for provider, model in [(seller, each) for seller in sellers for each in seller.models]:
        listing = Listing(provider, model, {})
        expected = model.calc_price(theirs, provider, genai_request_timestamp=NOON).total_price

        assert listing.of(ours, NOON) == pytest.approx(float(expected)), model.id


def test_a_sum_of_small_calls_stays_in_the_first_tier():
    listing = find_listing("claude-haiku-5-5")
    small, large = listing.priced(call(60_000)), listing.priced(call(120_000))

    assert (small + small).listed.dollars == pytest.approx(2 * small.listed.dollars)
    assert large.listed.dollars > 2.5 * small.listed.dollars


def test_a_reservation_covers_the_dearest_hour_tier_and_kind_of_token():
    for model in ("deepseek-v4-flash", "claude-haiku-5-5"):
        listing, today = find_listing(model), datetime.now(UTC)
        written = call(150_000, 100, cache_write_tokens=150_000)
        dearest = max(listing.of(written, today.replace(hour=hour)) for hour in range(24))

        assert listing.most(call(150_000, 100)) >= dearest > listing.of(call(150_000, 100), NOON)


@pytest.mark.parametrize(
    ("model", "options"),
    [("gpt-6-sol", {"service_tier": "priority"}), ("claude-haiku-5-5", {"cache_control": {"ttl": "1h"}})],
)
def test_options_that_cost_more_are_priced(model, options):
    usage = call(1000, cache_write_tokens=1000)

    assert find_listing(model, "", options).of(usage) > find_listing(model).of(usage)


def test_the_limit_refuses_a_call_that_would_pass_it_only_as_a_cache_write():
    spending = Spending(parse_price("1/0,write=2"), limit=1.5)

    with pytest.raises(CostLimitError), spending.allowing(call(10**6)):
        pass


@pytest.mark.parametrize(
    ("text", "cost"),
    [("1/5", 15), ("$1/$5, Cached=0.1", 10.5), ("1/5,write=2,cached=0.1,reasoning=7", 14.5), ((1, 5), 15)],
)
def test_tokens_with_no_price_of_their_own_are_plain_ones(text, cost):
    million = 10**6
    usage = call(
        10 * million,
        million,
        cached_tokens=5 * million,
        cache_write_tokens=2 * million,
        reasoning_tokens=million,
    )

    assert parse_price(text).of(usage) == pytest.approx(cost)


@pytest.mark.parametrize(
    "text",
    ["0,15/0,60", "1/2/3", "1,cached=2", "1/2,cached=-1", "1/2,cached=1,cached=2", "1/2,hit=1", "$1/€2"],
)
def test_a_doubtful_price_is_refused(text):
    with pytest.raises(InputError, match="is not a price"):
        parse_price(text)


def test_more_cached_tokens_than_a_prompt_had_never_cost_less_than_nothing():
    assert Price(prompt=9, completion=0, cached=0).of(call(10, cached_tokens=50)) == 0
