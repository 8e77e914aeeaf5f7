import base64
import json

import pytest

from tests.support.artifacts import write
from tests.support.cli import Wsb
from tests.support.dab import (
    DESCRIPTION,
    HINT,
    copy_real_datasets,
    expecting,
    write_harbour,
    write_query,
    write_real_validators,
)
from tests.support.needs import need_data, need_sandbox
from tests.support.scripted import ScriptedServer, answer, by_turn, call

QUICK = ("--builder-option", "embedder=none", "--json")


@pytest.fixture
def wsb(tmp_path):
    return Wsb(tmp_path)


def submit(folder, *entries):
    keys = ("dataset", "query", "run", "answer")
    return write(folder / "answers.json", json.dumps([dict(zip(keys, e, strict=False)) for e in entries]))


def score(wsb, file, checkout, code=0):
    return wsb("dab", "score", file, "--dab", checkout, "--sandbox", "process", "--json", code=code)


def test_a_published_submission_gets_its_published_verdicts(without_docker, wsb, tmp_path):
    expected = json.loads(need_data("dab/submissions/team_palm.expected.json").read_text())
    checkout = write_real_validators(tmp_path / "dab")

    scored = wsb(
        "dab", "score", need_data("dab/submissions/team_palm.json"), "--dab", checkout, "--json"
    ).json

    assert (scored["passed"], scored["total"], round(scored["pass_at_1"], 6)) == (128, 270, 0.460079)
    assert scored["verdicts"] == expected["verdicts"]
    assert {name: round(each["pass_at_1"], 6) for name, each in scored["datasets"].items()} == (
        expected["per_dataset"]
    )
    assert not wsb.home.exists()


def test_every_recorded_verdict_of_the_real_validators_is_repeated(wsb, tmp_path):
    lines = need_data("dab/validator_vectors.jsonl").read_text(encoding="utf-8").splitlines()
    vectors = list(map(json.loads, lines))
    file = submit(tmp_path, *((v["dataset"], v["query"], run, v["answer"]) for run, v in enumerate(vectors)))

    scored = score(wsb, file, write_real_validators(tmp_path / "dab")).json

    assert [each["valid"] for each in scored["verdicts"]] == [vector["valid"] for vector in vectors]


def test_datasets_weigh_the_same_and_what_is_missing_counts_as_nothing(wsb, tmp_path):
    for dataset, number in [("Ports", 1), ("Ports", 2), ("ships", 1), ("crews", 1)]:
        write(tmp_path / f"query_{dataset}/query{number}/validate.py", expecting("7"))
    file = submit(tmp_path, ("PORTS", 1, 0, "7"), ("ports", "1", "1", None), (" Ships", "query1", 0.0, 7))

    done = score(wsb, file, tmp_path)

    assert done.json["pass_at_1"] == pytest.approx((0.25 + 1 + 0) / 3)
    assert (done.json["passed"], done.json["total"], done.json["complete"]) == (2, 3, True)
    assert done.json["missing"] == ["crews_q1", "ports_q2"] and "crews_q1, ports_q2" in done.stderr


def test_answers_that_cannot_be_judged_never_pass_and_make_the_score_incomplete(wsb, tmp_path):
    write(tmp_path / "query_ports/query1/validate.py", expecting("7"))
    write(tmp_path / "query_ports/query2/validate.py", "def validate(answer): raise KeyError('x')")
    file = submit(tmp_path, ("ports", 1, 0, "7"), ("ports", 2, 0, "7"), ("prots", 1, 0, "7"))

    done = score(wsb, file, tmp_path, code=1)

    assert [each["valid"] for each in done.json["verdicts"]] == [True, None, None]
    assert (done.json["passed"], done.json["complete"]) == (1, False)
    assert "ports_q2 raised KeyError" in done.stderr and "no validate.py for prots_q1" in done.stderr


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([], "holds no answers"),
        ([("ports", 1, 0)], "entry 1 has no answer"),
        ([("ports", "one", 0, "7")], "has the query 'one'"),
        ([("ports", 1, 0, "7"), ("Ports", "1", "0", "8")], "entry 2 repeats run 0 of ports_q1"),
    ],
)
def test_a_malformed_submission_is_refused(wsb, tmp_path, entries, message):
    assert message in score(wsb, submit(tmp_path, *entries), tmp_path, code=2).stderr


