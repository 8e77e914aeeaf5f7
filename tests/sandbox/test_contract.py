"""What every backend promises to a job that behaves."""

import os
import stat

from wsb.protocol.builds import BuildBudget
from wsb.sandbox.job import Job
from wsb.sandbox.logs import last_lines
from wsb.sandbox.script import run_script
from wsb.util.files import remove


def test_a_job_reads_its_mounts_and_files_and_writes_its_output(run, tmp_path):
    folder = tmp_path / "odd: name, 数据"
    folder.mkdir()
    (folder / "a.txt").write_text("mounted")

    ran = run(
        """
        (tmp / "scratch").write_text("fine")
        report([Path(path).read_text() for path in (*sys.argv[1:], os.environ["ALL"] + "/one/a.txt")])
        """,
        "/data/one/a.txt",
        "/spec/given.txt",
        mounts={"/data/one": folder},
        files={"/spec/given.txt": b"given"},
        env={"ALL": "/data"},
    )

    assert ran.report == ["mounted", "given", "mounted"]


def test_no_variable_of_the_host_reaches_a_job(run, monkeypatch):
    monkeypatch.setenv("WSB_API_KEY", "planted-in-the-host")

    variables = run("report(dict(os.environ))").report

    assert "planted-in-the-host" not in str(variables)
    assert "OPENAI_BASE_URL" not in variables


def test_a_crash_gives_its_exit_code_and_keeps_both_streams(run):
    ran = run("print('to stdout'); print('to stderr', file=sys.stderr); sys.exit(7)")

    assert (ran.outcome.exit_code, ran.outcome.limit) == (7, None)
    assert sorted(ran.printed.splitlines()) == ["to stderr", "to stdout"]


def test_last_words_need_no_line_end(run):
    assert run("os.write(2, b'half a line'); os._exit(1)").printed == "half a line"


def test_a_job_that_kills_itself_has_crashed(run):
    outcome = run("os.kill(os.getpid(), 9)").outcome

    assert (outcome.exit_code, outcome.limit) == (137, None)


def test_a_log_is_kept_as_bytes_and_shown_leniently(run):
    ran = run(r"os.write(1, b'\xff\x1b[2J \xe4\xb8'); time.sleep(0.05); os.write(1, b'\xad')")

    assert ran.outcome.ok
    assert ran.job.log.read_bytes() == b"\xff\x1b[2J \xe4\xb8\xad"
    assert last_lines(ran.job.log) == "\ufffd[2J 中"


def test_a_long_log_keeps_its_start_and_its_end_and_fails_nothing(run):
    ran = run("print('first'); print('x' * 5_000_000); print('last')")

    assert ran.outcome.ok
    assert ran.printed.startswith("first\n") and ran.printed.endswith("last\n")
    assert "[3000012 bytes left out]" in ran.printed


def test_the_invoking_user_can_read_and_delete_what_a_job_locked(run):
    ran = run("""
        (out / "locked").mkdir()
        (out / "locked/file").write_text("kept")
        (out / "program").write_text("")
        for name, mode in [("locked/file", 0), ("locked", 0), ("program", 0o6777)]:
            (out / name).chmod(mode)
    """)

    file = ran.job.out / "locked/file"
    assert file.stat().st_uid == os.getuid() and file.stat().st_mode & stat.S_IRUSR
    assert file.read_text() == "kept"
    assert stat.S_IMODE((ran.job.out / "program").stat().st_mode) == 0o755
    remove(ran.job.out)


def test_taking_output_back_follows_no_link(run, tmp_path):
    outside = tmp_path / "outside"
    outside.touch(mode=0o400)

    assert run("(out / 'link').symlink_to(sys.argv[1])", outside).outcome.ok
    assert stat.S_IMODE(outside.stat().st_mode) == 0o400


def test_child_processes_have_the_packages_and_their_bytecode(run):
    ran = run("""
        import multiprocessing
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            assert pool.map(abs, [-1]) == [1]
        child = [sys.executable, "-I", "-v", "-c", "import wsb.protocol.builds"]
        report(subprocess.run(child, capture_output=True, text=True, check=True).stderr.splitlines())
    """)

    loaded = [line for line in ran.report if line.startswith("# code object from")]
    assert any("wsb/protocol/__pycache__/builds" in line for line in loaded)


def test_a_missing_command_is_the_jobs_failure_not_the_hosts(sandbox, tmp_path):
    (tmp_path / "out").mkdir()
    job = Job(["no-such-program"], tmp_path / "out", tmp_path / "log")

    assert sandbox.run(job).exit_code == 127
    assert "no-such-program" in job.log.read_text()


def test_a_script_runs_with_the_hosts_packages(sandbox, tmp_path):
    (tmp_path / "a.yaml").write_text("total: 412")

    result = run_script(
        sandbox,
        "import sys, yaml; print(yaml.safe_load(open(sys.argv[1]))['total'])",
        budget=BuildBudget(seconds=60),
        arguments=["/data/a.yaml"],
        mounts={"/data/a.yaml": tmp_path / "a.yaml"},
    )

    assert (result.outcome.ok, result.printed) == (True, "412\n")


def test_a_strict_umask_changes_nothing(run):
    before = os.umask(0o077)
    try:
        ran = run("report(open(sys.argv[1]).read())", "/spec/a", files={"/spec/a": b"read"})
    finally:
        os.umask(before)

    assert ran.report == "read"


def test_reports_of_progress_arrive_while_a_job_runs_and_stay_out_of_its_log(run, tmp_path):
    told, signals = [], tmp_path / "signals"
    signals.mkdir(mode=0o755)

    def on_progress(*report):
        told.append(report)
        (signals / str(len(told))).touch()

    ran = run(
        """
        for number, stream in ((1, sys.stdout), (2, sys.stderr)):
            print(f"line {number}\\nwsb-progress: {number}/2 reading files", file=stream)
            while not Path(sys.argv[1], str(number)).exists():
                time.sleep(0.01)
        """,
        "/signals",
        mounts={"/signals": signals},
        on_progress=on_progress,
    )

    assert ran.outcome.ok and told == [("reading files", 1, 2), ("reading files", 2, 2)]
    assert ran.printed == "line 1\nline 2\n"
