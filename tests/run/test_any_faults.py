"""Whatever faults a run meets, at the provider or on the host, its scores are those of a clean run.

Set WSB_TEST_SEEDS=N to try N seeds in each test.
"""

import json
import os
import random
import re
import shutil
import threading
from collections import Counter
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.support.killing import ENGINE, READER, before_each_request
from tests.support.scripted import HANG_UP, Raw, ScriptedServer, answer, call, fault, say
from wsb import Harness
from wsb.models import retries
from wsb.protocol.host_faults import HOST_TRIES
from wsb.store.paths import Store
from wsb.store.results import load_results
from wsb.store.selection import Selection

WEIGHTS = {"N-100": 412, "N-200": 97, "S-300": 58}
COPIES_THE_TABLE = """
def build(workspace, out, unit):
    (out / "crates.csv").write_text((workspace / "crates.csv").read_text() + "Z-0,0\\n")
"""
MOST_COMMANDS = 12


def seeds(count):
    return range(int(os.environ.get("WSB_TEST_SEEDS", count)))


def broken_off(reason, text):
    return say(text, finish_reason=reason)


FAULTS = {
    "429": fault(429),
    "500": fault(500),
    "503": fault(503, retry_after=None),
    "hang-up": HANG_UP,
    "429 in a 200": Raw({"error": {"code": 429, "message": "Too many tokens, please wait."}}),
    "502 in a 200": Raw({"error": {"code": 502, "message": "The provider's context window closed."}}),
    "full cache": fault(500, "Context size has been exceeded.", retry_after=None),
    "too many tokens": fault(429, "Too many tokens, please wait before trying again."),
    "402": fault(402, "Your credit is held by requests in flight."),
    "not JSON": Raw(b"<html>Bad gateway</html>"),
    **{
        f"{reason}, {'half' if text else 'none'}": broken_off(reason, text)
        for reason in ("insufficient_system_resource", "abort", "error")
        # The worse half of a reply: as an answer it is wrong, and as a verdict it is a whole one.
        for text in (None, '{"reason": "It", "met": [false]}')
    },
}


def model(request):
    """Adds a weight from SQL to the pallet's from a raw file, so any other tool result spoils the answer."""
    if request.body["model"] == "judge":
        case = json.loads(request.last)
        return json.dumps(
            {"reason": "By its number.", "met": [case["reference"].split()[0] in case["answer"]]}
        )
    crate = re.search(r"crate (\S+) weigh", request.text.rpartition("Question:")[2])[1]
    if request.turn == 0:
        return call("sql", query=f"SELECT 'net ' || kg AS found FROM crates WHERE crate = '{crate}'")
    if request.turn == 1:
        return call("read", file="pallet.txt", raw=True)
    results = " ".join(message["content"] for message in request.messages if message["role"] == "tool")
    return answer(str(sum(map(int, re.findall(r"(?:net|adds) (\d+)", results)))), "crates.csv", "pallet.txt")


class Faults:
    """Draws faults until its stock is used up. Some come in bursts that outlast every retry."""

    def __init__(self, seed, kills):
        self._chance, self._lock = random.Random(seed), threading.Lock()
        self._stock = {role: self._chance.sample(list(FAULTS), len(FAULTS)) for role in ("m", "judge")}
        self._outages = {role: self._chance.randrange(2 * len(FAULTS)) for role in self._stock}
        self._bursts, self._kills = Counter(), kills
        self._spared = self._chance.randrange(7)  # requests before the next kill
        self.met = Counter()

    def reply(self, request):
        role = request.body["model"]
        with self._lock:
            stock = self._stock[role]
            if len(stock) == self._outages[role]:
                self._outages[role], self._bursts[role] = None, 30
            if self._bursts[role]:
                self._bursts[role] -= 1
                name = self._chance.choice(list(FAULTS))
            else:
                name = stock.pop() if stock and self._chance.random() < 0.75 else None
        return FAULTS[name] if name else model(request)

    def kill(self, child, _request):
        """Kill a child at once, or a moment later: as it starts, in mid-call, or when it is idle."""
        with self._lock:
            self._spared -= not self._bursts["kill"]
            if self._kills and self._spared < 0:
                self._kills, self._spared = self._kills - 1, self._chance.randrange(8)
                self._bursts["kill"] = self._chance.choice([1, 1, 2 * HOST_TRIES])
            if not self._bursts["kill"]:
                return
            self._bursts["kill"] -= 1
            self.met["kill"] += 1
            delay = 0 if self._bursts["kill"] else self._chance.choice([0, 0.001, 0.005, 0.05])
        if delay:
            threading.Timer(delay, child.kill).start()
        else:
            child.kill()

    @contextmanager
    def killing_inside_builders_too(self):
        def hunt():
            while self.met["stray kill"] < 6 and not over.wait(self._chance.uniform(0.1, 1)):
                for process in psutil.Process().children(recursive=True):
                    with suppress(psutil.Error):
                        if {ENGINE, READER} & set(process.cmdline()):
                            process.kill()
                            self.met["stray kill"] += 1

        over, hunter = threading.Event(), threading.Thread(target=hunt)
        hunter.start()
        try:
            yield
        finally:
            over.set()
            hunter.join()


