"""What is a copy of a raw file though its bytes differ, and what is a Builder's work."""

import csv
import io
import json
import pickle
import random
import zipfile

import pytest

from tests.support.artifacts import declare, files_of, write, write_passages
from tests.support.documents import write_docx, write_pdf, write_xlsx
from wsb.protocol.freeze import freeze
from wsb.surface import near_copies
from wsb.surface.discovery import find_artifacts
from wsb.surface.overlap import TextIndex, sketch_of
from wsb.surface.surface import open_surface


def lines(topic, count=20):
    chance = random.Random(topic)
    return [
        f"The {topic} café sent {chance.randrange(10**6)} to {chance.randrange(10**6)}." for _ in range(count)
    ]


def prose(topic, count=20):
    return "\n".join(lines(topic, count))


def rows(topic):
    chance = random.Random(topic)
    return [["crate", "port", "kg"]] + [
        [f"{topic}-{n}", "Le Havre", chance.randrange(9999)] for n in range(40)
    ]


def as_csv(table, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(table)
    return text.getvalue()


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in reversed(archive.namelist())}


@pytest.fixture(scope="module")
def raw(tmp_path_factory):
    folder = tmp_path_factory.mktemp("raw")
    write_pdf(folder / "a.pdf", lines("pdf"))
    write_docx(folder / "b.docx", lines("word"))
    write_xlsx(folder / "c.xlsx", {"Crates": rows("book")})
    write(folder / "d.csv", as_csv(rows("d")))
    write(folder / "e.csv", as_csv(rows("e")))
    write(folder / "titled.csv", as_csv([["Crates by port", "", ""], ["", "", ""], *rows("titled")]))
    write(folder / "f.txt", prose("plain"))
    write(folder / "f_draft.txt", prose("plain", 19))
    write(folder / "g.md", f"# Minutes\n\n{prose('marked')}")
    write(folder / "h.json", json.dumps({"said": lines("json")}))
    write(folder / "short.txt", "Crate N-100 weighs 412 kg, and goes north.")
    return folder


def copies_in(out, raw):
    found = find_artifacts(out, freeze(raw).files, bool, raw)
    assert not found.problems
    return {entry.path: entry.copy_of for entry in found.entries if entry.copy_of}


def write_all(out, contents):
    for name, content in contents.items():
        (out / name).write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize("declaration", [{}, {"kind": "files"}, {"kind": "files", "sources": "short.txt"}])
def test_a_byte_added_to_any_file_leaves_it_a_copy_whatever_is_declared(out, raw, declaration):
    write_all(out, {path.name: path.read_bytes() + b"x" for path in raw.iterdir()})
    declare(out, {"path": ".", **declaration})

    assert copies_in(out, raw) == {path.name: (path.name,) for path in raw.iterdir()}


def test_a_file_that_is_saved_again_under_another_name_is_a_copy(out, raw):
    write_pdf(out / "1.pdf", ["A new cover", *lines("pdf"), *lines("padding", 60)])
    write_xlsx(out / "2.xlsm", {"Renamed": [*rows("book"), ["one more", "", 1]]})
    contents = {
        "3.docx": zipped(members(raw / "b.docx")),
        "4.bin": zipped(members(raw / "b.docx")),
        "5.dat": (raw / "a.pdf").read_bytes() + b"\n",
        "6.csv": as_csv(rows("d"), delimiter=";", quoting=csv.QUOTE_ALL, lineterminator="\r\n"),
        "7.tsv": as_csv([["Box", "Place", "Weight"], *rows("d")[1:]], delimiter="\t"),
        "8.log": as_csv(rows("e")) + "\n",
        "9.md": prose("plain").replace("\n", "\r\n").encode("utf-16"),
        "10.txt": f"A new first line\n# Minutes\n\n{prose('marked')}".encode("cp1252"),
        "11.dat": json.dumps({"said": lines("json")}, indent=4, ensure_ascii=False),
        "12.zip": zipped({"x.pdf": (raw / "a.pdf").read_bytes(), "y.txt": prose("plain")}),
        "13.txt": "Crate N-100 weighs_ 412 kg, and goes north.",
        "14.txt": prose("plain").replace("sent", "se\u200bnt"),
    }
    write_all(out, contents)
    expected = (
        "a.pdf c.xlsx b.docx b.docx a.pdf d.csv d.csv e.csv f.txt g.md h.json a.pdf,f.txt short.txt f.txt"
    )

    found = {int(path.partition(".")[0]): ",".join(files) for path, files in copies_in(out, raw).items()}

    assert found == dict(enumerate(expected.split(), 1))


