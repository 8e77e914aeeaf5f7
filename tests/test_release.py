"""The package as a user gets it: installed outside the checkout, from a wheel or a git URL."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from tests.support.cli import Wsb
from tests.support.needs import CHECKOUT, need_program, need_sandbox
from tests.support.users import ORDINARY_USER, as_ordinary_user
from wsb.models.weights import DEFAULT_EMBEDDER, fetch_weights

PYTHON = Path(sys._base_executable).resolve()

# Builds as `adaptive` does, and fails if the sandbox had to compile a library to do so.
PROBE = """
import os, sys
from wsb.util.startup import start_lean

def build(workspace, out, unit):
    start_lean()
    from wsb.builders import adaptive
    adaptive.build(workspace, out, unit)
    caches = {vars(module).get("__cached__") or "" for module in list(sys.modules.values())}
    compiled = sorted(cache for cache in caches if "-packages/" in cache and not os.path.exists(cache))
    assert len(compiled) < 30, compiled
"""


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """By way of the source distribution, as a release is made."""
    folder = tmp_path_factory.mktemp("dist")
    run(need_program("uv"), "build", "--out-dir", folder, CHECKOUT)
    return next(folder.glob("*.whl"))


@pytest.fixture
def git_url():
    need_program("git")
    return f"git+{CHECKOUT.as_uri()}"


@pytest.fixture
def folder():
    """One that another user can enter, unlike pytest's."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o777)
        yield Path(name)


def install_with_uv(source, folder):
    places = {"UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
    run(
        need_program("uv"), "tool", "install", "--python", PYTHON, source, cwd=folder, env=os.environ | places
    )
    return folder / "bin/wsb"


def install_with_pip(source, folder):
    run(PYTHON, "-m", "venv", folder / "venv")
    run(folder / "venv/bin/pip", "install", source, cwd=folder)
    return folder / "venv/bin/wsb"


def machine_with(sandbox, folder):
    """The variables of a new home folder, on a machine whose best sandbox is this one."""
    shutil.copytree(fetch_weights(DEFAULT_EMBEDDER), folder / "models" / DEFAULT_EMBEDDER)
    environment = Wsb(folder).environment | {"HOME": str(folder), "WSB_MODELS": str(folder / "models")}
    if need_sandbox(sandbox) != "docker":
        environment["DOCKER_HOST"] = f"unix://{folder}/absent.sock"
    if sandbox == "process":
        environment["PATH"] = str(folder / "bin")
    return environment


@pytest.mark.slow
def test_the_wheel_holds_every_file_of_the_package_and_nothing_beside_it(wheel):
    tracked = run(need_program("git"), "ls-files", "-z", "wsb", cwd=CHECKOUT).stdout.split("\0")[:-1]

    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}

    assert names >= {*tracked, "wsb/py.typed", "wsb/workflows/shipped/single.md"}
    assert names >= {"wsb/datasets/demo/freight/questions.jsonl", "wsb/report/templates/parts.html"}
    assert all(name.startswith("wsb/") and "__pycache__" not in name for name in names)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("install", "source", "sandbox", "ordinary"),
    [
        pytest.param(install_with_uv, "wheel", "docker", False, id="uv-wheel-docker"),
        pytest.param(install_with_uv, "git_url", "process", False, id="uv-git-neither"),
        pytest.param(install_with_pip, "wheel", "bubblewrap", True, id="pip-wheel-bubblewrap-ordinary"),
        pytest.param(install_with_pip, "git_url", "docker", True, id="pip-git-docker-ordinary"),
    ],
)
def test_an_installed_copy_runs_the_demo(install, source, sandbox, ordinary, folder, request):
    environment = machine_with(sandbox, folder)
    program = install(request.getfixturevalue(source), folder)
    command = [*as_ordinary_user(), program] if ordinary else [program]

    done = run(*command, "run", "demo", "--json", cwd=folder, env=environment)
    run(*command, "report", "--html", "report.html", cwd=folder, env=environment)

    document = json.loads(done.stdout)
    assert {(build["status"], build["sandbox"]) for build in document["builds"]} == {("frozen", sandbox)}
    assert [result["micro"]["answer"] > 0 for result in document["results"]] == [True] * 4
    assert ("isolates nothing" in done.stderr) == (sandbox == "process")
    assert (folder / "report.html").stat().st_uid == (os.getuid() or ORDINARY_USER * ordinary)


@pytest.mark.slow
def test_an_install_with_no_bytecode_does_not_compile_its_libraries_in_each_build(wheel, folder):
    environment = machine_with("bubblewrap", folder)
    program = install_with_uv(wheel, folder)
    assert not list(folder.glob("tools/*/lib/*/site-packages/lancedb/__pycache__"))
    (folder / "probe.py").write_text(PROBE)
    flags = ["--builder", "probe.py:build", "--builder-option", f"weights={DEFAULT_EMBEDDER}"]

    done = run(program, "build", "demo_freight", *flags, "--json", cwd=folder, env=environment)

    assert json.loads(done.stdout)["builds"][0]["status"] == "frozen"
