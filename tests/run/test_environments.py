import json
import os
import shutil
import stat
import tarfile
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from types import SimpleNamespace

import pytest
from filelock import FileLock

from tests.support.cli import Wsb
from tests.support.needs import need_sandbox
from tests.support.scripted import ScriptedServer
from tests.support.wheels import serving_index, write_wheel
from wsb.protocol.builds import BuildBudget, BuilderSpec, UnitSpec
from wsb.protocol.errors import InputError
from wsb.run.builders import resolve_builder
from wsb.run.environments import environments_folder, install, remove_half_made, resolve
from wsb.run.launch import builder_job, check_sandbox, run_builder
from wsb.sandbox.choice import NAMES, backend

UNIT = UnitSpec(id="unit", track="task", role="", budget=BuildBudget(seconds=60), files=(), workspaces=())
HEADER = "# /// script\n# dependencies = {}\n# ///\n"
PROBE = """
import json, os, subprocess, sys, urllib.request
from importlib.util import find_spec
from pathlib import Path

import tiny, base
from kit.names import NAME
from wsb import UnitSpec

def build(workspace, out, unit):
    body = json.dumps({"messages": [{"role": "user", "content": "Hello"}]}).encode()
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    found = {
        "versions": [tiny.VERSION, base.VERSION],
        "sibling": NAME,
        "unit": isinstance(unit, UnitSpec),
        "hosts": [name for name in ("duckdb", "psutil", "pip") if find_spec(name)],
        "script": subprocess.check_output(["tiny-hello"], text=True),
        "data": Path(sys.prefix, "share/tiny.txt").read_text(),
        "links": Path(tiny.__file__).with_name("words.txt").stat().st_nlink,
        "pth": sys.tiny_pth,
        "compiled": os.path.exists(tiny.__spec__.cached),
        "gateway": urllib.request.urlopen(url, body).status,
    }
    (out / "found.json").write_text(json.dumps(found))
"""
NOTES = """
import helper, tiny

def build(workspace, out, unit):
    (out / "notes.md").write_text(f"{helper.WORD} {tiny.VERSION}")
"""


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """An index and a cache folder for all tests, since each environment takes a second to compile."""
    folder = tmp_path_factory.mktemp("environments")
    wheels, ran = folder / "index", folder / "ran-on-the-host"
    # In a job of the process sandbox, this runs as it should.
    trace = f"import os, sys; sys.prefix.endswith('/own/python') or os.system('touch {ran} 2>/dev/null')"
    files = {
        "tiny/cli.py": "def main(): print('hello')",
        "tiny/words.txt": "a word",
        "tiny/unfinished.py": "def (",
        "tiny-1.0.data/data/share/tiny.txt": "data",
        "tiny.pth": f"{trace}; sys.tiny_pth = True\n",
        **dict.fromkeys(("sitecustomize.py", "compileall.py"), trace),
    }
    write_wheel(wheels, "tiny", files=files, requires=["base"], scripts="tiny-hello = tiny.cli:main")
    write_wheel(wheels, "base", "2.0")
    with serving_index(wheels) as (url, asked):
        yield SimpleNamespace(folder=folder, wheels=wheels, url=url, asked=asked, ran=ran)


