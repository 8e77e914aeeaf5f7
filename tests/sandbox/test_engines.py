"""Which container engine runs, and that its faults are never a Builder's."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import docker
import pytest

from tests.support.jobs import python_job
from tests.support.needs import need, need_program, need_sandbox
from tests.support.podman import PODMAN, only_on, podman_service
from tests.support.scripted import ScriptedServer
from tests.support.users import ORDINARY_USER, with_subordinate_ids
from wsb.protocol.errors import HostError, InputError
from wsb.sandbox import choice, containers, engine_trial, relay_container
from wsb.sandbox.choice import choose
from wsb.sandbox.engine import engine
from wsb.sandbox.gateway.gateway import Gateway
from wsb.sandbox.runtime import PACKAGE

DISCARDED = (
    "Your kernel does not support memory limit capabilities or the cgroup is not mounted. "
    "Limitation discarded."
)
ROOTLESS_HOST = """
import json
from pathlib import Path
from wsb.sandbox.choice import backend
from wsb.sandbox.job import Job
sandbox = backend("docker")
problem = sandbox.problem()
out, log = Path("out"), Path("job.log")
out.mkdir()
script = "id -u; touch /tmp/a; mkdir /out/shut; echo kept > /out/shut/file; chmod 0 /out/shut/file /out/shut"
outcome = sandbox.run(Job(["sh", "-ec", script], out, log))
owners = sorted({path.stat().st_uid for path in (out, *out.rglob("*"))})
print(json.dumps([problem, outcome.engine, log.read_text(), owners, (out / "shut/file").read_text()]))
"""


@pytest.fixture
def untried(tmp_path, monkeypatch):
    """Forget every trial that was passed."""
    monkeypatch.setattr(engine_trial, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(choice, "_passed_until", {})


def change_requests(monkeypatch, change):
    create = containers.create
    monkeypatch.setattr(containers, "create", lambda request: create(change(request)))


@only_on("docker")
def test_an_engine_that_warns_of_no_memory_limit_runs_nothing_and_never_leads_to_process(
    sandbox, untried, tmp_path, monkeypatch, caplog
):
    need_sandbox("bubblewrap")
    create = docker.APIClient.create_container_from_config
    monkeypatch.setattr(
        docker.APIClient,
        "create_container_from_config",
        lambda api, request: create(api, request) | {"Warnings": [DISCARDED]},
    )
    job = python_job(tmp_path, "report('ran')")

    with pytest.raises(HostError, match=r"ignores memory limits.*cgroup v2"):
        sandbox.run(job)
    assert list(job.out.iterdir()) == []

    assert choose("auto").name == "bubblewrap"
    assert "ignores memory limits" in caplog.text

    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"cgroup v2.*--sandbox process"):
        choose("auto")


@pytest.mark.slow
@only_on("docker", PODMAN)
def test_an_engine_that_ignores_the_memory_limit_in_silence_fails_the_trial(sandbox, untried, monkeypatch):
    unlimited = {"Memory": 0, "MemorySwap": 0}
    change_requests(monkeypatch, lambda request: request | {"HostConfig": request["HostConfig"] | unlimited})

    for _ in range(2):  # a failure is not remembered as a pass
        assert "did not stop a job at its memory limit" in sandbox.problem()


@pytest.mark.slow
@only_on("docker", PODMAN)
def test_an_engine_that_carries_no_stdin_fails_the_trial_and_any_job_with_a_gateway(
    sandbox, untried, tmp_path, monkeypatch
):
    monkeypatch.setattr(relay_container, "SECONDS_TO_ANSWER", 5)
    change_requests(monkeypatch, lambda request: request | {"OpenStdin": False})

    assert "carries the model gateway did not answer" in sandbox.problem()
    with ScriptedServer("unused") as server, pytest.raises(HostError, match="set DOCKER_HOST"):
        sandbox.run(python_job(tmp_path, "pass", gateway=Gateway(server.chat(), tokens=99, scope="test")))


@pytest.mark.slow
@only_on("docker", PODMAN)
def test_a_relay_that_dies_is_the_hosts_fault(sandbox, tmp_path, monkeypatch):
    short_lived = "import os, threading; threading.Timer(2, os._exit, [1]).start()\n"
    *python, script = relay_container.COMMAND
    monkeypatch.setattr(relay_container, "COMMAND", (*python, short_lived + script))

    with ScriptedServer("unused") as server, pytest.raises(HostError, match="ended before its job"):
        gateway = Gateway(server.chat(), tokens=99, scope="test")
        sandbox.run(python_job(tmp_path, "time.sleep(4); sys.exit(1)", gateway=gateway))


@only_on(PODMAN)
def test_an_engine_whose_masks_show_what_they_hide_fails_the_trial(sandbox, untried, monkeypatch):
    def copying_up(request):
        tmpfs = request["HostConfig"]["Tmpfs"]
        tmpfs |= {folder: options.replace(",notmpcopyup", "") for folder, options in tmpfs.items()}
        tmpfs.pop(str(PACKAGE / "datasets"), None)  # too large to be copied
        return request

    change_requests(monkeypatch, copying_up)

    assert "shows a job the folders that must be hidden" in sandbox.problem()


@pytest.mark.slow
@only_on("docker", PODMAN)
def test_a_pass_is_remembered_until_the_engine_changes(sandbox, untried, monkeypatch):
    created = []
    change_requests(monkeypatch, lambda request: created.append(request) or request)

    def containers_in_a_trial():
        created.clear()
        assert sandbox.problem() is None
        return len(created)

    assert [containers_in_a_trial(), containers_in_a_trial()] == [3, 1]
    monkeypatch.setattr(engine_trial, "engine", lambda: replace(engine(), version="the next"))
    assert containers_in_a_trial() == 3


@only_on("docker")
def test_no_socket_of_the_host_is_mounted_for_the_gateway(run, monkeypatch):
    sources = []

    def note_sources(request):
        sources.extend(mount["Source"] for mount in request["HostConfig"]["Mounts"])
        return request

    change_requests(monkeypatch, note_sources)
    source = (
        "import urllib.request as http; report(http.urlopen(os.environ['WSB_API_BASE'] + '/models').status)"
    )
    with ScriptedServer("unused") as server:
        ran = run(source, gateway=Gateway(server.chat(), tokens=99, scope="test"))

    assert ran.report == 200 and ran.outcome.engine.startswith("Docker ")
    assert sources and not [path for path in sources if path.endswith(("/gateway", "/socket"))]


@pytest.mark.slow
def test_podman_is_found_where_no_docker_answers_and_is_named_in_the_record(podman_socket, wsb, tmp_path):
    config = tmp_path / "docker"
    context = ["context", "create", "stopped", "--docker", f"host=unix://{tmp_path}/absent"]
    for arguments in (context, ["context", "use", "stopped"]):
        subprocess.run([need_program("docker"), "--config", config, *arguments], check=True)
    variables = {
        "DOCKER_HOST": "",
        "DOCKER_CONFIG": str(config),
        "XDG_RUNTIME_DIR": str(podman_socket.parents[1]),
    }

    built = wsb("build", "demo_freight", "--builder", "raw", "--json", env=variables).build

    assert (built["status"], built["sandbox"], built["isolated"]) == ("frozen", "docker", True)
    assert built["engine"].startswith("Podman 5.")
    assert "ok sandbox docker: isolated, in Podman 5." in wsb("doctor", env=variables, code=None).stdout


@pytest.mark.slow
def test_rootless_podman_gives_output_back_and_is_refused_if_it_cannot_limit_memory():
    need(os.getuid() == 0, "only root can give a user subordinate ids")
    need_program("newuidmap")
    with podman_service(with_subordinate_ids) as socket:
        home = socket.parents[1]
        variables = {"PATH": os.defpath, "HOME": str(home), "DOCKER_HOST": f"unix://{socket}"}
        command = [*with_subordinate_ids(home), sys.executable, "-c", ROOTLESS_HOST]
        done = subprocess.run(command, cwd=home, env=variables, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    problem, described, printed, owners, text = json.loads(done.stdout)
    assert described.endswith(", rootless")
    assert (printed, owners, text) == ("65534\n", [ORDINARY_USER], "kept\n")
    # The user has no cgroup of its own: on cgroup v1 nobody has, and on v2 none was delegated.
    assert "memory" in problem and "cgroup v2" in problem
