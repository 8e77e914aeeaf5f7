import json
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import anyio
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from wsb import Harness
from wsb.protocol.errors import InputError
from wsb.run import following, snapshots, staleness
from wsb.run.chosen_build import choose_build
from wsb.run.context import Context
from wsb.run.following import FollowingTools
from wsb.store.paths import Store
from wsb.store.pruning import drop_old_revisions
from wsb.surface.surface import Surface


@pytest.fixture
def drive(built_folder, monkeypatch):
    monkeypatch.setattr(following, "POLL_SECONDS", 0.05)
    return built_folder


def served(wsb, *, pinned=False):
    store = Store.open(wsb.home)
    return closing(FollowingTools(Context(store), choose_build(store, "depot", None), "allow", pinned=pinned))


def found(tools):
    return tools.call("find", text="S-300").text


def edit(drive):
    (drive / "south.md").write_text("Crate S-300 weighs 60 kg.\n")


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_the_next_result_tells_of_an_edit_and_the_next_after_an_update_has_it(wsb, drive):
    with served(wsb) as tools:
        assert "Warning" not in found(tools)
        edit(drive)
        stale = found(tools)
        wsb("update", "depot")
        fresh = found(tools)

    assert stale.startswith("[Warning") and "changed: south.md" in stale and "weighs 58" in stale
    assert f"Run `wsb update depot --home {wsb.home}`" in stale
    assert "weighs 60" in fresh and "Warning" not in fresh


def test_a_folder_that_goes_is_named_in_every_result_and_one_that_never_was_there_once(wsb, drive):
    with served(wsb) as tools:
        away = drive.rename(drive.with_name("away"))
        assert ["could not be checked" in found(tools) for _ in range(2)] == [True, True]
        with served(wsb) as elsewhere:
            assert ["could not be checked" in found(elsewhere) for _ in range(2)] == [True, False]
        away.rename(drive)
        assert "Warning" not in found(tools)


def test_a_large_folder_is_looked_at_between_calls_and_never_in_one(wsb, drive, monkeypatch):
    lookers = set()
    monkeypatch.setattr(staleness, "QUICK_SECONDS", 0)
    monkeypatch.setattr(staleness, "POLL_SECONDS", 0)
    with served(wsb) as tools:
        monkeypatch.setattr(
            staleness,
            "snapshot_of",
            lambda source: lookers.add(threading.current_thread()) or snapshots.snapshot_of(source),
        )
        for name in "abcd":
            (drive / "notes" / f"{name}.md").write_text("new")

        # A look that began before the patch can see the new files, so wait for a later one too.
        eventually(lambda: "notes/c.md and 1 more" in found(tools) and lookers)

    assert lookers and threading.current_thread() not in lookers


def test_a_call_in_flight_ends_on_its_own_freeze_which_clean_spares_until_then(wsb, drive, monkeypatch):
    started, may_go_on, call = threading.Event(), threading.Event(), Surface.call

    def first_is_slow(*arguments, **keywords):
        if not started.is_set():
            started.set()
            may_go_on.wait(60)
        return call(*arguments, **keywords)

    monkeypatch.setattr(Surface, "call", first_is_slow)
    (old,) = wsb.home.glob("runs/lines/builds/depot/*")
    with served(wsb) as tools, ThreadPoolExecutor() as pool:
        in_flight = pool.submit(found, tools)
        started.wait(60)
        edit(drive)
        wsb("update", "depot")
        assert "weighs 60" in found(tools)
        drop_old_revisions(Store.open(wsb.home))
        assert old.exists()
        may_go_on.set()

        assert "weighs 58" in in_flight.result()
        eventually(lambda: drop_old_revisions(Store.open(wsb.home)) is not None and not old.exists())
        assert "weighs 60" in found(tools)


def test_a_named_revision_is_kept_with_its_raw_files_through_an_update_and_a_clean(wsb, drive):
    with served(wsb, pinned=True) as tools:
        edit(drive)
        wsb("update", "depot")
        drop_old_revisions(Store.open(wsb.home))

        assert "weighs 58" in found(tools) and "with no @REVISION" in found(tools)
        assert "weighs 58" in tools.call("raw_read", file="south.md").text


def test_a_new_freeze_that_does_not_verify_is_never_served(wsb, drive):
    store = Store.open(wsb.home)
    first = choose_build(store, "depot", None)
    edit(drive)
    passages = Path(wsb("update", "depot", "--json").build["artifacts"], "passages.jsonl")
    passages.chmod(0o644)
    passages.write_text(passages.read_text().replace("60", "99"))

    with closing(FollowingTools(Context(store), first, "allow", pinned=False)) as tools:
        assert "weighs 58" in found(tools)
        wsb("build", "depot", "--run", "lines", "--rebuild", "--sandbox", "process")
        assert "weighs 60" in found(tools)


def test_over_http_a_killed_update_leaves_the_last_freeze_serving_and_the_next_one_replaces_it(wsb, drive):
    async def converse(pasted):
        async with (
            httpx2.AsyncClient(headers=pasted["headers"], trust_env=False, timeout=60) as http,
            Client(streamable_http_client(pasted["url"], http_client=http)) as client,
        ):

            async def find():
                result = await client.call_tool("find", {"text": "S-300"})
                assert result.content[0].text == result.structured_content["text"]
                return result.content[0].text

            edit(drive)
            (drive / "hang.txt").write_text("a while")
            with wsb.start("update", "depot") as update:
                logs = partial(wsb.home.glob, "runs/*/builds/*/.*/build.log")
                eventually(lambda: any("hanging" in log.read_text() for log in logs()))
                during = await find()
                update.kill()
            killed = await find()
            (drive / "hang.txt").unlink()
            wsb("update", "depot")
            return during, killed, await find()

    with wsb.start("mcp", "depot", "--http", 0, "--json") as server:
        try:
            shown = json.loads(server.stdout.readline())
            during, killed, updated = anyio.run(converse, shown["mcpServers"]["depot"])
        finally:
            server.terminate()
        said = server.stderr.read()

    assert "weighs 58" in during and "weighs 58" in killed and "wsb update depot" in killed
    assert "weighs 60" in updated and "Warning" not in updated
    assert shown["token"] in said and "Traceback" not in said
    assert server.returncode == 128 + signal.SIGTERM


def test_a_taken_port_and_a_token_that_fits_no_header_are_named(wsb, drive, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: Address already in use" in wsb("mcp", "depot", "--http", port, code=2).stderr
    monkeypatch.setenv("WSB_MCP_TOKEN", "Bearer abc")

    with pytest.raises(InputError, match="WSB_MCP_TOKEN cannot go in a header"):
        Harness(wsb.home).mcp("depot", http=0)


def test_a_token_of_ones_own_is_never_printed(wsb, drive, monkeypatch):
    monkeypatch.setenv("WSB_MCP_TOKEN", "kept-secret\n")

    def stop(listening):
        raise InputError(f"{listening} {listening.as_json()}")

    with pytest.raises(InputError, match=r"Bearer \$\{WSB_MCP_TOKEN\}") as shown:
        Harness(wsb.home).mcp("depot", http=0, on_listening=stop)
    assert "kept-secret" not in str(shown.value)
