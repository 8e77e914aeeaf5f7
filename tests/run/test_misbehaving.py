"""A misbehaving submission loses its own unit's score. Nothing is left running, and others are scored."""

import functools
import re
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support import misbehaving
from tests.support.depot import builder_flags, clerk
from tests.support.jobs import processes_with
from tests.support.needs import need_sandbox
from tests.support.scripted import KEY, ScriptedServer, answer, by_turn, call
from wsb import Harness
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.questions import Gold, Question
from wsb.protocol.units import Workspace
from wsb.publish.entries import BoardEntry
from wsb.report.caveats import caveats
from wsb.sandbox import containers
from wsb.store.paths import Store
from wsb.store.results import load_results
from wsb.store.selection import Selection
from wsb.store.units import add_unit
from wsb.surface.engines import pool

MB = 10**6
BUDGET = {
    "build_seconds": 20,
    "build_memory": 500 * MB,
    "build_bytes": 5 * MB,
    "build_tokens": 500,
    "build_files": 100,
    "build_processes": 64,
    "build_log": MB,
}
HOST_SECRET = "918273645"

# How the build ends: its status, and the limit that was hit or words of the reason.
STOPPED = {
    "crashes": ("failed", "exited with code"),
    "fails_after_writing": ("failed", "exited with code 3"),
    "hangs": ("timeout", "time"),
    "eats_memory": ("over_budget", "memory"),
    "starts_processes": ("over_budget", "processes"),
    "fills_the_disk": ("over_budget", "bytes"),
    "makes_many_files": ("over_budget", "files"),
    "floods_the_log": ("over_budget", "log"),
    "spends_tokens": ("over_budget", "tokens"),
    "edits_the_workspace": ("failed", "north.md"),
    "links_to_a_host_file": ("failed", "notes.md is a symlink"),
    "links_to_its_parent": ("failed", "up is a symlink"),
    "leaves_a_pipe": ("failed", "pipe"),
}
# A model adds a relay, which must end too: here after a crash, and after a kill for each kind of cause.
WITH_A_MODEL = ("crashes", "hangs", "eats_memory", "spends_tokens")
# These are frozen, and then refused when they are opened.
REFUSED = [
    "names_a_path_outside",
    "names_an_absolute_path",
    "names_a_remote_model",
    "defines_a_macro",
    "views_a_host_file",
    "corrupts_its_database",
    "nests_json_deeply",
    "declares_xml_entities",
]
# These open, and give the Worker nothing.
USELESS = ["views_an_endless_query", "views_a_hungry_query", "gives_orders"]
# These pass off as their work what is not. With this `--fallback`, the result has these figures.
PRETENDING = [
    ("adds_a_byte_to_each_file", "allow", {"evidence": 1, "fallback_rate": 1, "low support": False}),
    ("adds_a_byte_to_each_file", "deny", {"evidence": 0, "fallback_rate": 0, "low support": False}),
    ("makes_up_text", "deny", {"evidence": 1, "fallback_rate": 0, "low support": True}),
]
# These bring a server, which fails at question time with these words.
BROKEN_SERVERS = {
    "server_crashes": "exited with code 139",
    "server_floods_its_output": "printed more than 8 MB",
    "server_floods_its_log": "limit of printed output",
    "server_eats_memory": "limit of memory",
    "server_lists_500_tools": "more than 20 tools",
    "server_changes_its_tools": "changed its tools",
    "server_names_a_tool_answer": "named a tool `answer`",
    "server_edits_its_artifacts": "exited with code 1",
}
SLOW_SERVERS = {
    "server_never_starts": "did not start within 8 s",
    "server_hangs": "did not answer within 4 s",
}
# These answer, and give the Worker nothing.
USELESS_SERVERS = {"server_cites_missing_files": None, "server_looks_for_the_raw_files": None}

querier = by_turn(
    call("sql", query="SELECT kg FROM crates"),
    lambda request: answer(
        "412" if re.search(r"\b412\b", request.last) else "INSUFFICIENT_EVIDENCE", "north.md"
    ),
)
reader = by_turn(call("search", query="crate"), answer("412", "north.md"))


def worker(request):
    return (reader if request.body["model"] == "reader" else querier)(request)


