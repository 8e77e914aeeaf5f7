"""The `raw` Builder: the baseline that prepares nothing."""

from pathlib import Path

from wsb.protocol.builds import UnitSpec


def build(workspace: Path, out: Path, unit: UnitSpec) -> None:
    """Leave `out` empty, so that the Worker has only the raw files."""
