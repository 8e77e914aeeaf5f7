import pytest

from wsb.run.executors import Threads, default_jobs


@pytest.mark.parametrize(("jobs", "tasks", "threads"), [(1, 10, 8), (4, 10, 2), (4, 1, 8), (16, 20, 1)])
def test_the_cores_are_shared_among_the_units_that_run_at_once(monkeypatch, jobs, tasks, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")

    assert Threads(jobs).threads_each(tasks) == threads


def test_one_core_builds_one_unit_at_a_time(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")

    assert default_jobs() == 1
