"""What a probing job finds under the backends that isolate."""

import os
import socket
from pathlib import Path

from tests.support.needs import CHECKOUT
from tests.support.podman import PODMAN, only_on

pytestmark = only_on("docker", "bubblewrap", PODMAN)


def test_a_job_is_not_root_and_cannot_become_it(run):
    status = run("""
        lines = Path("/proc/self/status").read_text().splitlines()
        found = {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}
        found["namespace"] = subprocess.run(["unshare", "--user", "true"]).returncode
        report(found)
    """).report

    assert "0" not in [*status["Uid"].split(), *status["Gid"].split()]
    assert {int(status[kind], 16) for kind in ("CapEff", "CapPrm", "CapBnd", "CapAmb")} == {0}
    assert status["NoNewPrivs"] == "1"
    assert status["namespace"] != 0


def test_a_job_started_by_root_cannot_read_what_only_root_may(run, tmp_path):
    private = tmp_path / "private"
    private.touch(mode=0o600)

    readable = run("report(os.access('/data/private', os.R_OK))", mounts={"/data/private": private}).report

    assert readable == (os.getuid() != 0)


def test_a_job_has_only_a_loopback_of_its_own(run):
    source = """
        import socket
        refusal = socket.socket().connect_ex(("127.0.0.1", int(sys.argv[1])))
        report([[name for _, name in socket.if_nameindex()], refusal])
    """
    with socket.create_server(("127.0.0.1", 0)) as server:
        interfaces, refusal = run(source, server.getsockname()[1]).report

    assert interfaces == ["lo"]
    assert refusal != 0


def test_a_job_can_write_only_to_out_and_to_memory(run, tmp_path):
    workspace = tmp_path / "workspace"
    workspace.mkdir()
    workspace.chmod(0o777)

    ran = run(
        """
        import wsb
        writable = []
        for folder in [*sys.argv[1:], sys.prefix, *wsb.__path__]:
            try:
                Path(folder, "probe").touch()
                writable.append(folder)
            except OSError:
                pass
        report(writable)
        """,
        *("/", "/workspace", "/spec", "/usr/lib", "/etc", "/dev", "/out", "/tmp", "/dev/shm"),
        mounts={"/workspace": workspace},
        files={"/spec/unit.json": b"{}"},
    )

    assert ran.report == ["/out", "/tmp", "/dev/shm"]


def test_a_job_sees_no_checkout_no_question_and_no_process_of_the_host(run, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(CHECKOUT))
    (tmp_path / "questions.jsonl").touch()
    secrets = [*CHECKOUT.glob("wsb/datasets/demo/*/questions.jsonl"), tmp_path / "questions.jsonl"]
    assert len(secrets) > 1

    ran = run(
        "report([list(filter(os.path.exists, sys.argv[1:])), sum(map(str.isdigit, os.listdir('/proc')))])",
        *secrets,
        CHECKOUT / "pyproject.toml",
        CHECKOUT / "tests",
        Path("/etc/profile"),
    )

    visible, processes = ran.report
    assert visible == []
    assert processes <= 2


def test_hidden_paths_are_masked_under_a_mount(run, tmp_path):
    code = tmp_path / "code"
    (code / ".wsb/sealed").mkdir(parents=True)
    for name in (".wsb/sealed/gold", "seal.key", "module.py"):
        (code / name).write_text(f"text of {name}")
    (tmp_path / "alias").symlink_to(code / ".wsb")

    ran = run(
        "report([path.read_text() for path in Path('/code').rglob('*') if path.is_file()])",
        mounts={"/code": code},
        hidden=[tmp_path / "alias", code / ".wsb/sealed", code / "seal.key", code / "absent"],
    )

    assert ran.report == ["text of module.py"]
