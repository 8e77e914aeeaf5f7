"""What only the bubblewrap backend has to get right."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from tests.support.jobs import eventually, is_sleeping, python_job, sleepers, unique_sleep
from tests.support.needs import need_sandbox
from wsb.sandbox.choice import backend


def mount_namespace(pid):
    return Path(f"/proc/{pid}/ns/mnt").readlink()


def mount_points(pid):
    return {line.split()[4] for line in Path(f"/proc/{pid}/mountinfo").read_text().splitlines()}


def test_no_layer_of_a_job_copies_all_of_the_hosts_mounts(tmp_path):
    """Bubblewrap fails to start when a mount that it copies goes away, as a container's does."""
    sandbox = backend(need_sandbox("bubblewrap"))
    duration = unique_sleep()
    job = python_job(tmp_path, f"os.execvp('sleep', ['sleep', '{duration}'])")

    with ThreadPoolExecutor(1) as pool:
        pool.submit(sandbox.run, job)
        assert eventually(lambda: is_sleeping(duration))
        family = psutil.Process().children(recursive=True)
        [sleeper] = sleepers(duration)
        pids = [each.pid for each in (sleeper, *sleeper.parents()) if each in family]
        layers = [mount_points(pid) for pid in pids if mount_namespace(pid) != mount_namespace("self")]
        sleeper.kill()

    assert "/sys" in mount_points("self") and layers
    assert not any("/sys" in layer for layer in layers)
