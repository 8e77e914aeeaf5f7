import os
from concurrent.futures import ThreadPoolExecutor

import bson
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.containers import zip_of
from wsb.readers.pool import FEW_FILES, MAX_CHILDREN, MEMORY, read_files, reader_pool
from wsb.readers.read import read_file


@pytest.fixture
def notes(tmp_path):
    names = [f"{number}.txt" for number in range(FEW_FILES + 1)]
    for name in names:
        (tmp_path / name).write_text(f"note {name}")
    return names


def children(memory):
    """Those with this limit, which leaves out the idle children of other tests."""
    words = {"wsb.readers.child", str(memory)}
    return [child for child in psutil.Process().children() if words <= set(child.cmdline())]


def texts(documents):
    return [passage.text for document in documents for passage in document.passages]


def test_documents_come_in_order_to_several_threads_at_once(tmp_path, notes):
    with ThreadPoolExecutor(2) as threads:
        results = list(threads.map(lambda names: texts(read_files(tmp_path, names)), [notes, notes[::-1]]))

    assert results == [[f"note {name}" for name in names] for names in (notes, notes[::-1])]


def test_children_are_reused_and_none_outlives_a_caller_that_stops_early(tmp_path, notes):
    memory = MEMORY + 2
    documents = read_files(tmp_path, notes, memory=memory)
    seen = {child.pid for _, _ in zip(range(10), documents, strict=False) for child in children(memory)}
    documents.close()

    assert 1 <= len(seen) <= MAX_CHILDREN
    assert children(memory) == []


def test_a_few_small_files_are_read_by_one_child(tmp_path, notes):
    memory = MEMORY + 3

    assert (
        len({child.pid for _ in read_files(tmp_path, notes[:5], memory=memory) for child in children(memory)})
        == 1
    )


def test_an_idle_child_reads_for_the_next_call_and_is_replaced_if_it_has_died(tmp_path, notes):
    pool = reader_pool(memory=10**9)

    def read_one():
        assert texts(read_files(tmp_path, ["0.txt"], pool=pool)) == ["note 0.txt"]
        (child,) = children(memory=10**9)
        return child

    first = read_one()
    assert read_one() == first
    first.kill()
    first.wait()
    assert read_one() != first
    pool.shut_down()


def test_a_file_that_takes_too_long_is_unread_and_the_next_is_read(tmp_path, notes):
    (tmp_path / "slow.md").write_text("# a\n- b\n" * 2_000_000)

    slow, *rest = read_files(tmp_path, ["slow.md", *notes], seconds=2)

    assert [problem.kind for problem in slow.problems] == ["unread"]
    assert "more than 2 seconds" in slow.problems[0].reason
    assert len(texts(rest)) == len(notes)


def test_a_file_that_needs_too_much_memory_says_so_and_the_next_is_read(tmp_path, notes):
    (tmp_path / "large.txt").write_text("a line of text\n" * 4_000_000)

    large, *rest = read_files(tmp_path, ["large.txt", *notes], memory=100 * 10**6)

    assert [problem.kind for problem in large.problems] == ["unread"]
    assert "memory" in large.problems[0].reason
    assert len(texts(rest)) == len(notes)


def test_a_child_that_is_killed_costs_no_file(tmp_path, notes):
    documents = read_files(tmp_path, notes, memory=MEMORY + 4)
    next(documents)
    children(MEMORY + 4)[0].kill()

    rest = list(documents)

    assert texts(rest) == [f"note {name}" for name in notes[1:]]


def test_modules_in_the_current_folder_are_not_imported(tmp_path, notes, monkeypatch):
    (tmp_path / "json.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)

    assert texts(read_files(tmp_path, notes[:1])) == ["note 0.txt"]


def test_a_child_gives_the_same_document_as_reading_in_this_process(tmp_path):
    odd_name = os.fsdecode(b"caf\xe9.md")
    (tmp_path / odd_name).write_text("# 运费\n\n| port | kg |\n|-|-|\n| Bergen | 4 |\n")
    (tmp_path / "a.csv").write_text("Orders\n\nday,fee\n2031-01-05,1.50\n2031-01-06,2\nTotal,3.50\n")
    (tmp_path / "a.bson").write_bytes(bson.encode({"tags": ["a"], "owner": {"name": "b"}}))
    pq.write_table(pa.table({"port": pa.array([], pa.string()).dictionary_encode()}), tmp_path / "a.parquet")
    names = [odd_name, "a.csv", "a.bson", "a.parquet", "missing.txt"]

    assert list(read_files(tmp_path, names)) == [read_file(tmp_path / name, name) for name in names]


def test_an_inner_file_that_crashes_or_stalls_its_reader_costs_only_itself(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, time\n"
        "from wsb.readers.formats import archives, plain\n"
        "plain.read_txt = lambda path: [plain.Passage(path.read_text())]\n"
        "plain.read = lambda path: os.abort() if path.suffix == '.crash' else time.sleep(60)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("wsb.readers.pool.SECONDS", 2)
    monkeypatch.setattr("wsb.children.process._STARVED_SHARE", 0)
    (tmp_path / "a.zip").write_bytes(
        zip_of({"a.txt": "before", "b.crash": "x", "c.stall": "x", "d.txt": "after"})
    )

    (document,) = read_files(tmp_path, ["a.zip"])

    crashed, stalled = document.problems
    assert texts([document]) == ["before", "after"]
    assert crashed.reason.startswith('"b.crash" in it was not read: its reader crashed')
    assert stalled.reason.startswith('"c.stall" in it was not read: reading it took more than 2 seconds')
