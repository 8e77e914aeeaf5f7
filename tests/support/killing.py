"""Kill this test's own child processes, as the OOM killer would."""

import threading
from contextlib import contextmanager, suppress
from unittest.mock import patch

import psutil

from wsb.children.process import Child

ENGINE, READER, BUILDER = "wsb.surface.engines.child", "wsb.readers.child", "wsb.builders.entry"


@contextmanager
def before_each_request(action):
    """Call `action(process, request)` when a child is about to be asked, or with None as it starts."""
    start, ask = Child._start, Child.ask

    def started(child):
        action(process := start(child), None)
        return process

    def asked(child, request, *more):
        action(child.process, request)
        return ask(child, request, *more)

    with patch.object(Child, "_start", started), patch.object(Child, "ask", asked):
        yield


@contextmanager
def killing_children(step, times):
    """Kill the children that reach a step: `start`, `read` for a raw file, or an engine's method."""
    killed = []

    def kill(process, request):
        reached = "start" if request is None else "read" if isinstance(request, dict) else request[1]
        if reached == step and len(killed) < times:
            killed.append(process.pid)
            process.kill()

    with before_each_request(kill):
        yield killed


@contextmanager
def killing_descendants(module, times):
    """Kill the descendants that run a module, as soon as each is seen. It also reaches into a sandbox."""
    killed, over = set(), threading.Event()

    def watch():
        while len(killed) < times and not over.wait(0.02):
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if process.cmdline()[1:4] == ["-P", "-m", module] and len(killed) < times:
                        process.kill()
                        killed.add(process.pid)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield killed
    finally:
        over.set()
        watcher.join()
