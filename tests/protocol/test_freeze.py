import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.needs import need_program
from wsb.protocol.errors import ArtifactError
from wsb.protocol.freeze import BATCH_BYTES, DEEPEST_FOLDER, changes, freeze, manifest_of

COREUTILS = r"find . -type f -printf '%P\0' | LC_ALL=C sort -z | xargs -0r sha256sum -- | sha256sum"


def write(root, files):
    for path, data in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(data)
    return root


def coreutils_digest(root):
    need_program("sha256sum")
    return subprocess.check_output(COREUTILS, shell=True, cwd=root, text=True).split()[0]


def test_coreutils_reproduce_the_digest_and_check_the_manifest(tmp_path):
    names = ["b.txt", "B.txt", "a/b", "a.b", "a b", "报告.md", ".hidden", "-n", "back\\slash", "two\nlines"]
    big = {"big-1": b"x" * BATCH_BYTES, "big-2": b"y" * BATCH_BYTES, "empty": b""}
    root = write(tmp_path / "out", {name: name.encode() for name in names} | big)

    frozen = freeze(root)

    assert frozen.digest == coreutils_digest(root)
    subprocess.run(["sha256sum", "--check", "--quiet"], input=manifest_of(frozen.files), cwd=root, check=True)


@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(st.dictionaries(st.text("aB é.-_0", min_size=1, max_size=4), st.binary(max_size=8), max_size=6))
def test_any_set_of_names_sorts_as_coreutils_sort_it(tmp_path_factory, files):
    root = write(tmp_path_factory.mktemp("out"), {f"f{name}": data for name, data in files.items()})

    assert freeze(root).digest == coreutils_digest(root)


def test_the_digest_does_not_depend_on_where_the_folder_is(tmp_path):
    root = write(tmp_path / "out", {"a/x.md": b"412"})

    assert freeze(root) == freeze(shutil.copytree(root, tmp_path / ".moved" / "elsewhere"))


def test_each_change_is_named(tmp_path):
    root = write(tmp_path, {"kept": b"1", "edited": b"2", "gone": b"3", "linked": b"1"})
    frozen = freeze(root)
    assert changes(root, frozen.files) == []

    write(root, {"edited": b"9", "sub/late": b"4"})
    (root / "gone").unlink()
    (root / "linked").unlink()
    (root / "linked").symlink_to("kept")

    assert changes(root, frozen.files) == [
        "changed: edited",
        "missing: gone",
        "changed: linked",
        "added: sub/late",
    ]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.symlink_to("."), "odd is a symlink"),
        (os.mkfifo, "odd is a device, pipe or socket"),
        (lambda path: os.close(os.open(bytes(path) + b"\xff", os.O_CREAT)), "name that is not UTF-8"),
        (lambda path: path.joinpath(*"d" * DEEPEST_FOLDER).mkdir(parents=True), "folders deep"),
    ],
)
def test_anything_but_a_regular_file_is_refused_by_name(tmp_path, make, message):
    make(tmp_path / "odd")

    with pytest.raises(ArtifactError, match=message):
        freeze(tmp_path)


def test_an_unreadable_file_fails_the_freeze_and_is_not_skipped(tmp_path):
    write(tmp_path, {"open.md": b"1", "shut.md": b"2"})
    (tmp_path / "shut.md").chmod(0)
    script = "import sys, pathlib, wsb.protocol.freeze as f; f.freeze(pathlib.Path(sys.argv[1]))"
    # Root reads any file, unless it gives up that right.
    as_a_user = [need_program("setpriv"), "--bounding-set=-all"] if os.geteuid() == 0 else []

    done = subprocess.run(
        [*as_a_user, sys.executable, "-c", script, tmp_path], capture_output=True, text=True
    )

    assert "ArtifactError: shut.md cannot be read" in done.stderr
