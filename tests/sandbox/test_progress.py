import pytest

from wsb.builders.progress import counted
from wsb.sandbox.logs import JobLog


@pytest.fixture
def printing(tmp_path):
    def follow(*chunks):
        told = []
        log = JobLog(tmp_path / "log", 10**6, lambda *report: told.append(report))
        log.follow(chunks)
        log.finish()
        assert log.size == sum(map(len, chunks))
        return told, (tmp_path / "log").read_bytes()

    return follow


@pytest.mark.parametrize(
    ("chunks", "report"),
    [
        ([b"wsb-prog", b"ress: 3/10 reading", b" files\n"], ("reading files", 3, 10)),
        ([b"wsb-progress: 3/10\r\n"], ("", 3, 10)),
        ([b"wsb-progress:      3/10 padded by wc\n"], ("padded by wc", 3, 10)),
        ([b"wsb-progress: 1/10 a\nwsb-progress: 12/10 a\n"], ("a", 10, 10)),
        (["wsb-progress: 1/2 \x1b[2Jre\x1b[31md\r\x07\x9b\u202e 读取\n".encode()], ("red 读取", 1, 2)),
        ([b"wsb-progress: 1/2 " + b"x" * 900 + b"\n"], ("x" * 40, 1, 2)),
    ],
)
def test_a_report_is_told_as_short_plain_text(printing, chunks, report):
    assert printing(b"before\n", *chunks, b"after") == ([report], b"before\nafter")


@pytest.mark.parametrize(
    "line",
    [
        b"wsb-progress: half",
        b"wsb-progress: -1/2 a",
        b"+ echo wsb-progress: 1/2",
        b"wsb-progress: 1/" + b"9" * 5000,
    ],
)
def test_what_is_no_report_stays_in_the_log(printing, line):
    assert printing(line + b"\n") == ([], line + b"\n")


def test_counted_reports_from_none_to_all_without_a_line_for_each(printing, capsysbinary, monkeypatch):
    monkeypatch.setenv("WSB_SPEC", "/spec/unit.json")

    assert list(counted(range(5000), "reading\nfiles", 5000)) == list(range(5000))

    told, log = printing(*capsysbinary.readouterr().err.splitlines(keepends=True))
    assert (told[0], told[-1]) == (("reading files", 0, 5000), ("reading files", 5000, 5000))
    assert len(told) < 200 and not log


def test_counted_is_silent_outside_a_build(capsys):
    assert list(counted("ab", "letters", 2)) == ["a", "b"] and not capsys.readouterr().err
