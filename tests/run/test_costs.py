"""Money, as commands show it. The server is scripted: it only bears the names of real models."""

import json

import pytest
from genai_prices import Usage, calc_price

from tests.support.depot import BUILDER, CLERK_MARKS, builder_flags, clerk
from tests.support.results import make_result
from tests.support.scripted import ScriptedServer, say
from wsb.models.chat import Chat
from wsb.sandbox.gateway.gateway import Gateway
from wsb.scoring.summary import summarize

WORKER, WRITER, EMBEDDER, JUDGE = "gpt-6-luna", "gpt-6-sol", "text-embedding-3-small", "claude-haiku-5-5"
USAGE = {
    "prompt_tokens": 380,
    "completion_tokens": 20,
    "prompt_tokens_details": {"cached_tokens": 200, "cache_write_tokens": 100},
    "completion_tokens_details": {"reasoning_tokens": 15},
}
ASKING_BUILDER = f"""{BUILDER}
    import os, urllib.request
    for path, body in ("chat/completions", {{"messages": [{{"role": "user", "content": "Plan."}}]}}), ("embeddings", {{"input": "x"}}):
        urllib.request.urlopen(f"{{os.environ['OPENAI_BASE_URL']}}/{{path}}", json.dumps(body).encode())
"""  # noqa: E501


def listed(model):
    usage = Usage(input_tokens=380, output_tokens=20, cache_read_tokens=200, cache_write_tokens=100)
    return float(calc_price(usage, model).total_price)


def caching(request):
    turn = clerk(request) if request.tools else say(json.dumps({"reason": "", "met": [True]}))
    return turn.but(usage=USAGE)


@pytest.fixture
def server(server):
    server.script = caching
    return server


def run(wsb, *more, model=WORKER, source=BUILDER, **checks):
    return wsb("run", "depot", *builder_flags(wsb, source), "--model", model, *more, **checks)


def test_each_model_has_its_own_listed_price_and_flags_win(wsb, server):
    flags = ["--builder-model", WRITER, "--builder-option", f"embedding_model={EMBEDDER}", "--max-cost", 1]
    most = run(wsb, *flags, "--dry-run", "--json", source=ASKING_BUILDER).json["dry_run"]["most_cost"]
    result = run(wsb, *flags, "--json", source=ASKING_BUILDER).result

    costs = result["costs"]
    embedding = calc_price(
        Usage(input_tokens=costs["build_usage"]["prompt_tokens"] - 380), EMBEDDER, provider_id="openai"
    )
    assert result["micro"] == pytest.approx(CLERK_MARKS)
    assert costs["question"]["money"] == pytest.approx(2 * listed(WORKER))
    assert costs["build"]["money"] == pytest.approx(listed(WRITER) + float(embedding.total_price))
    assert most > costs["build"]["money"] + 4 * costs["question"]["money"]
    shown = wsb("report").stdout
    assert f"{WORKER} in US dollars, from genai-prices" in shown
    assert f"openai/{EMBEDDER}" in shown

    def money(*flags):
        costs = wsb("report", "--json", *flags).result["costs"]
        return costs["question"]["money"], costs["prices"]["worker"]["source"]

    assert money("--price", "1/5") == (pytest.approx(960e-6), "--price")
    assert money("--price", "1/5,cached=0,write=2,reasoning=7") == (pytest.approx(820e-6), "--price")
    assert money("--builder-price", "0/0")[0] == costs["question"]["money"]
    assert money("--builder-price", "€1/€2") == (None, None)


def test_an_unknown_price_is_not_0_and_the_judge_has_its_own(wsb, server):
    question = {"question": "What does crate N-100 weigh?", "gold_answer": "a lot", "answer_type": "freeform"}
    (wsb.folder / "open.jsonl").write_text(json.dumps(question))
    wsb("import", "folder", "depot", "--name", "depot", "--questions", "open.jsonl")

    shown = run(wsb, "--judge", JUDGE, model="qwen3:8b").stdout

    costs = wsb("report", "--json").result["costs"]
    assert (costs["question"]["money"], costs["judge_money"]) == (None, pytest.approx(listed(JUDGE)))
    assert ["Money/question", "unknown"] in map(str.split, shown.splitlines())
    assert "The price of qwen3:8b is unknown" in shown
    again = wsb("report", "--json", "--price", "0/0", "--judge-price", "1/1").result["costs"]
    assert (again["question"]["money"], again["judge_money"]) == (0, pytest.approx(400e-6))


@pytest.mark.parametrize(
    "flags",
    [
        ["--model", "llama3"],
        ["--judge", "llama3"],
        ["--builder-model", "llama3"],
        ["--builder-model", WRITER, "--builder-option", "embedding_model=llama3"],
    ],
)
def test_a_limit_with_an_unknown_price_is_refused_before_any_call(wsb, server, flags):
    done = run(wsb, *flags, "--max-cost", 1, source=ASKING_BUILDER, code=2)

    assert "--price for llama3, as its price is unknown" in done.stderr
    assert not server.requests


def test_a_limit_with_only_the_builders_price_counts_an_unknown_model_at_that(wsb, server):
    done = run(wsb, "--builder-price", "1e6/1e6", "--max-cost", 1, model="llama3", code=1)

    assert "counts llama3 at --builder-price" in done.stderr and "could pass the cost limit" in done.stdout
    assert not server.requests


def test_a_limit_holds_at_listed_prices(wsb, server):
    limit = 14 * listed(WORKER)

    done = run(wsb, "--max-cost", limit, "--reply-tokens", 50, "--trials", 2, code=1)

    assert "cost limit" in done.stdout
    assert 0 < len(server.requests) * listed(WORKER) <= limit


def test_the_gateway_tells_a_builder_of_cached_and_reasoning_tokens(server):
    gateway = Gateway(Chat("m", endpoint=server.endpoint), tokens=9999, scope="test")

    reply = gateway.answer("chat/completions", {"messages": [{"role": "user", "content": "Plan."}]})

    assert reply["usage"] == USAGE | {"total_tokens": 400}


def test_a_dry_run_does_not_add_a_workflows_stages_into_one_long_prompt(wsb, server):
    def most(*flags):
        done = run(
            wsb, "--worker", "staged", "--build-tokens", 99, "--dry-run", "--json", *flags, model=JUDGE
        )
        return done.json["dry_run"]["most_cost"]

    first_tier = calc_price(Usage(), JUDGE).model_price
    price = f"{first_tier.cache_write_mtok.base}/{first_tier.output_mtok.base}"

    assert most() == pytest.approx(most("--price", price))


def test_answers_that_were_stored_with_no_cost_get_todays_price():
    result = make_result("rag", {"w": [1.0]}, model=WORKER)
    (usage,) = (score.usage for score in result.scores)
    expected = calc_price(
        Usage(input_tokens=usage.prompt_tokens, output_tokens=usage.completion_tokens), WORKER
    )

    assert summarize(result).costs.question.money == pytest.approx(float(expected.total_price))


def test_a_dry_run_says_that_it_counts_one_try_of_a_build(wsb):
    with ScriptedServer() as server:
        wsb.environment |= server.environment
        flags = "run", "demo", "--model", "gpt-6-luna", "--dry-run"

        assert "one try of each build" in wsb(*flags, "--builder", "planned").stdout
        assert "one try of each build" not in wsb(*flags, "--builder", "raw").stdout
