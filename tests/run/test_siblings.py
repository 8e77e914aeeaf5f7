import pytest

from wsb.protocol.digests import canonical, sha256
from wsb.protocol.errors import InputError
from wsb.run.builders import resolve_builder
from wsb.run.pinning import function_code

BUILD = "\ndef build(workspace, out, unit): ...\n"
FOLDER = {
    "helper.py": "import deeper",
    "deeper.py": "import helper",
    "broken.py": "def (",
    "settings.py": "from mine import build",
    "unused.py": "",
    "questions.csv": "",
    "json.py": "import unused",
    "duckdb.py": "import unused",
    "numpy/questions.csv": "",
    "kit/__init__.py": "",
    "kit/gold.json": "",
    "kit/text.py": "from . import words\nfrom .inner.deep import X",
    "kit/words.py": "",
    "kit/inner/deep.py": "from ..words import Y\nfrom ... import unused",
    "every/__init__.py": "__all__ = ['one']",
    "every/one.py": "",
    "every/two.py": "",
    "plain/part.py": "",
    "plain/other.py": "",
}


@pytest.fixture
def code_of(write):
    for name, text in FOLDER.items():
        write(name, text)
    return lambda imports, name="mine.py": function_code(f"{write(name, imports + BUILD)}:build")


@pytest.mark.parametrize(
    ("imports", "shown"),
    [
        ("import helper as h", "helper.py deeper.py"),
        ("def later():\n    from deeper import x", "helper.py deeper.py"),
        ("import broken", "broken.py"),
        ("import settings", "settings.py mine.py"),
        ("import kit", "kit/__init__.py"),
        ("from kit import text", "kit/__init__.py kit/text.py kit/words.py kit/inner/deep.py"),
        ("from every import *", "every/__init__.py every/one.py"),
        ("import plain.part", "plain/part.py"),
        ("importlib.import_module('plain.other')", "plain/other.py"),
        ("import_module('.words', package='kit')", "kit/__init__.py kit/words.py"),
        ("__import__('broken')", "broken.py"),
        ("import_module('kit/../unused'); import_module(name); import_module('x' * 300)", ""),
        (f"import {'x' * 300}", ""),
        ("import json, duckdb, numpy, questions, mine, absent", ""),
    ],
)
def test_a_builder_is_shown_the_files_that_it_imports_and_no_other(code_of, imports, shown):
    assert set(code_of(imports).files) == {f"/code/{name}" for name in ["wsb_builder.py", *shown.split()]}


def test_the_pin_follows_each_imported_file_and_no_other(code_of, write):
    before = code_of("import helper").pin
    write("unused.py", "X = 1")
    assert code_of("import helper").pin == before
    write("deeper.py", "import helper  # mended")
    assert code_of("import helper").pin != before


def test_a_file_on_its_own_keeps_the_pin_of_the_first_release(code_of):
    source = "import duckdb"
    code = code_of(source, "duckdb.py")

    assert code.pin == sha256(canonical(["build", sha256((source + BUILD).encode())]))
    assert not code.warnings


def test_a_file_that_loses_its_name_to_a_library_is_warned_of(code_of, tmp_path):
    (warning,) = code_of("import duckdb, numpy").warnings

    assert warning.endswith(f"an installed library in place of {tmp_path}/duckdb.py.")


@pytest.mark.parametrize(
    ("link", "target", "imports"),
    [
        ("leak.py", "questions.csv", "leak"),
        ("leak.py", "../unused.py", "leak"),
        ("leak", "..", "leak.unused"),
    ],
)
def test_a_link_shows_nothing_but_python_files_of_the_folder(code_of, write, link, target, imports):
    (write("own/questions.csv").parent / link).symlink_to(target)

    with pytest.raises(InputError, match="is a link to"):
        code_of(f"import {imports}", "own/mine.py")


def test_a_linked_builder_has_the_siblings_of_its_real_file(write, tmp_path):
    write("real/helper.py", "X = 1")
    (tmp_path / "real/alias.py").symlink_to("helper.py")
    (tmp_path / "mine.py").symlink_to(write("real/mine.py", "import alias" + BUILD))

    assert function_code(f"{tmp_path}/mine.py:build").files["/code/alias.py"] == b"X = 1"


@pytest.fixture
def installed(write, tmp_path, monkeypatch):
    """A plug-in and a module of its own, as `pip install .` leaves them."""
    info = "site-packages/ours-1.dist-info"
    write(f"{info}/METADATA", "Name: ours\nVersion: 1\n")
    write(f"{info}/direct_url.json", '{"url": "file:///ours", "dir_info": {}}')
    write(f"{info}/RECORD", "our_plugin.py,,\nour_tools.py,,\n")
    write(f"{info}/entry_points.txt", "[wsb.builders]\nours = our_plugin:build")
    write("site-packages/our_plugin.py", "import our_tools" + BUILD)
    write("site-packages/our_tools.py", "")
    monkeypatch.syspath_prepend(tmp_path / "site-packages")


def test_own_code_that_is_installed_and_so_not_pinned_is_warned_of(installed, write, caplog):
    for builder in ("ours", str(write("mine.py", "import our_tools, numpy" + BUILD))):
        resolve_builder(builder, None, {}, None)

        assert f"{builder} imports our_tools, installed beside wsb" in caplog.text


def test_a_plugin_that_is_mended_while_python_runs_gets_a_new_pin(installed, write):
    before = resolve_builder("ours", None, {}, None).pin
    write("site-packages/our_plugin.py", BUILD)

    assert resolve_builder("ours", None, {}, None).pin != before
