"""An update of a built-in Builder gives what a cold build gives, for less work."""

import json
from random import Random

import duckdb
import lancedb
import pytest

from tests.support.builders import run_builder, unit_spec
from tests.support.documents import write_pdf, write_xlsx
from wsb import open_surface
from wsb.builders.steps import index, readings, vectors
from wsb.readers.read import read_file

TOWNS = ["Port Ash", "Elm Cross", "Oak Ford", "Fir Hill", "Yew Bay", "Box End"]
GOODS = ["rope", "timber", "salt", "copper", "wool", "paper", "glass", "tea"]
# So few names that files often take each other's table names, and those of views.
STEMS = ["sales", "sales_2", "sales_may", "sales_june", "all_sales", "towns", "sales__grid"]
SUFFIXES = [".csv", ".csv", ".csv", ".xlsx", ".md", ".pdf", ".png"]
QUERIES = ["sales of copper in Elm Cross", "who delivers fabric", "towns"]


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Build the folder `files`, reading in this process. `build.read` lists the files last opened."""

    def read_files(root, relatives, meanwhile):
        build.read = list(relatives)
        return (read_file(root / relative, relative) for relative in relatives)

    def build(name, builder="adaptive", previous=None, **options):
        with monkeypatch.context() as patch:
            if previous:
                patch.setenv("WSB_PREVIOUS", str(previous))
            return run_builder(builder, tmp_path / "files", tmp_path / name, **options)

    monkeypatch.setattr(readings, "read_files", read_files)
    monkeypatch.setattr(index, "MIN_PART_CHARACTERS", 512)
    return build


def write(path, random):
    path.parent.mkdir(parents=True, exist_ok=True)
    sales = [["town", "good", "crates"]]
    sales += [[random.choice(TOWNS), random.choice(GOODS), random.randrange(1, 900)] for _ in range(12)]
    rows = (
        [["town", "docks"], *([town, random.randrange(9)] for town in TOWNS)]
        if "town" in path.stem
        else sales
    )
    prose = f"{random.choice(TOWNS)} ships {random.choice(GOODS)}. See {random.choice(STEMS)}."
    if path.suffix == ".csv":
        path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    elif path.suffix == ".xlsx":
        write_xlsx(path, dict(list({"North": rows, "South": rows[:7]}.items())[: random.choice([1, 2])]))
    elif path.suffix == ".pdf":
        write_pdf(path, [prose])
    else:
        path.write_bytes(b"\x89PNG\0" if path.suffix == ".png" else prose.encode())


def change(folder, random):
    files = sorted(folder.rglob("*.*"))
    old = random.choice(files) if len(files) > 5 else None
    kind = random.choice(["add", "edit", "rename", "copy", "delete"]) if old else "add"
    suffix = random.choice(SUFFIXES) if kind == "add" else old.suffix
    new = folder / random.choice("abc") / f"{random.choice(STEMS)}{suffix}"
    new.parent.mkdir(parents=True, exist_ok=True)
    if kind in ("add", "edit"):
        write(new if kind == "add" else old, random)
    elif kind == "delete":
        old.unlink()
    elif kind == "rename":
        old.rename(new)
    else:
        new.write_bytes(old.read_bytes())


def contents(out):
    """All that the tools are made from. The files' bytes differ, as DuckDB and LanceDB lay them out."""
    found = {path.name: path.read_text() for pattern in ("*.json", "*.md") for path in out.glob(pattern)}
    found["rows"] = lancedb.connect(out).open_table("documents").to_arrow().to_pylist()
    if (out / "tables.duckdb").exists():
        with duckdb.connect(out / "tables.duckdb", read_only=True) as connection:
            for (name,) in connection.execute("SHOW TABLES").fetchall():
                table = connection.sql(f'FROM "{name}" ORDER BY ALL').to_arrow_table()
                found[name] = table.schema, table.to_pylist()
    return found


