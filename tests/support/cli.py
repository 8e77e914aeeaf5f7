"""Run the real `wsb` command on a store of the test's own."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from wsb.cli.app import run
from wsb.models.providers import PROVIDERS

MODEL_VARIABLES = {
    *("WSB_API_BASE", "WSB_API_FORMAT", "WSB_API_HEADERS"),
    *(
        name
        for provider in PROVIDERS
        for name in (provider.base_variable, provider.headers_variable, *provider.key_variables)
    ),
}
# Each command reads these anew. Any other may be cached by wsb or by a library, so it takes a new process.
READ_EACH_TIME = {*MODEL_VARIABLES, "WSB_HOME", "WSB_SEAL_KEY_FILE"}


@dataclass
class Done:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not JSON")

        return json.loads(self.stdout, parse_constant=refuse)

    @property
    def result(self):
        (result,) = self.json["results"]
        return result

    @property
    def build(self):
        (build,) = self.json["builds"]
        return build


class Wsb:
    """A command runs in the test's own process, unless it has to have one of its own or asks for one."""

    def __init__(self, folder: Path):
        self.folder = folder
        self.home = folder / ".wsb"
        self._inherited = {name: value for name, value in os.environ.items() if name not in MODEL_VARIABLES}
        self.environment = self._inherited | {"WSB_HOME": str(self.home)}

    def __call__(self, *args, code=0, env=None, own_process=False):
        """Run to the end, and check the exit code (unless it is None) and that no traceback is shown."""
        environment = self.environment | (env or {})
        changed = {name for name, _ in environment.items() ^ self._inherited.items()}
        if own_process or changed - READ_EACH_TIME or threading.current_thread() != threading.main_thread():
            process = self.start(*args, env=env)
            stdout, stderr = process.communicate(timeout=600)
            done = Done(process.returncode, stdout, stderr)
        else:
            done = self._run_here(args, environment)
        assert "Traceback (most recent call last)" not in done.stderr, done.stderr
        assert code in (None, done.code), f"exit {done.code}\n{done.stdout}\n{done.stderr}"
        return done

    def _run_here(self, args, environment):
        with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
            with (
                chdir(self.folder),
                patch.dict(os.environ, environment, clear=True),
                _redirected("stdout", 1, stdout, errors="strict"),
                _redirected("stderr", 2, stderr, errors="backslashreplace"),
            ):
                code = run(list(map(str, args)))
            stdout.seek(0)
            stderr.seek(0)
            return Done(code, stdout.read(), stderr.read())

    def start(self, *args, env=None):
        return subprocess.Popen(
            [sys.executable, "-m", "wsb", *map(str, args)],
            cwd=self.folder,
            env=self.environment | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )


@contextmanager
def _redirected(name, descriptor, file, errors):
    """The descriptor too, so that what a child or a native library prints is seen as a user would see it."""
    earlier = os.dup(descriptor)
    os.dup2(file.fileno(), descriptor)
    try:
        with (
            open(descriptor, "w", buffering=1, encoding="utf-8", errors=errors, closefd=False) as stream,
            patch.object(sys, name, stream),
        ):
            yield
    finally:
        os.dup2(earlier, descriptor)
        os.close(earlier)