def repeating_the_result(request):
    return answer(request.last.split("\n[")[0].splitlines()[-1])


def test_the_modeler_and_the_staged_worker_reach_all_four_kinds_of_database(wsb, tmp_path):
    wsb("import", "dab", write_harbour(tmp_path / "dab").parent, "--hints")
    query = """SELECT ports.name FROM ports JOIN calls ON port = id, ships JOIN crews ON ship = ships.name
        WHERE (hull->>'metres')::INT > hands GROUP BY 1 ORDER BY count(*) DESC LIMIT 1"""

    def script(request):
        if request.turn == 0:
            return call("sql", query=query)
        if "write" in request.tools:
            return call("write", context="Calls join ports.")
        return (
            call("verdict", verdict="PASSED") if "verdict" in request.tools else repeating_the_result(request)
        )

    with ScriptedServer(script) as server:
        options = ("--builder", "modeler", "--worker", "staged", "--model", "scripted", "--trials", 2)
        wsb("run", "dab_harbour", *options, "--sandbox", "process", *QUICK, env=server.environment)
    exported = wsb("dab", "export", "modeler", "out.json", "--json")

    building = [request for request in server.requests if "write" in request.tools]
    serving = [request for request in server.requests if "write" not in request.tools]
    assert building and not any("most calls" in request.text for request in building)
    assert all(DESCRIPTION in each.text and HINT in each.text and "python" in each.tools for each in serving)
    assert json.loads((tmp_path / "out.json").read_text()) == [
        {"dataset": "Harbour", "query": "1", "run": run, "answer": "Gdańsk"} for run in "01"
    ]
    assert exported.json["datasets_with_hints"] == ["Harbour"] and "--trials 5" in exported.stderr
    wsb("export", "modeler", "bundle.json")
    wsb("verify", "--bundle", "bundle.json", "--key", wsb.home / "signer.pem")
    sealed = [path.read_bytes() for path in wsb.home.rglob("*") if path.is_file()]
    assert not any(b"def validate" in content for content in sealed)


def test_an_answer_in_json_is_scored_and_exported_as_rows(wsb, tmp_path):
    harbour = write_harbour(tmp_path / "dab")
    write_query(harbour, 1, expecting("Gdańsk, 2"))
    wsb("import", "dab", harbour)
    objects = json.dumps([{"port": "Gdańsk", "calls": 2}, {"port": "Porto", "calls": 1}])

    with ScriptedServer(answer(objects)) as server:
        options = ("--builder", "raw", "--model", "scripted", "--sandbox", "process", "--json")
        done = wsb("run", "dab_harbour", *options, env=server.environment)
    wsb("dab", "export", "raw", "out.json")

    assert done.result["pass_at_1"] == 1
    assert json.loads((tmp_path / "out.json").read_text())[0]["answer"] == "Gdańsk, 2\nPorto, 1"


@pytest.mark.slow
def test_a_runs_scores_alone_keep_its_pass_at_1_and_show_no_query_or_answer(wsb, tmp_path):
    harbour = write_harbour(tmp_path / "dab")
    write_query(harbour, 2, expecting("Porto"))
    wsb("import", "dab", harbour)
    other = write_harbour(tmp_path / "more").rename(tmp_path / "more/query_Quay")
    wsb("import", "dab", other)
    with ScriptedServer(answer("Gdańsk")) as server:
        options = ("--builder", "raw", "--model", "scripted", "--sandbox", "process", "--trials", 2)
        wsb("run", "dab_harbour", "dab_quay", *options, env=server.environment)

    wsb("export", "raw", "scores.json", "--scores-only")

    ((row,),) = wsb("leaderboard", "scores.json", "--json").json["boards"]
    assert (row["rank"], row["scores_only"], row["pass_at_1"]) == (1, True, 0.75)
    payload = base64.b64decode(json.loads((tmp_path / "scores.json").read_text())["payload"]).decode()
    assert not [
        word for word in ("Gda", "Porto", "most calls", "harbour_q", "def validate") if word in payload
    ]


