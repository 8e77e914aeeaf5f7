"""The Dockerfile's image, as hosts that cannot mount their own Python use it."""

import subprocess
import sys

import pytest

from tests.support.images import built_image, docker, python_image
from tests.support.jobs import Ran, python_job
from tests.support.needs import CHECKOUT, need_program
from wsb.sandbox.choice import backend

pytestmark = pytest.mark.slow

WITH_WHEELS = "ARG BASE\nFROM $BASE\nCOPY wheels /wheels\nENV PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels\n"


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """Built with no network, from a base that holds the wheels."""
    folder = tmp_path_factory.mktemp("base")
    locked = folder / "locked.txt"
    export = ["export", "--quiet", "--frozen", "--no-dev", "--no-emit-project", "-o", locked]
    subprocess.run([need_program("uv"), *export], cwd=CHECKOUT, check=True)
    download = [sys._base_executable, "-m", "pip", "download", "--quiet", "--dest", folder / "wheels"]
    subprocess.run([*download, "--no-deps", "-r", locked], check=True)
    subprocess.run([*download, "uv", "hatchling", "editables"], check=True)
    (folder / "Dockerfile").write_text(WITH_WHEELS)
    with built_image(folder, python_image()) as base, built_image(CHECKOUT, base) as tag:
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
