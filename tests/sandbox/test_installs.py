"""The same contract from an installed wheel, and for a user who is not root."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

import pytest

from tests.support.images import shell_image
from tests.support.needs import CHECKOUT
from tests.support.podman import PODMAN, only_on
from tests.support.users import ORDINARY_USER, as_ordinary_user

HOST = """
import json, sys
from pathlib import Path
from wsb.protocol.builds import BuildBudget
from wsb.util.files import remove
from wsb.sandbox.choice import backend
from wsb.sandbox.job import Job
name, image, source, *hidden = sys.argv[1:]
out, log = Path("out"), Path("log")
out.mkdir()
budget = BuildBudget(seconds=30, bytes=1000)
command = [] if image else ["python", "-c", source]
outcome = backend(name).run(Job(command, out, log, budget, image or None, hidden=list(map(Path, hidden))))
remove(out)
print(json.dumps([outcome.limit, log.read_text()]))
"""


def run_host(command, sandbox, source, *hidden, folder, image=""):
    arguments = [sandbox, image, source, *hidden]
    done = subprocess.run([*command, "-c", HOST, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@only_on("docker", "bubblewrap", PODMAN)
def test_an_installed_copy_hides_its_questions_and_a_store_beside_it(sandbox, tmp_path):
    venv.create(tmp_path / "venv", symlinks=True)
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    shutil.copytree(CHECKOUT / "wsb", packages / "wsb")
    (packages / "dependencies.pth").write_text(f"{sysconfig.get_path('purelib')}\n{tmp_path}\n")
    (packages / ".wsb").mkdir()
    for folder in (packages / ".wsb", tmp_path):
        (folder / "questions.jsonl").touch()
    source = (
        "import pathlib, wsb.protocol.builds as builds; print(pathlib.Path(builds.__file__).resolve());"
        f"print(list(pathlib.Path('{tmp_path}').rglob('questions.jsonl')))"
    )

    _, printed = run_host(
        [tmp_path / "venv/bin/python"], sandbox.name, source, packages / ".wsb", folder=tmp_path
    )

    assert printed.splitlines() == [str(packages / "wsb/protocol/builds.py"), "[]"]


@pytest.fixture
def open_folder():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        yield folder


def ordinary_python():
    return [*as_ordinary_user(), "env", "HOME=/nonexistent", sys.executable]


@only_on("docker", "bubblewrap")
def test_an_ordinary_user_can_measure_and_delete_what_a_job_locks_away(sandbox, open_folder):
    source = (
        "import os, time; print(os.getuid()); os.mkdir('/out/shut'); file = open('/out/shut/big', 'wb', 0);"
        "os.chmod('/out/shut', 0); file.write(bytes(2000)); time.sleep(60)"
    )

    limit, printed = run_host(ordinary_python(), sandbox.name, source, folder=open_folder)

    assert (limit, int(printed)) == ("bytes", os.getuid() or ORDINARY_USER)


def test_an_ordinary_user_can_delete_output_that_another_user_owns(open_folder):
    with shell_image("stat -c %u /out/made", "WORKDIR /out/made/by/docker") as image:
        assert run_host(ordinary_python(), "docker", "", folder=open_folder, image=image) == [None, "0\n"]
