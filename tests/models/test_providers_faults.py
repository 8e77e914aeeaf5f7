"""A provider's fault is never a score, and the model's own failure always is."""

import pytest

from tests.support.depot import CLERK_MARKS, CRATES, clerk, crate_of
from tests.support.providers.compatible import DeepSeek, Vllm
from tests.support.providers.faults import (
    ANTHROPIC_ON_HOLD,
    ANTHROPIC_OVERLOADED,
    ANTHROPIC_PROMPT_TOO_LONG,
    ANTHROPIC_USAGE_LIMIT,
    BEDROCK_THROTTLED,
    LLAMA_CACHE_FULL,
    LLAMA_PROMPT_TOO_LONG,
    TOO_MANY_TOKENS,
    openrouter_error,
)
from tests.support.providers.makers import Anthropic, OpenAI
from tests.support.providers.provider import Provider
from tests.support.providers.turns import thinking
from tests.support.scripted import Raw, answer, by_turn, say
from wsb.agents.loop import CUT_SHORT
from wsb.models import retries
from wsb.protocol.errors import TransportError
from wsb.sandbox.gateway.gateway import Gateway
from wsb.sandbox.gateway.rules import GatewayError

HELLO = [{"role": "user", "content": "Hello."}]
HALF_AN_ANSWER = say("It weighs 4")
WRONG_ANSWER = answer("4", "north.md")


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.001)


def once_in_each_turn(fault):
    met = set()

    def script(request):
        is_new = request.text not in met
        met.add(request.text)
        return fault if is_new else clerk(request)

    return script


@pytest.mark.parametrize(
    ("imitation", "fault"),
    [
        pytest.param(Provider, LLAMA_CACHE_FULL, id="llama.cpp's full cache"),
        pytest.param(Provider, openrouter_error(429, TOO_MANY_TOKENS, status=200), id="a 429 inside a 200"),
        pytest.param(Provider, BEDROCK_THROTTLED, id="Bedrock's 429"),
        pytest.param(Provider, openrouter_error(402, "Too much is in flight."), id="a 402 with Retry-After"),
        pytest.param(Anthropic, ANTHROPIC_OVERLOADED, id="Anthropic's overload"),
    ],
)
def test_a_passing_fault_changes_no_score(serve, imitation, fault):
    with imitation(once_in_each_turn(fault)) as provider:
        result = serve(provider)

    assert result["micro"] == pytest.approx(CLERK_MARKS)
    assert len(provider.requests) == 2 * 2 * len(CRATES)


@pytest.mark.parametrize(
    ("imitation", "reply"),
    [
        (Vllm, say(None, finish_reason="abort")),
        (Provider, HALF_AN_ANSWER.but(finish_reason="error")),
        (Provider, openrouter_error(502, "The input is too long to wait for.", status=200)),
        (OpenAI, HALF_AN_ANSWER.but(finish_reason="failed")),
        (Anthropic, WRONG_ANSWER.but(finish_reason="schema_enforcement_failed")),
    ],
    ids=lambda value: getattr(value, "finish_reason", None),
)
def test_an_abnormal_reply_is_asked_again_and_never_recorded(ask, tmp_path, imitation, reply):
    with imitation([reply, answer(412, "reports/q3.md")]) as provider:
        first, replayed = (ask(provider.chat(replies=tmp_path)) for _ in range(2))

    assert (first.answer, replayed.answer, len(provider.requests)) == (412, 412, 2)
    assert provider.requests[0].body == provider.requests[1].body


def test_a_reply_that_stays_abnormal_leaves_the_result_incomplete_until_a_rerun(serve):
    reply = HALF_AN_ANSWER.but(finish_reason="insufficient_system_resource")

    def failing(request):
        return reply if (crate_of(request), request.turn) == ("N-100", 1) else clerk(request)

    with DeepSeek(failing) as provider:
        first = serve(provider, code=1)
        provider.script, provider.requests = clerk, []
        again = serve(provider)

    assert (first["complete"], first["scored"] < len(CRATES)) == (False, True)
    assert again["micro"] == pytest.approx(CLERK_MARKS)
    assert [(crate_of(request), request.turn) for request in provider.requests] == [("N-100", 1)]


