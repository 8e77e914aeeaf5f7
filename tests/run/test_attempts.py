"""One Worker at two endpoints: a second attempt shows, and a resumed first one does not."""

import pytest

from tests.support.depot import CLERK_MARKS, CRATES, clerk, crate_of
from tests.support.scripted import ScriptedServer, fault


@pytest.fixture
def serve(wsb, built_folder):
    def serve_at(url, *more, model="m", code=0):
        flags = ("--frozen", "--model", model, "--concurrency", 1, "--json", *more)
        return wsb("serve", *flags, env={"WSB_API_BASE": url}, code=code).result

    return serve_at


def named(model):
    return lambda request: clerk(request).but(model=model)


def fails_on_one(request):
    return fault(429, code="insufficient_quota") if crate_of(request) == "R-400" else clerk(request)


def test_each_attempt_is_counted_whichever_is_exported(wsb, serve):
    with ScriptedServer(named("m-1")) as server, ScriptedServer(named("m-2")) as other:
        spellings = [server.url, f"{server.url}/", f"{server.url}?try=2", server.url.replace("http", "HTTP")]
        assert [serve(url)["worker_attempts"] for url in spellings] == [1] * 4
        assert len(server.requests) == 2 * len(CRATES)
        (first,) = wsb.home.glob("runs/lines/workers/*.json")

        assert serve(server.url.replace("127.0.0.1", "localhost"))["worker_attempts"] == 2
        assert serve(server.url, model="alias")["worker_attempts"] == 3
        assert serve(other.url)["worker_attempts"] == 1

    wsb("export", f"lines:{first.stem}", "first.wsb")
    assert wsb("verify", "--bundle", "first.wsb", "--json").result["worker_attempts"] == 3
    assert "asked again" in wsb("leaderboard", "first.wsb").stdout
    assert "Asked again" in wsb("report", "--run", f"lines:{first.stem}").stdout


@pytest.mark.parametrize(("model", "asked"), [("m", ["R-400"]), ("another", list(CRATES))])
def test_a_restart_on_another_port_keeps_the_answers_of_the_same_model(serve, model, asked):
    with ScriptedServer(fails_on_one) as before, ScriptedServer(named(model)) as after:
        serve(before.url, code=1)
        result = serve(after.url)

    assert sorted({crate_of(request) for request in after.requests}) == sorted(asked)
    assert (result["worker_attempts"], result["model_changed"]) == (1, False)
    assert result["micro"] == pytest.approx(CLERK_MARKS)


def test_a_restart_keeps_a_finished_trial_too(serve):
    def ends_after_one_trial(request):
        return (
            clerk(request)
            if len(before.requests) <= 2 * len(CRATES)
            else fault(429, code="insufficient_quota")
        )

    with ScriptedServer(ends_after_one_trial) as before, ScriptedServer(clerk) as after:
        serve(before.url, "--trials", 2, code=1)
        result = serve(after.url, "--trials", 2)

    assert (result["worker_attempts"], len(after.requests)) == (1, 2 * len(CRATES))


def test_mending_the_gold_hides_no_attempt_and_gives_no_new_one(wsb, serve, built_folder):
    def mend(old, new):
        questions = wsb.folder / "depot.jsonl"
        questions.write_text(questions.read_text().replace(old, new))
        wsb("import", "folder", built_folder, "--name", "depot", "--questions", questions)

    with ScriptedServer(clerk) as server, ScriptedServer(clerk) as second, ScriptedServer(clerk) as third:
        serve(server.url)
        serve(second.url)
        mend("412", "413")
        assert serve(second.url)["worker_attempts"] == 2
        mend("413", "414")
        result = serve(third.url)

    assert (result["flags"]["taken_over"], len(third.requests)) == (len(CRATES), 2)
    assert result["worker_attempts"] > 1
