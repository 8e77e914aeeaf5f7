"""A child that the host ends is replaced, and no file, artifact or query is blamed for it."""

import errno
import os
import shutil
import signal
from types import SimpleNamespace

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.killing import READER, before_each_request, killing_children
from wsb.children import process
from wsb.protocol import host_faults
from wsb.protocol.errors import ArtifactError, HostError
from wsb.protocol.host_faults import HOST_TRIES, raise_if_host_fault
from wsb.readers.pool import read_batches, read_files
from wsb.readers.records import TableSource
from wsb.surface.engines import pool
from wsb.surface.errors import CallError
from wsb.surface.surface import open_surface

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


@pytest.fixture
def out(write):
    return write("out/crates.csv", "kg\n412\n").parent


def weight(surface):
    return surface.call("sql", query="FROM crates").data["rows"]


@pytest.mark.parametrize("step", ["start", "open", "query"])
def test_a_killed_engine_is_replaced_unnoticed(out, step):
    if step == "start":
        pool.QUERY_POOL.shut_down()

    with killing_children(step, times=1) as killed, open_surface(out) as surface:
        assert weight(surface) == [[412]]

    assert len(killed) == 1


def test_kills_that_recur_are_blamed_on_the_host(out):
    pool.QUERY_POOL.shut_down()

    with (
        killing_children("start", times=99) as killed,
        pytest.raises(HostError, match=r"keeps killing .*SIGKILL.* 2 GB"),
        open_surface(out),
    ):
        pass

    assert len(killed) == HOST_TRIES


@pytest.mark.slow
def test_an_artifact_is_blamed_for_a_crash_only_if_it_recurs(out):
    crashes = []

    def crash(child, request):
        if request and request[1] == "open" and crashes:
            child.send_signal(crashes.pop())

    with before_each_request(crash):
        crashes += [signal.SIGSEGV]
        with open_surface(out) as surface:
            assert weight(surface) == [[412]]
        crashes += [signal.SIGSEGV] * 2
        with pytest.raises(ArtifactError, match="crashed its parser"), open_surface(out):
            pass


@pytest.mark.slow
def test_a_late_query_is_run_again_only_if_its_child_was_held_up(out, monkeypatch):
    queries = []

    def hold_up_the_first(child, request):
        if request and request[1] == "query":
            queries.append(request[2]["query"])
            if len(queries) == 1:
                child.send_signal(signal.SIGSTOP)

    with open_surface(out) as surface, before_each_request(hold_up_the_first):
        monkeypatch.setattr(pool, "SQL_SECONDS", 0.7)
        monkeypatch.setattr(process, "_STARVED_SHARE", 0.03)  # other tests may be using the cores
        assert weight(surface) == [[412]]
        assert surface.call("sql", query=ENDLESS).text == "Stopped: it took more than 0.7 s."

    assert queries == ["FROM crates", "FROM crates", ENDLESS]


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs Linux")
def test_a_full_disk_is_no_tool_result_and_a_query_cannot_feign_one(out, tmp_path):
    with open_surface(out) as surface:
        with pytest.raises(HostError, match="no space left on device"):
            surface.save_rows("FROM crates", "/dev/full")
        for code in (errno.EMFILE, errno.ENFILE, errno.EIO):
            with pytest.raises(CallError, match=os.strerror(code)):
                surface.save_rows(f"SELECT error('{os.strerror(code)}')", tmp_path / "rows")


def test_words_about_a_full_disk_count_only_if_it_is_nearly_full(monkeypatch):
    error = RuntimeError("Could not write file: No space left on device")
    disk = SimpleNamespace(free=host_faults.SCRATCH_BYTES)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)

    raise_if_host_fault(error)
    disk.free -= 1
    with pytest.raises(HostError):
        raise_if_host_fault(error)


def test_a_raw_file_whose_reader_was_killed_is_not_remembered_as_unread(write, tmp_path):
    workspace = write("workspace/north.txt", "Crate N-100 weighs 412 kg.").parent
    (tmp_path / "empty").mkdir()

    with open_surface(tmp_path / "empty", workspace=workspace) as surface:
        with killing_children("read", times=HOST_TRIES), pytest.raises(HostError):
            surface.call("raw_read", file="north.txt")
        assert "412 kg" in surface.call("raw_read", file="north.txt").text


def test_a_file_that_crashes_each_reader_is_unread(write, tmp_path):
    write("north.txt")

    with before_each_request(lambda child, request: request and child.send_signal(signal.SIGSEGV)):
        (document,) = read_files(tmp_path, ["north.txt"])

    assert "its reader crashed" in document.problems[0].reason


@pytest.mark.slow
def test_a_large_table_goes_on_where_its_killed_reader_stopped(tmp_path):
    rows = 600_000
    pq.write_table(pa.table({"n": pa.array(range(rows), pa.int64())}), tmp_path / "a.parquet")
    others = set(psutil.Process().children())
    batches = read_batches(TableSource("databases:parquet_rows", str(tmp_path / "a.parquet"), {}))

    first = next(batches)
    (reader,) = (each for each in set(psutil.Process().children()) - others if READER in each.cmdline())
    reader.kill()

    assert pa.Table.from_batches([first, *batches])["n"].to_pylist() == list(range(rows))