@pytest.mark.parametrize("reason", ["eos", None])
def test_a_normal_end_may_have_an_unusual_name(reason):
    choice = {"index": 0, "message": {"role": "assistant", "content": "Hello."}, "finish_reason": reason}

    with Provider(Raw({"choices": [choice]})) as provider:
        reply = provider.chat().complete(HELLO)

    assert (reply.text, reply.flags, len(provider.requests)) == ("Hello.", (), 1)


def test_a_402_without_a_wait_is_a_spent_key_and_shows_its_real_reason():
    spent = openrouter_error(402, "This key's monthly limit is reached.", headers={})

    with Provider(spent) as provider, pytest.raises(TransportError, match="monthly limit is reached"):
        provider.chat().complete(HELLO)

    assert len(provider.requests) == 1


@pytest.mark.parametrize(
    ("imitation", "model", "format"),
    [(OpenAI, "gpt-5.4", "chat"), (OpenAI, None, None), (Anthropic, None, None), (DeepSeek, None, None)],
)
def test_a_model_that_thinks_past_the_reply_limit_is_told_to_be_brief(ask, imitation, model, format):
    all_thought = thinking(say(None, finish_reason="length"))

    with imitation(by_turn(all_thought, answer(412, "reports/q3.md"))) as provider:
        prediction = ask(provider.chat(model, format=format))

    assert (prediction.status, prediction.answer) == ("answered", 412)
    assert "reply_cut" in prediction.flags
    assert provider.requests[-1].last == CUT_SHORT


@pytest.mark.parametrize(
    ("imitation", "reason"),
    [
        pytest.param(Provider, "content_filter: PROHIBITED_CONTENT", id="Gemini's suffix"),
        (OpenAI, "content_filter"),
        (Anthropic, "refusal"),
    ],
)
def test_a_filtered_reply_is_the_models_own_failure(ask, imitation, reason):
    with imitation(HALF_AN_ANSWER.but(finish_reason=reason)) as provider:
        prediction = ask(provider.chat())

    assert (prediction.status, len(provider.requests)) == ("no_answer", 1)
    assert "filtered" in prediction.flags


@pytest.mark.parametrize(
    ("imitation", "refusal"),
    [
        (Provider, LLAMA_PROMPT_TOO_LONG),
        (Provider, openrouter_error(400, "Input is too long for requested model.", status=200, headers={})),
        (Anthropic, ANTHROPIC_PROMPT_TOO_LONG),
    ],
)
def test_a_conversation_that_really_does_not_fit_is_an_overflow(ask, imitation, refusal):
    with imitation(refusal) as provider:
        assert ask(provider.chat()).status == "overflow"


def test_a_cache_that_other_users_keep_full_is_no_overflow(ask):
    with Provider(LLAMA_CACHE_FULL) as provider, pytest.raises(TransportError, match="Context size"):
        ask(provider.chat())


@pytest.mark.parametrize(
    ("imitation", "fault"),
    [
        pytest.param(Anthropic, ANTHROPIC_ON_HOLD, id="an organization on hold"),
        pytest.param(Anthropic, ANTHROPIC_USAGE_LIMIT, id="a usage limit"),
        pytest.param(Provider, openrouter_error(403, "Key limit exceeded.", headers={}), id="a key's limit"),
    ],
)
def test_an_account_that_stops_in_mid_build_is_not_the_builders_failure(imitation, fault):
    with imitation(["Fine.", fault]) as provider:
        gateway = Gateway(provider.chat(), tokens=9999, scope="build")
        gateway.answer("chat/completions", {"messages": HELLO})
        with pytest.raises(GatewayError):
            gateway.answer("chat/completions", {"messages": HELLO})

    with pytest.raises(TransportError, match=f"answered {fault.status}"):
        gateway.raise_host_failure()  # which leaves the build unmade, and not failed


def test_a_response_that_fails_for_the_models_conduct_is_its_own_failure(ask):
    error = {"code": "misalignment_policy_violation", "message": "The response was blocked."}

    with OpenAI(Raw({"object": "response", "status": "failed", "error": error, "output": []})) as provider:
        assert "filtered" in ask(provider.chat()).flags
