"""The options of `wsb challenge`. What could change a score is in the challenge's file instead."""

from pathlib import Path
from typing import Annotated

from wsb.options.base import Flag
from wsb.options.groups import SandboxOptions, SpendingOptions


class ChallengeOptions(SandboxOptions, SpendingOptions):
    out: Annotated[Path, Flag("The folder to publish.", "DIR")] = Path("public")
    key: Annotated[Path | None, Flag("An Ed25519 key. Default: the store's own.", "PRIVATE")] = None
    jobs: Annotated[
        int | None, Flag("Units side by side. Default: one a core, up to 4.", min=1, max=1024)
    ] = None
    concurrency: Annotated[int, Flag("Questions at the model at once.", min=1, max=1024)] = 8
    dry_run: Annotated[bool, Flag("Say what is new, and the most that it can cost.")] = False
    init: Annotated[bool, Flag("Write FILE, with terms to start from, and run nothing.")] = False