@pytest.fixture(autouse=True)
def index(shared, monkeypatch):
    for name in [name for name in os.environ if name.startswith("UV_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("UV_DEFAULT_INDEX", shared.url)
    monkeypatch.setenv("XDG_CACHE_HOME", str(shared.folder / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(shared.folder / "config"))
    umask = os.umask(0o077)
    yield shared
    os.umask(umask)
    assert not shared.ran.exists()


@pytest.fixture
def wsb(index, tmp_path, write):
    wsb = Wsb(tmp_path)
    write("drive/a.md", "Freight was 412 t.")
    write("quiz.csv", "Question,Answer\nHow much freight?,412\n")
    wsb("import", "folder", "drive", "--name", "drive", "--questions", "quiz.csv")
    return wsb


def own(requirements):
    return [each for each in requirements if each.startswith(("tiny", "base", "moving"))]


@pytest.mark.parametrize("sandbox", NAMES)
def test_a_builder_sees_its_own_packages_and_wsb_and_none_of_the_hosts(write, tmp_path, sandbox):
    write("kit/names.py", "NAME = 'beside'")
    write("base.py", "raise SystemExit('This stood in for the library.')")
    builder = resolve_builder(str(write("tiny.py", HEADER.format(["tiny"]) + PROBE)), None, {}, "scripted")
    out, log = write("out/found.json").parent, tmp_path / "log"
    (out / "found.json").unlink()
    settings = {"workspace": write("raw/a").parent, "scope": "", "threads": 1, "hidden": []}
    with ScriptedServer() as server:
        sandbox = backend(need_sandbox(sandbox))
        outcome = run_builder(sandbox, builder, UNIT, out=out, log=log, chat=server.chat(), **settings)

    assert outcome.ok, log.read_text()
    assert json.loads((out / "found.json").read_text()) == {
        **{"versions": ["1.0", "2.0"], "sibling": "beside", "unit": True, "hosts": [], "links": 1},
        **{"script": "hello\n", "data": "data", "pth": True, "compiled": True, "gateway": 200},
    }


def test_a_second_build_needs_no_network_and_a_mended_helper_builds_again(wsb, index, write):
    write("mine.py", HEADER.format(["tiny"]) + NOTES)
    write("helper.py", "WORD = 'old'")
    write("uv.toml", "no-index = true")

    def build(*flags):
        wsb("build", "drive", "--builder", "mine.py", "--sandbox", "process", *flags)
        return sorted(path.read_text() for path in wsb.home.rglob("notes.md"))

    assert build() == ["old 1.0"]
    index.asked.clear()
    assert build() == ["old 1.0"]
    write("helper.py", "WORD = 'new'")
    assert build() == ["new 1.0", "old 1.0"]
    assert build("--rebuild") == ["new 1.0", "new 1.0", "old 1.0"]
    assert not index.asked
    assert own(json.loads(next(wsb.home.rglob("build.json")).read_text())["builder"]["requirements"]) == [
        "base==2.0",
        "tiny==1.0",
    ]


def test_versions_stay_until_the_header_changes_and_a_stored_record_makes_them_again(index, write, tmp_path):
    def pin(dependency):
        path = write("mine.py", HEADER.format([dependency]) + "def build(*_): ...")
        return resolve_builder(str(path), None, {}, None)

    write_wheel(index.wheels, "moving", "1.0")
    first = pin("moving")
    write_wheel(index.wheels, "moving", "2.0")
    assert pin("moving") == first
    assert own(pin("moving>=2").requirements) == ["moving==2.0"]
    for kept in environments_folder().glob("versions-*"):
        shutil.rmtree(kept)
    assert pin("moving").pin != first.pin

    (tmp_path / "mine.py").unlink()
    stored = BuilderSpec.model_validate_json(first.model_dump_json())
    with ThreadPoolExecutor() as pool:  # as two commands at once
        settings = {"out": tmp_path, "log": tmp_path / "log", "threads": 1, "hidden": []}
        (packages,) = set(pool.map(lambda _: builder_job(stored, UNIT, **settings).packages, range(2)))
    assert (packages / "moving/__init__.py").read_text() == "VERSION = '1.0'\n"
    assert all(path.stat().st_mode & stat.S_IROTH for path in packages.rglob("*"))


def test_naming_wsb_adds_its_libraries_as_they_are_here_and_never_asks_the_index_for_it(index):
    write_wheel(index.wheels, "addon", requires=["worksurface-build"])
    requirements = resolve(["addon", "worksurface-build"], "mine.py")

    assert {"addon==1.0", f"lancedb=={version('lancedb')}"} <= set(requirements)
    assert not [each for each in [*requirements, *index.asked] if "worksurface" in each]


def test_a_server_has_the_packages_and_files_of_its_builder_once_its_source_is_gone(wsb, write):
    source = """
import wsb

def build(workspace, out, unit):
    wsb.add_tools(out, tools)

def tools(out):
    import tiny
    from kit import helper

    def search(query: str):
        "Find it."
        return [{"text": f"{helper.WORD} {tiny.VERSION}", "file": "a.md"}]

    return [search]
"""
    write("own/kit/helper.py", "WORD = 'Freight was 412'")
    folder = write("own/mine.py", HEADER.format(["tiny"]) + source).parent
    sandbox = ("--sandbox", need_sandbox("bubblewrap"))
    wsb("build", "drive", "--builder", "own/mine.py", *sandbox)
    shutil.rmtree(folder)
    wsb("serve", "drive", "--worker", "retrieval", *sandbox)

    assert "Freight was 412 1.0" in next(wsb.home.rglob("traces.jsonl")).read_text()


def test_a_dry_run_installs_nothing(wsb, write):
    write("mine.py", HEADER.format(["base"]) + "def build(*_): ...")
    before = set(environments_folder().glob("packages-*"))

    assert wsb("run", "drive", "--builder", "mine.py", "--dry-run", "--json").json["dry_run"]["builds"] == 1
    assert set(environments_folder().glob("packages-*")) == before


@pytest.mark.parametrize(
    ("dependency", "reason"),
    [
        ("absent", "absent was not found"),
        ("tiny>5", "tiny>5"),
        ("source", "no usable wheels"),
        ("pointer", "URL dependenc"),
        ("pydantic<2", "pydantic>=2"),
    ],
)
def test_what_does_not_resolve_gets_the_reason_of_uv_and_nothing_is_built(
    wsb, index, write, dependency, reason
):
    (index.wheels / "source").mkdir(exist_ok=True)
    with tarfile.open(index.wheels / "source/source-1.0.tar.gz", "w:gz") as source:
        source.add(write("setup.py", f"open({str(index.ran)!r}, 'w')"), "source-1.0/setup.py")
    write_wheel(index.wheels, "pointer", requires=[f"source @ {index.url}/source/source-1.0.tar.gz"])
    write("mine.py", HEADER.format([dependency]) + "def build(*_): ...")

    done = wsb("build", "drive", "--builder", "raw", "--builder", "mine.py", code=2)

    assert reason in " ".join(done.stderr.split())
    assert not list(wsb.home.rglob("build.json"))


def test_a_module_that_the_header_forgot_is_named_with_the_remedy(wsb, write):
    write("mine.py", HEADER.format(["tiny"]) + "import duckdb, base\ndef build(*_): ...")
    write("base.py", "")
    done = wsb("build", "drive", "--builder", "mine.py", "--sandbox", "process", "--json", code=1)

    assert "No module named 'duckdb'. List its package in" in done.build["reason"]
    assert "an installed library in place of" in done.stderr


@pytest.mark.parametrize("requirement", ["--index-url=x", "tiny @ file:///tiny", "tiny", "tiny==1\n-e ."])
def test_a_stored_record_can_name_only_versions(requirement):
    with pytest.raises(InputError, match="not a version of a package"):
        install([requirement], "theirs")


def test_a_failed_install_leaves_nothing_half_made():
    with pytest.raises(InputError, match="uv says"):
        install(["tiny==7"], "theirs")

    assert not remove_half_made()


def test_clean_removes_a_half_made_environment_unless_it_is_being_made(wsb):
    partial = environments_folder() / "packages-0/.0.partial"
    partial.mkdir(parents=True)
    with FileLock(partial.parent / "lock"):
        assert not remove_half_made()

    assert str(partial) in wsb("clean").stdout
    assert not partial.exists()


def test_docker_with_a_runtime_image_is_refused(monkeypatch):
    monkeypatch.setenv("WSB_RUNTIME_IMAGE", "ours")
    builder = BuilderSpec(name="mine", kind="function", reference="", pin="", requirements=("tiny==1.0",))

    with pytest.raises(InputError, match="in the image ours"):
        check_sandbox(builder, "docker")