@pytest.fixture(scope="module")
def server():
    with ScriptedServer(model) as server, pytest.MonkeyPatch.context() as patch:
        for name, value in server.environment.items():
            patch.setenv(name, value)
        patch.setattr(retries, "FIRST_WAIT", 0.001)
        yield server


class Command:
    """A command, the store as it was before, and the scores that it gives when nothing goes wrong."""

    def __init__(self, folder, server, **builder):
        self._server, self._fresh = server, folder / "fresh"
        self._options = builder | {"model": "m", "judge": "judge", "trials": 2, "sandbox": "process"}
        (drive := folder / "drive").mkdir()
        (drive / "crates.csv").write_text("crate,kg\n" + "".join(f"{c},{kg}\n" for c, kg in WEIGHTS.items()))
        (drive / "pallet.txt").write_text("A pallet adds 20 kg.")
        questions = [
            {
                "question": f"What does crate {crate} weigh on a pallet?",
                "sources": ["crates.csv", "pallet.txt"],
            }
            | {
                "gold_answer": f"{kg + 20} kg in all",
                "answer_type": "freeform",
                "efficiency_budget_tokens": 4000,
            }
            for crate, kg in WEIGHTS.items()
        ]
        (folder / "quiz.jsonl").write_text("".join(json.dumps(each) + "\n" for each in questions))
        Harness(self._fresh).import_folder(drive, name="drive", questions=folder / "quiz.jsonl")
        server.script, clean = model, Harness(shutil.copytree(self._fresh, folder / "clean"))
        assert clean.run("drive", **self._options)[0].micro.answer == 1
        self._clean = scores_in(clean)

    def repeat_until_complete(self, home, faults):
        harness, self._server.script = Harness(shutil.copytree(self._fresh, home)), faults.reply
        for commands in range(1, MOST_COMMANDS + 1):
            with before_each_request(faults.kill):
                results = harness.run("drive", **self._options)
            stored = {} if results.unbuilt else scores_in(harness)
            assert stored == {key: self._clean[key] for key in stored}
            assert (results.exit_code == 0) == results[0].complete == (stored == self._clean)
            if results[0].complete:
                assert harness.verify().ok
                print(f"{commands} commands, {faults.met['kill'] + faults.met['stray kill']} kills")
                return
        pytest.fail(f"It is still incomplete: {results[0].problems}")


def scores_in(harness):
    (result,) = load_results(Selection.of(Store.open(harness.home), [], []))
    return {(score.question, score.trial): score.model_dump(exclude={"seconds"}) for score in result.scores}


@pytest.fixture(scope="module")
def with_a_table(tmp_path_factory, server):
    folder = tmp_path_factory.mktemp("table")
    (folder / "table.py").write_text(COPIES_THE_TABLE)
    return Command(folder, server, builder=folder / "table.py")


@pytest.fixture(scope="module")
def with_adaptive(tmp_path_factory, server):
    return Command(tmp_path_factory.mktemp("adaptive"), server, builder_options={"embedder": "none"})


@pytest.mark.parametrize("seed", seeds(1))
def test_faults_change_no_score(with_a_table, tmp_path, seed):
    faults = Faults(seed, kills=2)

    with_a_table.repeat_until_complete(tmp_path / "store", faults)

    assert faults.met["kill"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds(6))
def test_nor_do_they_with_a_built_in_builder_whose_readers_are_killed(with_adaptive, tmp_path, seed):
    faults = Faults(seed, kills=4)

    with faults.killing_inside_builders_too():
        with_adaptive.repeat_until_complete(tmp_path / "store", faults)

    assert faults.met["stray kill"]
