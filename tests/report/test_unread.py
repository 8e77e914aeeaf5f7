from wsb.protocol.results import UnreadFile
from wsb.report.unread import notes_by_cause


def unread(file, reason, run="rag"):
    return run, UnreadFile(unit="drive", file=file, reason=reason)


def test_hundreds_of_files_get_one_line_for_each_cause():
    scans = [
        unread(f"{number}.pdf", f"scanned pages were not read ({number}, 2): install OCR", run)
        for run in ("rag", "fixed")
        for number in range(300)
    ]
    found = [unread("a.xlsx", "it is damaged (no sheet); restore it"), unread("b.bin", ""), *scans]

    assert notes_by_cause(found, name_units=False) == [
        "Unread (rag, fixed): 0.pdf, 1.pdf, 2.pdf, 3.pdf, 4.pdf, 5.pdf, 6.pdf, 7.pdf and 292 more. "
        "Scanned pages were not read: install OCR.",
        "Unread (rag): a.xlsx. It is damaged (no sheet); restore it.",
        "Unread (rag): b.bin. The Builder gave no reason.",
    ]


def test_hundreds_of_causes_are_counted():
    notes = notes_by_cause([unread(f"{n}.pdf", f"Error {n}.") for n in range(300)], name_units=True)

    assert notes[0] == "Unread (rag): drive/0.pdf. Error 0."
    assert notes[10:] == ["Unread for other reasons: 290 files. --json lists them."]
