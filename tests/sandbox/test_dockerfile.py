"""The images for hosts that cannot mount their own Python: the Dockerfile's, and the one that wsb builds."""

import json
import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.images import built_image, docker, python_image
from tests.support.jobs import Ran, python_job
from tests.support.needs import CHECKOUT, need_program
from tests.support.scripted import ScriptedServer
from wsb.sandbox.choice import backend

pytestmark = pytest.mark.slow

WITH_WHEELS = "ARG BASE\nFROM $BASE\nCOPY wheels /wheels\nENV PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels\n"
# The engine then seems to be in a virtual machine.
ON_ANOTHER_KERNEL = """
import platform, sys
platform.release = lambda: "another"
from wsb.cli.app import main
sys.exit(main())
"""
PROBE = """
import json, os, urllib.request, wsb
from pathlib import Path

def build(workspace, out, unit):
    models = urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/models").status
    print(json.dumps([wsb.__path__[0], list(map(str, Path("/opt").rglob("questions.jsonl"))), models]))
    Path(out, "notes.md").write_text("Built.")
"""


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """Python with the wheels, so that a build needs no network."""
    folder = tmp_path_factory.mktemp("base")
    locked = folder / "locked.txt"
    export = ["export", "--quiet", "--frozen", "--no-dev", "--no-emit-project", "-o", locked]
    subprocess.run([need_program("uv"), *export], cwd=CHECKOUT, check=True)
    download = [sys._base_executable, "-m", "pip", "download", "--quiet", "--dest", folder / "wheels"]
    subprocess.run([*download, "--no-deps", "-r", locked], check=True)
    subprocess.run([*download, "uv", "hatchling", "editables"], check=True)
    (folder / "Dockerfile").write_text(WITH_WHEELS)
    with built_image(folder, python_image()) as tag:
        yield tag


@pytest.fixture(scope="module")
def image(base):
    with built_image(CHECKOUT, base) as tag:
        yield tag


def test_the_image_runs_the_command(image):
    printed = docker("run", "--rm", "--network=none", image, "run", "demo", "--builder", "raw", "--json")

    assert '"complete": true' in printed


def test_a_built_in_builder_runs_in_the_image(image, wsb):
    options = ["--builder", "fixed", "--builder-option", "embedder=none", "--sandbox", "docker", "--json"]

    done = wsb("build", "demo_freight", *options, env={"WSB_RUNTIME_IMAGE": image})

    assert done.build["status"] == "frozen" and done.build["bytes"] > 0


def test_a_job_in_the_image_cannot_see_the_demos_questions(image, tmp_path, monkeypatch):
    monkeypatch.setenv("WSB_RUNTIME_IMAGE", image)
    job = python_job(
        tmp_path, "import wsb; report([wsb.__path__[0], os.listdir(wsb.__path__[0] + '/datasets')])"
    )

    assert Ran(job, backend("docker").run(job)).report == ["/opt/wsb/wsb", []]


def run_elsewhere(python, wsb, *arguments, **variables):
    command = [python, "-c", ON_ANOTHER_KERNEL, *arguments]
    return subprocess.run(
        command, cwd=wsb.folder, env=wsb.environment | variables, capture_output=True, text=True
    )


def test_an_installed_wheel_builds_its_own_image_once_for_each_version(base, wsb, tmp_path):
    venv.create(tmp_path / "venv", symlinks=True)
    python = tmp_path / "venv/bin/python"
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    uv = need_program("uv")
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", tmp_path], cwd=CHECKOUT, check=True)
    subprocess.run(
        [uv, "pip", "install", "-q", "--no-deps", "-p", python, *tmp_path.glob("*.whl")], check=True
    )
    (tmp_path / "probe.py").write_text(PROBE)
    images = []

    def build(*options):
        arguments = ["build", "demo_freight", "--json", *options]
        done = run_elsewhere(python, wsb, *arguments, WSB_BASE_IMAGE=base, **server.environment)
        images.extend(re.findall(r"Building (wsb-runtime:\w+) from", done.stderr))
        assert done.returncode == 0, done.stdout + done.stderr
        (record,) = json.loads(done.stdout)["builds"]
        assert (record["status"], record["sandbox"]) == ("frozen", "docker")
        return Path(record["log"]).read_text()

    try:
        with ScriptedServer("unused") as server:
            probed = build("--builder", "probe.py:build", "--builder-model", "scripted")
            assert json.dumps(["/opt/wsb/wsb", [], 200]) in probed.splitlines()
            build("--builder", "fixed", "--builder-option", "embedder=none")
            assert len(images) == 1

            (packages / "wsb/added.py").touch()
            build("--builder", "raw")
            assert len(set(images)) == 2
    finally:
        for tag in images:
            docker("rmi", tag)


def test_an_image_that_cannot_be_built_is_explained_and_nothing_runs_unisolated(wsb, tmp_path):
    (tmp_path / "Dockerfile").write_text("ARG BASE\nFROM $BASE\nENV PIP_NO_INDEX=1\n")
    with built_image(tmp_path, python_image()) as bare:
        arguments = ["build", "demo_freight", "--builder", "raw"]
        done = run_elsewhere(sys.executable, wsb, *arguments, WSB_BASE_IMAGE=bare, PATH=str(tmp_path))

    assert done.returncode != 0 and "Traceback" not in done.stderr
    assert re.search("could not be built: .*blake3.*WSB_BASE_IMAGE.*--sandbox process", done.stderr), (
        done.stderr
    )
