"""What only container engines have: strangers' images, archives, labels and the choice of a daemon."""

import gzip
import hashlib
import json
import os
import uuid

import pytest

from tests.support.images import busybox_image, docker, shell_image
from tests.support.jobs import Ran, python_job
from tests.support.needs import need_sandbox
from tests.support.podman import PODMAN, only_on
from tests.support.scripted import ScriptedServer
from wsb.protocol.builds import BuildBudget
from wsb.protocol.errors import InputError
from wsb.run.builders import resolve_builder
from wsb.sandbox import containers
from wsb.sandbox.choice import backend, choose
from wsb.sandbox.gateway.gateway import Gateway
from wsb.sandbox.images import image_id
from wsb.sandbox.job import Job
from wsb.sandbox.scratch import scratch_folder

on_both_engines = only_on("docker", PODMAN)


@pytest.fixture
def run_image(sandbox, tmp_path):
    def run(image, command=(), **settings):
        (tmp_path / "out").mkdir()
        job = Job(command, tmp_path / "out", tmp_path / "log", BuildBudget(seconds=60), image, **settings)
        return Ran(job, sandbox.run(job))

    return run


@on_both_engines
def test_an_images_own_settings_loosen_nothing(run_image, tmp_path):
    script = """
        echo "user $(id -u) writes to $WSB_OUT with $KEPT $(cat /spec/*)"
        touch /data/file /workspace/file /file /tmp/file /out/file 2>/dev/null
        sleep 0.3
        ls /data/file /workspace/file /file /tmp/* /out/* 2>/dev/null
        true
    """
    settings = [
        "RUN mkdir -m 777 /data",
        "USER root",
        'VOLUME ["/data", "/workspace", "/spec", "/out/", "tmp"]',
        "ENV WSB_OUT=/data KEPT=its-own",
        "HEALTHCHECK --interval=10ms CMD touch /out/health",
    ]
    workspace = tmp_path / "workspace"
    workspace.mkdir()
    workspace.chmod(0o777)

    with shell_image(script, *settings) as image:
        ran = run_image(image, mounts={"/workspace": workspace}, files={"/spec/unit.json": b"{}"})

    user = os.getuid() or 65534
    assert ran.printed.splitlines() == [
        f"user {user} writes to /out with its-own {{}}",
        "/out/file",
        "/tmp/file",
    ]


@on_both_engines
def test_an_image_with_nothing_but_a_shell_reaches_the_gateway_and_no_other_network(run_image):
    body = json.dumps({"messages": [{"role": "user", "content": "Hello"}]})
    script = f"ls /sys/class/net; wget -q -O - --post-data '{body}' $OPENAI_BASE_URL/chat/completions"

    with ScriptedServer("Good morning") as server:
        gateway = Gateway(server.chat(), tokens=10_000, scope="test")
        ran = run_image(busybox_image(), ["sh", "-c", script], gateway=gateway)

    interfaces, reply = ran.printed.splitlines()
    assert interfaces == "lo"
    assert json.loads(reply)["choices"][0]["message"]["content"] == "Good morning"


@on_both_engines
def test_neither_stream_breaks_into_a_line_of_the_other(run_image):
    script = "printf 'read '; sleep 0.2; echo warning >&2; sleep 0.2; echo all"

    ran = run_image(busybox_image(), ["sh", "-c", script])

    assert sorted(ran.printed.splitlines()) == ["read all", "warning"]


@on_both_engines
def test_an_image_that_cannot_start_fails_alone(run_image, tmp_path):
    (tmp_path / "workspace").mkdir()

    with shell_image("true", "VOLUME /workspace/inside") as image:
        ran = run_image(image, mounts={"/workspace": tmp_path / "workspace"})

    assert ran.outcome.exit_code == 127
    assert "could not be started" in ran.printed


