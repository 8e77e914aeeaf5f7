"""Each limit stops a job while it runs, and is named. Every job here would end by itself in a minute."""

import pytest

from tests.support.jobs import is_sleeping, unique_sleep

MB = 10**6

BREACHES = {
    "ignores signals": ("time", {"seconds": 0.5}, "import signal; signal.signal(15, signal.SIG_IGN)"),
    "one large object": ("memory", {"memory": 80 * MB}, "held = b'x' * 200_000_000"),
    "a full /tmp": (
        "memory",
        {"memory": 80 * MB},
        "for n in range(200): (tmp / str(n)).write_bytes(b'x' * 1_000_000)",
    ),
    "many processes": (
        "processes",
        {"processes": 20},
        "for _ in range(30): subprocess.Popen(['sleep', '60'])",
    ),
    "many threads": (
        "processes",
        {"processes": 20},
        "import threading\nfor _ in range(30): threading.Thread(target=time.sleep, args=[60]).start()",
    ),
    "large output": ("bytes", {"bytes": MB}, "for n in 'abc': (out / n).write_bytes(b'x' * 400_000)"),
    "a sparse file": ("bytes", {"bytes": MB}, "open(out / 'holes', 'w').truncate(100_000_000)"),
    "a deleted file that is still open": (
        "bytes",
        {"bytes": MB},
        "held = open(out / 'gone', 'wb'); os.unlink(out / 'gone'); held.write(b'x' * 2_000_000)",
    ),
    "many files": ("files", {"files": 50}, "for n in range(60): (out / str(n)).touch()"),
    "deep folders": ("files", {}, "os.chdir(out)\nfor _ in range(100): os.mkdir('d'); os.chdir('d')"),
    "a flood of text": ("log", {"log_bytes": 10_000}, "print('x' * 100_000)"),
}


@pytest.mark.parametrize("breach", BREACHES)
def test_a_job_is_stopped_at_the_limit_that_it_passes(run, breach):
    limit, budget, source = BREACHES[breach]

    ran = run(f"{source}\ntime.sleep(60)\nprint('not stopped')", budget=budget)

    assert ran.outcome.limit == limit, ran.printed
    assert ran.outcome.exit_code == 137
    assert list(ran.job.out.iterdir()) == []
    assert ran.job.log.stat().st_size < ran.job.budget.log_bytes + 100


def test_output_past_the_limit_is_caught_when_the_job_ends_at_once(run):
    ran = run("(out / 'big').write_bytes(b'x' * 1001); os._exit(0)", budget={"bytes": 1000})

    assert ran.outcome.limit == "bytes"


def test_output_of_exactly_the_limit_passes(run):
    ran = run("(out / 'full').write_bytes(b'x' * 1000); time.sleep(0.2)", budget={"bytes": 1000, "files": 1})

    assert ran.outcome.ok


def test_memory_that_forked_children_share_is_counted_once(run):
    source = """
        held = b"x" * 60_000_000
        for _ in range(4):
            if os.fork() == 0:
                time.sleep(0.5)
                os._exit(0)
        os.wait()
    """

    assert run(source, budget={"memory": 200 * MB}).outcome.ok


@pytest.mark.parametrize(("ending", "limit"), [("", None), ("time.sleep(60)", "time")])
def test_no_daemon_outlives_its_job(run, ending, limit):
    duration = unique_sleep()
    start = f"subprocess.run(['sh', '-c', 'sleep {duration} &'], start_new_session=True); print('started')"

    ran = run(f"{start}\n{ending}", budget={"seconds": 2 if limit else 60})

    assert (ran.outcome.limit, ran.printed) == (limit, "started\n")
    assert not is_sleeping(duration)