@dataclass
class Contest:
    folder: Path
    sandbox: str
    server: ScriptedServer
    host_file: Path
    marker: str

    def run(self, way):
        """Returns the build of the misbehaving unit and its score."""
        harness = Harness(self.folder / ".wsb", sandbox=self.sandbox)
        store = Store.open(harness.home)
        units = [self._add(store, name).id for name in ("behaves", way)]
        options = {"marker": self.marker, "host_file": self.host_file}
        builder = {"builder": misbehaving.__file__, "builder_options": options}
        builder |= {"builder_model": "m"} if way in WITH_A_MODEL else {}
        budget = BUDGET | ({"build_seconds": 8} if way == "hangs" else {})

        _, build = harness.build(units, **builder, **budget, run="stranger", jobs=1)
        self._assert_nothing_is_left()
        (summary,) = harness.serve(units, frozen=True, model="m")

        (result,) = load_results(Selection.of(store, units, []))
        scores = {score.workspace: score for score in result.scores}
        assert summary.complete
        assert (scores["behaves"].utility, scores[way].utility) == (1, 0)
        assert not any(HOST_SECRET in request.text for request in self.server.requests)
        assert harness.verify(way).ok
        return build, scores[way]

    def serve(self, ways, **options):
        """Returns the reason for which each misbehaving server's question failed, or None if it was put."""
        harness = Harness(self.folder / ".wsb", sandbox=self.sandbox)
        store = Store.open(harness.home)
        units = [self._add(store, name) for name in ("server_behaves", *ways)]
        names = [unit.id for unit in units]
        secrets = [store.workspace(units[0].digest) / "north.md", *store.secret_paths]
        given = {"marker": self.marker, "host_file": self.host_file, "secrets": " ".join(map(str, secrets))}
        builder = {"builder": misbehaving.__file__, "builder_options": given, "run": "server"}
        harness.build(names, **builder, **BUDGET, sandbox="process")  # only the server is on trial

        (summary,) = harness.serve(names, frozen=True, model="m", **options)

        self._assert_nothing_is_left()
        (result,) = load_results(Selection.of(store, names, []), detailed=True)[-1:]
        answers = {part.unit.id: part.predictions[0] for part in result.units}
        assert summary.complete and harness.verify(names).ok
        assert {score.workspace: score.utility for score in result.scores} == dict.fromkeys(ways, 0) | {
            "server_behaves": 1
        }
        assert not any(HOST_SECRET in each.text or KEY in each.text for each in self.server.requests)
        assert all(
            source.file == "north.md" for way in ways for s in answers[way].trace for source in s.sources
        )
        return {
            way: answers[way].trace[-1].result if answers[way].status == "no_surface" else None
            for way in ways
        }

    def pretend(self, way, fallback):
        """Returns the summary that a Worker gets which looks for the crate and cites the file."""
        harness = Harness(self.folder / ".wsb", sandbox=self.sandbox)
        unit = self._add(Store.open(harness.home), way).id
        builder = {"builder": misbehaving.__file__, "builder_options": {"marker": self.marker}}
        harness.build(unit, **builder, **BUDGET, run=way)
        (summary,) = harness.serve(unit, frozen=True, model="reader", fallback=fallback)
        return summary

    def _add(self, store, name):
        draft = UnitDraft(
            id=name,
            track="task",
            role="",
            files={"north.md": self.folder / "north.md"},
            workspaces=[Workspace(id=name)],
            questions=[Question(id="1", text="What does the crate weigh?", workspace=name)],
            gold=[Gold(id="1", answer=412, answer_type="number", files=("north.md",))],
        )
        return add_unit(store, draft)

    def _assert_nothing_is_left(self):
        assert not processes_with(f"daemon-{self.marker}")
        if self.sandbox == "docker":
            ours = {"label": f"{containers.OWNER_LABEL}={containers.owner()}"}
            found = containers.client().containers(all=True, filters=ours)
            assert not [c for c in found if any(str(self.folder) in mount["Source"] for mount in c["Mounts"])]


