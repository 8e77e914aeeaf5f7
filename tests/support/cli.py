"""Run the real `wsb` command on a store of the test's own."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

MODEL_VARIABLES = ("WSB_API_BASE", "WSB_API_KEY", "OPENAI_BASE_URL", "OPENAI_API_KEY")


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
    def __init__(self, folder: Path):
        self.folder = folder
        self.home = folder / ".wsb"
        inherited = {name: value for name, value in os.environ.items() if name not in MODEL_VARIABLES}
        self.environment = inherited | {"WSB_HOME": str(self.home)}

    def __call__(self, *args, code=0, env=None):
        """Run to the end, and check the exit code (unless it is None) and that no traceback is shown."""
        process = self.start(*args, env=env)
        stdout, stderr = process.communicate(timeout=600)
        assert "Traceback (most recent call last)" not in stderr, stderr
        assert code in (None, process.returncode), f"exit {process.returncode}\n{stdout}\n{stderr}"
        return Done(process.returncode, stdout, stderr)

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
