import bz2
import gzip
import io
import lzma
import zipfile

import docx
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.containers import tar_of, zip_of
from wsb.readers import inner, unpacking
from wsb.readers.read import LOCKED
from wsb.readers.tables import stored

TOLLS = b"bridge,toll\nAlder,14\nBirch,23\n"


def texts(document):
    return {passage.sheet: passage.text for passage in document.passages}


def reasons(document):
    return [(problem.kind, problem.reason) for problem in document.problems]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("pack.zip", zip_of({"tolls.csv": TOLLS})),
        ("pack", zip_of({"tolls.csv": TOLLS})),
        ("pack.tar", tar_of({"./tolls.csv": TOLLS})),
        ("pack.tar.gz", tar_of({"tolls.csv": TOLLS}, "gz")),
        ("pack.txz", tar_of({"tolls.csv": TOLLS}, "xz")),
        ("tolls.csv.gz", gzip.compress(TOLLS)),
        ("tolls.csv.bz2", bz2.compress(TOLLS)),
        ("tolls.csv.xz", lzma.compress(TOLLS)),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_packed_table_is_read_under_its_own_name(table, name, content):
    found = table(content, name)

    assert (found.sheet, found.data["toll"].to_pylist()) == ("[tolls.csv]", [14, 23])


def test_clutter_is_left_out_and_no_name_reaches_the_disk(read, tmp_path):
    clutter = dict.fromkeys(["__MACOSX/._a.txt", "a/.DS_Store", "~$a.docx", "Thumbs.db", "a/"], b"\0\1")
    outside = f"{tmp_path}/b.txt"
    document = read(zip_of({**clutter, "../a.txt": "up", "a.txt": "here", outside: "far"}), "pack.zip")

    assert list(texts(document).items())[:2] == [("[a.txt]", "up"), ("[a (2).txt]", "here")]
    assert (len(document.passages), document.problems) == (3, ())
    assert [path.name for path in tmp_path.iterdir()] == ["pack.zip"]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Größe für März.txt", "cp850"),
        ("Смета на май.txt", "cp866"),
        ("見積書です.txt", "cp932"),
        ("Çay.txt", "utf-8"),
    ],
)
def test_a_name_in_an_old_code_page_is_decoded(read, name, encoding):
    written = name.encode(encoding)
    stand_in = b"x" * len(written)

    assert list(texts(read(zip_of({stand_in.decode(): "tea"}).replace(stand_in, written), "a.zip"))) == [
        f"[{name}]"
    ]


def test_a_locked_or_damaged_member_costs_only_itself(read):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name in ("locked", "torn", "sound"):
            archive.writestr(f"{name}.txt", f"the {name} one")
        archive.getinfo("locked.txt").flag_bits |= 1
    document = read(data.getvalue().replace(b"the torn", b"THE TORN"), "pack.zip")

    assert texts(document) == {"[sound.txt]": "the sound one"}
    locked, torn = reasons(document)
    assert locked == ("cut", f'"locked.txt" in it was not read: {LOCKED}')
    assert torn[1].startswith('"torn.txt" in it was not read: it is damaged')


def test_a_tar_that_ends_early_keeps_its_first_files(read):
    document = read(tar_of({"a.txt": b"first", "b.txt": b"second " * 900})[:3000], "pack.tar")

    assert texts(document) == {"[a.txt]": "first"}
    assert any(reason.startswith('"b.txt" in it was not read') for _, reason in reasons(document))


def test_a_word_file_is_not_taken_for_an_archive_and_its_table_for_no_sheet(read):
    word, data = docx.Document(), io.BytesIO()
    cells = word.add_table(3, 2)._cells
    for cell, text in zip(cells, ["dock", "cranes", "East", "4", "West", "6"], strict=True):
        cell.text = text
    word.save(data)

    assert [table.sheet for table in read(data.getvalue(), "docks.zip").tables] == [None]
    packed = read(zip_of({"tolls.csv": TOLLS, "docks.docx": data.getvalue()}), "pack.zip")
    assert [(table.sheet, table.grid) for table in packed.tables] == [
        ("[tolls.csv]", 0),
        ("[docks.docx]", None),
    ]


