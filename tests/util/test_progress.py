import logging
import os
import pty
import sys

from wsb.util.activity import Activity
from wsb.util.progress import activity, progress


def test_the_time_left_follows_the_pace_of_the_present_stage():
    work = Activity("rag on drive")

    def after(seconds):
        return work.describe(work.started + seconds)

    assert after(30) == "working, 30 s so far"
    work.report("reading files", 0, 1200)
    assert after(30) == "reading files 0 of 1,200, 30 s so far"
    work.report("reading files", 300, 1200)
    assert after(60) == "reading files 300 of 1,200, about 3 min left"
    work.report("reading files", 1200, 1200)
    assert after(7200) == "reading files 1,200 of 1,200, still working, 2.0 h so far"
    work.report("embedding", 50, 100)  # those 50 were not timed
    work.report("embedding", 60, 100)
    assert after(20) == "embedding 60 of 100, about 80 s left"
    first, second = (work.news(work.started + 20) for _ in range(2))
    assert (first, second) == (f"reading files 1,200 of 1,200; {after(20)}", after(20))


def test_a_terminal_gets_a_bar_for_each_activity(monkeypatch, caplog):
    caplog.set_level(logging.INFO, "wsb")
    monkeypatch.setenv("TERM", "xterm")
    screen, device = pty.openpty()
    with open(screen, "rb", buffering=0) as reader, open(device, "w", encoding="utf-8") as terminal:  # noqa: PTH123
        monkeypatch.setattr(sys, "stderr", terminal)
        shown = b""
        with progress("Building", 2), activity("[bold]rag on drive") as work:
            work.report("reading files", 3, 10)
            while b"reading files 3 of 10" not in shown:
                shown += os.read(reader.fileno(), 2**16)

        assert b"[bold]rag on drive" in shown and b"0 of 2" in shown
        assert sys.stderr is terminal