def tool_results(out, folder):
    files = unit_spec(folder).files
    with open_surface(out, files=files) as surface:
        calls = [("search", {"query": query}) for query in QUERIES]
        calls += [("read", {"file": file.path}) for file in files]
        calls += [("find", {"text": "copper"}), ("tables", {}), ("graph", {"text": "sales"})]
        calls += [("sql", {"query": "SHOW TABLES"})]
        return [surface.call(name, **arguments) for name, arguments in calls]


def test_after_edits_additions_renames_and_deletions_an_update_equals_a_cold_build(build, tmp_path):
    random, folder, updated = Random(0), tmp_path / "files", None
    for step in range(5):
        for _ in range(4 if step else 12):
            change(folder, random)
        updated = build(f"update {step}", previous=updated)
        if step:
            cold = build(f"cold {step}")
            assert contents(updated) == contents(cold)

    assert tool_results(updated, folder) == tool_results(cold, folder)


def test_a_file_that_takes_the_name_of_a_table_or_a_view_moves_it_aside(build, tmp_path):
    random, folder = Random(0), tmp_path / "files"
    for name in ("b/sales_may.csv", "b/sales_june.csv", "b/towns.csv", "c/towns.csv"):
        write(folder / name, random)
    first = build("first")
    (folder / "c").rename(folder / "a")
    (folder / "a" / "all_sales.csv").write_text("note,count\nnone,1\n")

    updated = build("updated", previous=first)

    assert build.read == ["a/all_sales.csv"]
    assert {"all_sales", "all_sales_2", "towns_2"} <= contents(updated).keys()
    assert contents(updated) == contents(build("cold"))


@pytest.mark.parametrize(("builder", "embedder"), [("adaptive", vectors.ByWords), ("fixed", vectors.ByModel)])
def test_only_what_changed_or_was_unread_is_read_and_embedded(
    build, tmp_path, monkeypatch, builder, embedder
):
    random, folder = Random(0), tmp_path / "files"
    for name in ("sales_may.csv", "sales_june.csv", "towns.xlsx", "terms.pdf", "note.md", "scan.png"):
        write(folder / name, random)
    first = build("first", builder)
    (folder / "note.md").write_text("The ferry is late.")
    (folder / "terms.pdf").rename(folder / "Terms of trade.PDF")
    embedded, embed = [], embedder.embed
    monkeypatch.setattr(
        embedder, "embed", lambda self, chunks: embedded.extend(chunks) or embed(self, chunks)
    )

    updated = build("updated", builder, previous=first)

    assert build.read == ["note.md", "scan.png"]
    assert [chunk.text for chunk in embedded] == ["The ferry is late.\n"]
    assert (updated / "tables.duckdb").read_bytes() == (first / "tables.duckdb").read_bytes()
    assert contents(updated) == contents(build("cold", builder))


def test_what_a_builder_changed_after_calling_ours_is_not_reused(build, tmp_path):
    for name in ("towns.csv", "note.md"):
        write(tmp_path / "files" / name, Random(0))
    first = build("first")
    cold = contents(first)
    with duckdb.connect(first / "tables.duckdb") as connection:
        connection.execute("UPDATE towns SET docks = docks + 1")
    lancedb.connect(first).open_table("documents").update(values={"vector": [1.0] * 384})

    assert contents(build("updated", previous=first)) == cold
    assert contents(build("in a subfolder", previous=tmp_path)) == cold


def test_an_edit_leaves_most_of_the_index_as_it_was(build, tmp_path):
    random, folder = Random(0), tmp_path / "files"
    for number in range(150):
        write(folder / f"{number}.md", random)
    first = build("first")
    (folder / "70.md").write_text("The ferry is late.")

    updated = build("updated", previous=first)

    before, after = ({path.read_bytes() for path in out.glob("*.lance/data/*")} for out in (first, updated))
    assert len(after) > 5 and len(after - before) <= 2


def test_the_plan_says_how_many_chunks_are_past_the_limit_on_vectors(build, tmp_path):
    for number in range(3):
        write(tmp_path / "files" / f"{number}.md", Random(number))

    plan = json.loads((build("out", max_vectors="1") / "plan.json").read_text())

    assert plan["vectors"] == {
        "build": True,
        "why": "2 chunks are past max_vectors, and found by words alone.",
    }