@on_both_engines
def test_an_archive_is_pinned_by_id_and_takes_over_no_tag(sandbox, tmp_path):
    archive = tmp_path / "team one.tar.gz"
    with shell_image("echo submitted") as tag, shell_image("echo rival") as rival:
        submitted = image_id(tag)
        docker("save", tag, "-o", tmp_path / "saved.tar")
        archive.write_bytes(gzip.compress((tmp_path / "saved.tar").read_bytes(), 1))
        docker("rmi", tag)
        docker("tag", rival, tag)

        builder = resolve_builder(None, str(archive), {}, None)

        assert (builder.name, builder.pin) == ("team-one", submitted)
        assert image_id(tag) == image_id(rival)
        docker("rmi", submitted)


@on_both_engines
def test_a_reference_that_cannot_run_is_explained(sandbox, tmp_path):
    (tmp_path / "notes.tar").write_text("not an archive")

    for reference, message in [
        (f"absent-{uuid.uuid4().hex}", "has no image.*Build or pull"),
        (tmp_path / "absent.tar", "There is no archive"),
        (tmp_path / "notes.tar", "not one image from `docker save`"),
        (busybox_image(), "nothing to run"),
    ]:
        with pytest.raises(InputError, match=message):
            image_id(str(reference))


def test_other_backends_refuse_an_image(tmp_path):
    with pytest.raises(InputError, match="--sandbox docker"):
        backend("process").run(Job((), tmp_path, tmp_path / "log", image="any"))


@on_both_engines
def test_clean_removes_only_our_containers_whose_owner_is_dead(sandbox, tmp_path):
    def create(owner, scratch):
        labels = [
            f"--label={containers.OWNER_LABEL}={owner}",
            f"--label={containers.SCRATCH_LABEL}={scratch}",
        ]
        return docker("create", *labels, busybox_image(), "true")

    with scratch_folder() as live:
        kept = [create(containers.owner(), live), create("another@host", tmp_path / "gone")]
        kept.append(docker("create", busybox_image(), "true"))
        dead = create(containers.owner(), tmp_path / "gone")

        sandbox.clean()

        left = docker("ps", "--all", "--quiet", "--no-trunc").split()
        docker("rm", *kept)
    assert dead not in left
    assert set(kept) <= set(left)


@on_both_engines
def test_the_daemon_counts_processes_that_the_host_cannot_see(sandbox, tmp_path, monkeypatch):
    monkeypatch.setattr(containers, "_is_visible", lambda container, pid: False)
    source = "for _ in range(30): subprocess.Popen(['sleep', '60'])\ntime.sleep(60)"

    assert sandbox.run(python_job(tmp_path, source, budget={"processes": 20})).limit == "processes"


def test_a_named_sandbox_never_falls_back_and_says_what_it_tried(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent")

    with pytest.raises(InputError, match=f"DOCKER_HOST=unix://{tmp_path}/absent.*Start it"):
        choose("docker")


def test_the_active_context_is_followed(tmp_path, monkeypatch):
    context = tmp_path / "contexts/meta" / hashlib.sha256(b"desktop").hexdigest()
    context.mkdir(parents=True)
    endpoints = {"docker": {"Host": f"unix://{tmp_path}/desktop"}}
    (context / "meta.json").write_text(
        json.dumps({"Name": "desktop", "Metadata": {}, "Endpoints": endpoints})
    )
    (tmp_path / "config.json").write_text('{"currentContext": "desktop"}')
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))

    assert f"{tmp_path}/desktop, from the context desktop" in backend("docker").problem()


def test_auto_takes_the_next_that_works_and_warns_if_that_isolates_nothing(tmp_path, monkeypatch, caplog):
    need_sandbox("bubblewrap")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent")
    assert choose("auto").name == "bubblewrap"
    assert caplog.text == ""

    monkeypatch.setenv("PATH", str(tmp_path))
    assert choose("auto").name == "process"
    assert "isolates nothing" in caplog.text