def test_conversions_extracts_and_mended_tables_are_no_copies(out, raw):
    contents = {
        "a.txt": prose("pdf"),
        "c.csv": as_csv(rows("book")),
        "d.md": "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows("d")),
        "half.txt": prose("marked", 10),
        "digest.md": f"{(raw / 'short.txt').read_text()}\n{prose('own')}",
        "chunks.json": json.dumps([{"text": " ".join(lines("plain"))}], ensure_ascii=False),
        "index": json.dumps({"short.txt": (raw / "short.txt").read_text()}),
        "store.json": json.dumps([{"text": (raw / "h.json").read_text()}, {"text": prose("pdf")}]),
        "index.pkl": pickle.dumps([prose("plain")]),
        "stacked.csv": as_csv(rows("d") + rows("e")[1:]),
        "untitled.csv": as_csv(rows("titled")),
        "wider.csv": as_csv([[*row, "x"] for row in rows("d")]),
    }
    write_all(out, contents)
    write_xlsx(out / "d.xlsx", {"Crates": rows("d")})

    assert copies_in(out, raw) == {}


def test_text_that_a_converter_only_tidied_is_its_work_beside_converted_files_alone(out, raw):
    write(out / "g.md.md", f"# Minutes\n{prose('marked')}\n")
    assert copies_in(out, raw) == {"g.md.md": ("g.md",)}

    write(out / "a.pdf.md", prose("pdf"))
    assert copies_in(out, raw) == {}


def test_a_near_copy_is_a_fallback_under_its_true_name_and_can_be_denied(out, raw):
    write(out / "mine.txt", f"{prose('plain')}\n{prose('padding', 60)}")
    declare(out, {"kind": "files", "path": "mine.txt", "sources": "a.pdf"})
    text = lines("plain")[-1]

    with (
        open_surface(out, workspace=raw) as allowed,
        open_surface(out, workspace=raw, fallback="deny") as denied,
    ):
        found = allowed.call("find", text=text)
        assert denied.tools == []

    assert found.fallback and "f.txt" in files_of(found) and "a.pdf" not in files_of(found)


def test_a_server_is_held_to_the_same_rule_for_files_that_are_not_listed(out, raw):
    write_all(out, {"server.py": "pass", "kept": (raw / "a.pdf").read_bytes() + b"x"})
    write_all(out, {"b.docx.md": prose("word"), "g.md": (raw / "g.md").read_bytes()})
    declare(out, {"kind": "mcp", "path": "server.py"})

    assert find_artifacts(out, freeze(raw).files, bool, raw).copied == {"a.pdf"}


def test_nothing_is_read_for_an_index_and_a_map(out, raw, monkeypatch):
    write_passages(out / "p.jsonl", {"text": prose("plain"), "file": "f.txt"})
    write(out / "map.md", "Start with f.txt.")
    monkeypatch.delattr(near_copies, "NearCopies")

    assert copies_in(out, raw) == {}


def test_among_many_files_of_one_template_each_is_compared_with_few():
    texts = {str(number): f"{prose('form')}{prose(str(number), 1)}" for number in range(200)}
    index = TextIndex({name: sketch_of(text) for name, text in texts.items()})

    held = index.held_by(texts["150"], ["150"])

    assert held["150"] == 1 and len(held) < 50