def test_a_crashing_validator_leaves_a_run_incomplete_and_unexportable(wsb, tmp_path):
    harbour = write_harbour(tmp_path / "dab")
    write_query(harbour, 2, "import os\ndef validate(answer): os._exit(9)")
    wsb("import", "dab", harbour)

    with ScriptedServer(answer("Gdańsk")) as server:
        options = ("--builder", "raw", "--model", "scripted", "--sandbox", "process", "--json")
        done = wsb("run", "dab_harbour", *options, env=server.environment, code=1)

    assert done.result["complete"] is False
    assert done.result["problems"] == ["The validator of harbour_q2 died with exit code 9."]
    assert HINT not in server.requests[0].text
    assert "incomplete" in wsb("dab", "export", "raw", "out.json", code=1).stderr


def test_with_no_sandbox_nothing_runs_on_the_host_unless_the_user_says_so(wsb, tmp_path):
    harbour = write_harbour(tmp_path / "dab")
    wsb("import", "dab", harbour)
    bare = {"PATH": str(tmp_path), "DOCKER_HOST": f"unix://{tmp_path}/none.sock"}
    file = submit(tmp_path, ("harbour", 1, 0, "Gdańsk"))

    with ScriptedServer(answer("Gdańsk")) as server:
        options = ("--builder", "raw", "--model", "scripted", "--json")
        run = wsb("run", "dab_harbour", *options, env=server.environment | bare, code=1)
    scoring = wsb("dab", "score", file, "--dab", harbour, env=bare, code=1)

    assert not server.requests
    assert "--sandbox process" in run.result["problems"][0] and "No sandbox works" in scoring.stderr


ROUTES = {
    "Which decade of publication": by_turn(
        call("sql", query="SELECT book_id, details FROM books_info") + call("sql", query="FROM review"),
        call(
            "python",
            code=r"""
sql1['decade'] = sql1.details.str.extract(r'\b(19\d\d|20[012]\d)\b')[0].astype(float) // 10 * 10
sql2['book_id'] = sql2.purchase_id.str.replace('purchaseid', 'bookid')
decades = sql1.merge(sql2, on='book_id').groupby('decade').agg({'book_id': 'nunique', 'rating': 'mean'})
print(f"{decades[decades.book_id >= 10].rating.idxmax():.0f}s")""",
        ),
        repeating_the_result,
    ),
    "located in Los Angeles, California, ranked": by_turn(
        call(
            "sql",
            query="""SELECT string_agg(name, ', ' ORDER BY rating DESC) FROM (
                SELECT b.name, avg(rating) AS rating FROM business_description b JOIN review USING (gmap_id)
                WHERE description LIKE '%Los Angeles, CA%' GROUP BY 1 ORDER BY 2 DESC LIMIT 5)""",
        ),
        repeating_the_result,
    ),
    "located in Indianapolis": by_turn(
        call(
            "sql",
            query="""SELECT avg(rating) FROM business JOIN review
                ON replace(business_id, 'id', 'ref') = business_ref
                WHERE description LIKE '%Indianapolis, IN%'""",
        ),
        repeating_the_result,
    ),
}


def test_a_query_of_each_real_dataset_is_answered_across_its_two_databases(wsb, tmp_path):
    sandbox = need_sandbox("bubblewrap")
    checkout = copy_real_datasets(tmp_path / "dab")
    wsb("import", "dab", checkout)

    def script(request):
        routes = (
            route(request) for words, route in ROUTES.items() if words in request.messages[1]["content"]
        )
        return next(routes, answer("unknown"))

    with ScriptedServer(script) as server:
        run = wsb("run", "dab_*", "--model", "scripted", "--sandbox", sandbox, *QUICK, env=server.environment)
    wsb("dab", "export", "adaptive", "out.json")
    scored = score(wsb, "out.json", checkout).json

    passed = [(each["dataset"], each["query"]) for each in scored["verdicts"] if each["valid"]]
    assert passed == [("bookreview", "1"), ("googlelocal", "1"), ("yelp", "1")]
    assert run.result["pass_at_1"] == pytest.approx(scored["pass_at_1"], abs=1e-4)
    assert scored["pass_at_1"] == pytest.approx((1 / 3 + 1 / 4 + 1 / 7) / 3)
