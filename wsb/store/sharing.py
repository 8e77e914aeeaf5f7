"""Store a file once, however many workspaces and freezes hold it, by hard links; and let others read it."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from wsb.protocol.digests import sha256_file
from wsb.protocol.units import HashedFile
from wsb.util.files import replacing


def link_or_copy(source: str | Path, target: str | Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # some file systems have no hard links
        shutil.copy(source, target)


def share_equal_files(
    folder: Path, files: Sequence[HashedFile], earlier_folder: Path, earlier_files: Sequence[HashedFile]
) -> None:
    """Replace each file that an earlier freeze holds too, under any name, with a link to that one."""
    earlier = {file.sha256: earlier_folder / file.path for file in earlier_files}
    for file in files:
        if not (file.size and (twin := earlier.get(file.sha256))):
            continue
        own = folder / file.path
        with suppress(OSError):  # it then keeps its own copy
            # Links share a mode, and the twin may have been damaged since it was frozen.
            if _kind_and_rights(twin) == _kind_and_rights(own) and sha256_file(twin) == file.sha256:
                with replacing(own) as link:
                    os.link(twin, link)


def share_as_umask_allows(folder: Path) -> None:
    """A Builder may leave files that only their owner can read. With no `a`, chmod heeds the umask."""
    subprocess.run(["chmod", "-R", "+rX", folder], env={"PATH": os.defpath}, capture_output=True, check=False)


def _kind_and_rights(path: Path) -> int:
    """Leave out the rights of other users, which are widened when a sandbox is shown the file."""
    return path.lstat().st_mode & ~0o077
