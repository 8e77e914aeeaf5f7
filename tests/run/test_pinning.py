import shutil

import pytest

from wsb.builders.registry import BUILTINS
from wsb.run.pinning import builtin_code
from wsb.util.code_digest import PACKAGE, code_digest

FORMAT_1_PIN = "0b09cd1ba16b3ebc8c4e30313a92880f3c1da8b3849335e8325ca133dcc673ba"
TINY = {
    "main.py": """
import json
from wsb.sizes import SIZE, Shape
from wsb.unused import nothing

def build(out: Shape) -> None:
    'Write it.'
    from wsb.helpers import lazily
    out.write(json.dumps([SIZE, lazily(), "wsb.child", f"wsb.formats.{out}"]))

def other():
    return 1
""",
    "sizes.py": "SIZE = 10\nLIMIT = 20\nprint('loaded')\nclass Shape:\n    sides = 3\n",
    "helpers.py": "class Form:\n    'A form.'\n    a: int\n\ndef lazily():\n    return Form()\n",
    "unused.py": "def nothing():\n    return 5\n",
    "child.py": "if __name__ == '__main__':\n    print(6)\n",
    "formats/csv.py": "SEPARATOR = ';'\n",
}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def digest_of(folder, *edits):
    for name, text in TINY.items():
        for old, new in edits:
            text = text.replace(old, new)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return code_digest("wsb.main:build", folder)


@pytest.mark.parametrize(
    ("edit", "matters"),
    [
        (("SIZE = 10", "SIZE = (\n  10  # why\n)"), False),
        (("Write it.", "Writes."), False),
        (("A form.", "The form."), False),
        (("out: Shape) -> None", "out) -> int"), False),
        (("sides = 3", "sides = 4"), False),
        (("LIMIT = 20", "LIMIT = 21"), False),
        (("return 1", "return 2"), False),
        (("return 5", "return 7"), False),
        (("SIZE = 10", "SIZE = 11"), True),
        (("SIZE = 10", "SIZE = 10.0"), True),
        (("import json", "import ujson as json"), True),
        (("'loaded'", "'ready'"), True),
        (("a: int", "a: str"), True),
        (("print(6)", "print(8)"), True),
        (("';'", "','"), True),
    ],
)
def test_only_code_that_can_run_is_in_the_digest(tmp_path, edit, matters):
    assert any(edit[0] in text for text in TINY.values())
    assert (digest_of(tmp_path / "before") != digest_of(tmp_path / "after", edit)) == matters


def test_a_docstring_counts_where_a_model_is_shown_it(tmp_path):
    shown = ("Form()", "Form.model_json_schema()")

    assert digest_of(tmp_path / "before", shown) != digest_of(tmp_path / "after", shown, ("A form.", "Ours."))


def changed_by(tmp_path, additions):
    """The built-in Builders whose pin changes when text is added to files of the package."""
    copy = shutil.copytree(PACKAGE, tmp_path / "wsb", ignore=shutil.ignore_patterns("__pycache__"))
    for pattern, text in additions.items():
        files = list(copy.glob(pattern))
        assert files
        for file in files:
            file.write_text(file.read_text() + text)
    return {name for name in BUILTINS if builtin_code(name, copy).pin != builtin_code(name).pin}


def test_comments_and_code_that_no_builder_runs_change_no_pin(tmp_path):
    folders = ("worker/offline", "report", "scoring", "run", "cli")
    elsewhere = {f"{folder}/**/*.py": "print(1)\n" for folder in folders}

    assert changed_by(tmp_path, {"**/*.py": "# A comment.\n"} | elsewhere) == set()


@pytest.mark.parametrize(
    ("file", "builders"),
    [
        ("readers/formats/pdf/document.py", set(BUILTINS) - {"raw"}),
        ("agents/python_cell.py", {"research"}),
        ("worker/model.py", {"agent"}),
        ("workflows/shipped/model-analyze-verify.md", {"modeler"}),
    ],
)
def test_a_change_rebuilds_the_builders_that_use_it(tmp_path, file, builders):
    assert changed_by(tmp_path, {file: "print(1)\n"}) == builders


def test_raw_keeps_the_pin_that_it_has_in_stores_of_format_1():
    assert builtin_code("raw").pin == FORMAT_1_PIN