@pytest.mark.parametrize(
    ("name", "remedy"), [("a.7z", "unpack it"), ("a.rar", "unpack it"), ("a.pst", "export")]
)
def test_other_containers_say_what_to_do(read, name, remedy):
    ((kind, reason),) = reasons(read(b"\0\1\2", name))

    assert kind == "unread"
    assert remedy in reason


def test_depth_is_limited(read):
    packed = zip_of({"core.txt": "the core"})
    for level in range(unpacking.MAX_DEPTH):
        packed = zip_of({"in.zip": packed, "note.txt": f"level {level}"})
    document = read(packed, "pack.zip")

    assert len(document.passages) == unpacking.MAX_DEPTH
    assert "levels deep" in document.problems[0].reason


@pytest.mark.parametrize(("name", "pack"), [("a.zip", zip_of), ("a.tar", tar_of)])
@pytest.mark.parametrize(
    ("limit", "words"), [("MOST_FILES", "more than 4 files"), ("MOST_ROOM", "unpacks to more")]
)
def test_an_archive_past_a_limit_is_refused_whole(read, monkeypatch, name, pack, limit, words):
    monkeypatch.setattr(unpacking, limit, 4)
    ((kind, reason),) = reasons(read(pack({f"{number}.txt": b"ab" for number in range(5)}), name))

    assert kind == "unread"
    assert words in reason


def test_nested_archives_share_the_limits(read, monkeypatch):
    monkeypatch.setattr(unpacking, "MOST_FILES", 5)
    three = zip_of({f"{number}.txt": "word" for number in range(3)})
    document = read(zip_of({"a.zip": three, "b.zip": three}), "pack.zip")

    assert len(document.passages) == 3
    assert document.problems[0].reason.startswith(
        '"b.zip" in it was not read: the whole holds more than 5 files'
    )


def test_a_size_that_is_not_declared_is_counted(read, monkeypatch):
    monkeypatch.setattr(inner, "MAX_FILE_BYTES", 1000)
    document = read(zip_of({"log.txt.gz": gzip.compress(b"x" * 1001), "a.txt": "kept"}), "pack.zip")

    assert texts(document) == {"[a.txt]": "kept"}
    assert '"log.txt.gz/log.txt" in it was not read: it unpacks to more' in document.problems[0].reason


def test_many_files_with_one_problem_are_counted(read):
    document = read(zip_of({f"{number}.rar": "x" for number in range(unpacking.FILES_NAMED + 7)}), "a.zip")

    assert len(document.problems) == unpacking.FILES_NAMED + 1
    assert document.problems[-1].reason.startswith('"7 more files" in it were not read')


def test_a_large_inner_table_says_that_it_is_cut(read, monkeypatch):
    monkeypatch.setattr(stored, "MAX_BYTES", 100)
    data = io.BytesIO()
    pq.write_table(pa.table({"n": range(3000)}), data)
    document = read(zip_of({"counts.parquet": data.getvalue()}), "pack.zip")

    assert (document.tables[0].source, document.tables[0].notes) == (None, ("Only the first 2,048 rows.",))
    assert any("was read in part: only the first 2,048 rows" in reason for _, reason in reasons(document))


@pytest.mark.parametrize(("limit", "kept"), [(5000, {"[a.txt]": "x" * 2000}), (1000, {})])
def test_a_bzip2_member_is_counted_whatever_size_it_declares(read, monkeypatch, limit, kept):
    monkeypatch.setattr(inner, "MAX_FILE_BYTES", limit)
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.txt", "x" * 2000)
        archive.getinfo("a.txt").file_size = 10

    document = read(saved.getvalue(), "pack.zip")

    assert texts(document) == kept
    assert kept or "it unpacks to more" in document.problems[0].reason
