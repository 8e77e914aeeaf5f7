"""Nothing keeps running after wsb, however wsb ends."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.jobs import eventually, is_sleeping, python_job, unique_sleep
from wsb.sandbox import containers
from wsb.sandbox.scratch import scratch_folder
from wsb.sandbox.stopping import StoppedError, stop_all

HOST = """
import sys
from pathlib import Path
from wsb.sandbox.choice import backend
from wsb.sandbox.job import Job
name, folder, duration = sys.argv[1:]
command = ["sh", "-c", f"setsid sleep {duration} & wait"]
backend(name).run(Job(command, Path(folder, "out"), Path(folder, "log")))
"""


@pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda each: each.name
)
def test_a_job_dies_with_the_process_that_started_it(sandbox, tmp_path, number):
    duration = unique_sleep()
    (tmp_path / "out").mkdir()
    command = [sys.executable, "-c", HOST, sandbox.name, tmp_path, duration]
    variables = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, env=variables, stderr=subprocess.DEVNULL, start_new_session=True) as host:
        started = eventually(lambda: is_sleeping(duration))
        os.killpg(host.pid, number)
        host.wait(timeout=30)  # well before the job would end by itself

    assert started
    assert eventually(lambda: not is_sleeping(duration), seconds=20)
    if sandbox.name == "docker":
        assert eventually(
            lambda: all(folder.parent != tmp_path for folder in containers.own_containers().values())
        )


def test_stop_all_kills_the_jobs_of_other_threads_and_refuses_their_next(sandbox, tmp_path):
    durations = [unique_sleep() for _ in range(3)]
    jobs = [python_job(tmp_path, f"os.execvp('sleep', ['sleep', '{each}'])") for each in durations]

    with ThreadPoolExecutor(2) as pool:
        futures = [pool.submit(sandbox.run, job) for job in jobs]
        assert eventually(lambda: is_sleeping(durations[0]) and is_sleeping(durations[1]))
        stop_all()
        assert not any(map(is_sleeping, durations))

    assert all(isinstance(future.exception(), StoppedError) for future in futures)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(sandbox.run, python_job(tmp_path, "pass")).result().ok


def test_clean_removes_only_folders_of_ours_whose_owner_is_dead(sandbox, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    dead, namesake = tmp_path / "wsb-job-dead", tmp_path / "wsb-job-notes"
    dead.mkdir()
    namesake.mkdir()
    (dead / "owner.lock").touch()

    with scratch_folder() as live:
        assert f"folder {dead}" in sandbox.clean()
        assert set(tmp_path.iterdir()) == {live, namesake}