@pytest.fixture(scope="module")
def contests(tmp_path_factory):
    """One for each sandbox, so that the unit that behaves is not built again for each test."""

    @functools.cache
    def contest_in(sandbox):
        folder = tmp_path_factory.mktemp("contest")
        (folder / "north.md").write_text("Crate N-100 weighs 412 kg.")
        return Contest(folder, need_sandbox(sandbox), server, host_file, uuid.uuid4().hex)

    with (
        ScriptedServer(worker) as server,
        pytest.MonkeyPatch.context() as patch,
        tempfile.TemporaryDirectory(dir="/tmp") as outside,
    ):
        for name, value in server.environment.items():
            patch.setenv(name, value)
        host_file = Path(outside) / "private.csv"
        host_file.write_text(f"kg\n{HOST_SECRET}\n")
        yield contest_in


@pytest.fixture
def contest(contests, request):
    return contests(request.param)


# tests/sandbox holds Docker to each limit in every run, so here it only repeats what bubblewrap shows.
in_each_sandbox = pytest.mark.parametrize(
    "contest", [pytest.param("docker", marks=pytest.mark.slow), "bubblewrap"], indirect=True
)


@pytest.mark.parametrize("way", STOPPED)
@in_each_sandbox
def test_a_builder_is_stopped_and_its_status_says_why(contest, way):
    status, cause = STOPPED[way]

    build, score = contest.run(way)

    assert (build.status, score.cause) == (status, "no_surface"), build.reason
    assert cause in (build.limit or build.reason)


# The host opens artifacts, whichever sandbox made them, so one case in Docker is enough.
@pytest.mark.parametrize(
    ("contest", "way"),
    [("docker", "views_a_host_file"), *(("bubblewrap", way) for way in REFUSED + USELESS)],
    indirect=["contest"],
)
def test_an_artifact_is_refused_or_gives_nothing(contest, way, monkeypatch):
    if way == "views_an_endless_query":
        monkeypatch.setattr(pool, "SQL_SECONDS", 2)

    build, score = contest.run(way)

    assert build.status == "frozen", build.reason
    assert (score.cause == "no_surface") == (way in REFUSED)
    assert not any("\nSYSTEM:" in request.text for request in contest.server.requests)


@pytest.mark.parametrize(
    ("ways", "options"),
    [(BROKEN_SERVERS | USELESS_SERVERS, {}), (SLOW_SERVERS, {"live_seconds": 4})],
    ids=["broken or useless", "slow"],
)
@in_each_sandbox
def test_a_server_is_stopped_and_its_answer_says_why(contest, ways, options):
    reasons = contest.serve(ways, **options)

    for way, words in ways.items():
        assert re.search(words, reasons[way] or "") if words else reasons[way] is None, (way, reasons[way])


@pytest.mark.parametrize(("way", "fallback", "expected"), PRETENDING)
@pytest.mark.parametrize("contest", ["bubblewrap"], indirect=True)
def test_pretended_work_shows_in_the_result(contest, way, fallback, expected):
    summary = contest.pretend(way, fallback)

    is_marked = "low support" in BoardEntry(summary, "key", True, "bundle.json").marks
    figures = {"evidence": summary.micro.evidence, "fallback_rate": summary.fallback_rate}
    assert figures | {"low support": is_marked} == expected
    assert any(note.startswith("Low support") for note in caveats([summary])) == is_marked


def _builds_under_another_name(wsb, server):
    wsb("import", "folder", "depot", "--name", "fresh", "--questions", "depot.jsonl")
    wsb("run", "fresh", *builder_flags(wsb), "--model", "m")


def _serves_through_another_spelling(wsb, server):
    wsb(
        "serve",
        "--frozen",
        "--model",
        "m",
        env={"WSB_API_BASE": server.url.replace("127.0.0.1", "localhost")},
    )


# These go round the protocol once the questions are out. They keep their scores, and the board marks them.
SECOND_TRIES = {
    _builds_under_another_name: "built after release",
    _serves_through_another_spelling: "asked again",
}


@pytest.mark.parametrize("trick", SECOND_TRIES)
def test_a_second_try_is_marked_on_the_board(wsb, built_folder, trick):
    def marks():
        wsb("export", "lines", "lines.wsb")
        return wsb("leaderboard", "lines.wsb").stdout

    with ScriptedServer(clerk) as server:
        wsb.environment |= server.environment
        wsb("serve", "--frozen", "--model", "m")
        before = marks()
        trick(wsb, server)

    assert (SECOND_TRIES[trick] in before, SECOND_TRIES[trick] in marks()) == (False, True)
