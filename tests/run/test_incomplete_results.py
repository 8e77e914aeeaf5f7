"""A Builder's model is out, or the spending limit is reached, before every build is made."""

import pytest

from tests.support.depot import BUILDER, CLERK_MARKS, builder_flags, clerk, import_depot
from tests.support.scripted import fault

ASKING_BUILDER = (
    BUILDER
    + """
    import os, urllib.request
    body = json.dumps({"messages": [{"role": "user", "content": f"Plan {unit.id}"}]}).encode()
    urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body)
"""
)


def planner_and_clerk(request):
    return "A plan." if request.text.startswith("Plan") else clerk(request)


@pytest.fixture
def server(server):
    server.script = planner_and_clerk
    return server


@pytest.fixture
def two_builders(wsb):
    return [*builder_flags(wsb, ASKING_BUILDER, "asking"), *builder_flags(wsb), "--jobs", 1, "--json"]


def places(builds):
    return [(build["run"], build["unit"]) for build in builds]


def test_a_request_that_always_fails_leaves_only_its_own_build_unmade(wsb, server, two_builders):
    import_depot(wsb, "annex")
    server.script = lambda request: fault(500) if request.text == "Plan annex" else "A plan."

    done = wsb("build", "annex", "depot", *two_builders, "--builder-model", "m", code=1)

    assert places(done.json["builds"]) == [("asking", "depot"), ("lines", "annex"), ("lines", "depot")]
    assert {build["status"] for build in done.json["builds"]} == {"frozen"}
    assert places(done.json["unbuilt"]) == [("asking", "annex")]
    assert "answered 500" in done.json["unbuilt"][0]["reason"]
    assert "asking is left unbuilt on annex" in done.stderr


def test_a_run_is_incomplete_and_releases_nothing_until_every_builder_is_frozen(wsb, server, two_builders):
    command = ["run", "depot", *two_builders, "--model", "m"]
    server.script = fault(503)

    results = {result["run"]: result for result in wsb(*command, code=1).json["results"]}

    assert results.keys() == {"asking", "lines"}
    for result in results.values():
        assert (result["questions"], result["complete"], result["micro"]["utility"]) == (4, False, None)
        assert "answered 503" in " ".join(result["problems"])
    assert {request.text for request in server.requests} == {"Plan depot"}

    server.script = planner_and_clerk
    for result in wsb(*command).json["results"]:
        assert (result["micro"], result["post_release"]) == (pytest.approx(CLERK_MARKS), False)


def test_the_cost_limit_in_a_build_prints_an_incomplete_result(wsb, server):
    flags = [*builder_flags(wsb, ASKING_BUILDER, "asking"), "--model", "m"]

    done = wsb("run", "depot", *flags, "--price", "1/1", "--max-cost", 0, code=1)

    assert "Incomplete (asking): 0 of 4 answers scored" in done.stdout
    assert "cost limit" in done.stdout
    assert not server.requests


def test_serve_counts_the_questions_of_a_unit_that_it_could_not_build(wsb, server):
    import_depot(wsb, "annex")
    wsb("run", "depot", *builder_flags(wsb, ASKING_BUILDER, "asking"), "--model", "m")
    server.script = fault(503)

    flags = ["--run", "asking", "--model", "m", "--sandbox", "process", "--json"]
    result = wsb("serve", "depot", "annex", *flags, code=1).result

    assert (result["questions"], result["scored"], result["complete"]) == (8, 4, False)
