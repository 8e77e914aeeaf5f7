import json
from datetime import date
from zipfile import ZipFile

import pytest
import xlwt
from openpyxl import Workbook

from tests.support.documents import write_xlsx
from wsb.datasets import question_files
from wsb.datasets.entries import read_entries
from wsb.protocol.errors import InputError

RECORDS = [
    {"id": 1, "question": "How many crates, in all?", "gold_answer": 1200, "sources": ["a.csv", "b.md"]},
    {"id": 2, "question": "Which depot closed?", "gold_answer": "Zürich"},
    {"id": 3, "question": "Is it insured?", "gold_answer": False, "sources": "b.md"},
]
EXPECTED = [
    ("1", "How many crates, in all?", 1200, "number", ["a.csv", "b.md"]),
    ("2", "Which depot closed?", "Zürich", "string", []),
    ("3", "Is it insured?", False, "boolean", ["b.md"]),
]
LINES = "\n".join(json.dumps(record, ensure_ascii=False) for record in RECORDS)
ROWS = '1,"How many crates, in all?","1,200",a.csv; b.md\n'
ROWS += "2,Which depot closed?,Zürich,\n3,Is it insured?,No,b.md\n"
CSV = "id,question,gold_answer,sources\n" + ROWS
SEMICOLONS = 'id;question;answer;files\n1;How many crates, in all?;1200;"a.csv; b.md"\n'
SEMICOLONS += "2;Which depot closed?;Zürich;\n3;Is it insured?;FALSE;b.md\n"


def summary(path):
    return [
        (e.gold.id, e.text, e.gold.answer, e.gold.answer_type, [item["file"] for item in e.evidence])
        for e in read_entries(path)
    ]


SPELLINGS = {
    "lines.jsonl": LINES,
    "windows.jsonl": "\ufeff" + LINES.replace("\n", "\r\n\r\n") + "\r\n",
    "utf16.jsonl": LINES.encode("utf-16"),
    "commas.jsonl": LINES.replace("\n", ",\n"),
    "pasted.jsonl": "```json\n// ours\n" + LINES.replace("How many", "How\xa0many") + "\n```",
    "no_suffix": LINES,
    "array.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"name": "ours", "questions": RECORDS}),
    "keys.jsonl": LINES.replace('"question"', '"Question"').replace('"gold_answer"', '"expectedAnswer"'),
    "plain.csv": CSV,
    "SHOUTED.CSV": CSV,
    "semicolons.csv": SEMICOLONS,
    "titled.csv": "Our questions,,,\n,,,\n" + CSV.replace("\n2,", "\n,,,\n\n2,") + "\nChecked in May,,,\n",
    "headings.csv": " No. ,Question:,Expected Answer,Source file(s)\n" + ROWS,
    "repeated_header.csv": CSV.replace("\n3,", "\nid,question,gold_answer,sources\n3,"),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_of_a_file_gives_the_same_questions(write, name):
    assert summary(write(name, SPELLINGS[name])) == EXPECTED


def test_a_workbook_is_read_from_every_sheet_that_has_questions(tmp_path):
    header = ["ID", "Question", "Answer", "Sources"]
    sheets = {
        "Read me": [["Fill in the other sheets"]],
        "Freight": [["Freight"], [], header, [1, "How many crates, in all?", 1200, "a.csv\nb.md"]],
        "Depots": [header, [2.0, "Which depot closed?", "Zürich"], [], [3, "Is it insured?", False, "b.md"]],
    }

    assert summary(write_xlsx(tmp_path / "q.xlsx", sheets)) == EXPECTED


@pytest.mark.parametrize(
    ("question", "typed", "answer", "answer_type"),
    [
        ("What did it cost?", "$1,200.50", 1200.5, "number"),
        ("What did it cost?", "1.200,50 €", 1200.5, "number"),
        ("What did it cost?", "12,5", 12.5, "number"),
        ("What did it cost?", "1 200", 1200, "number"),
        ("What was the change?", "(40)", -40, "number"),
        ("What is the surcharge?", "7.5%", 7.5, "number"),
        ("How many orders failed?", "2023", 2023, "number"),
        ("When did the depot open?", "2023", "2023", "string"),
        ("Which order was lost?", "48213", "48213", "string"),
        ("Name the agent.", "007", "007", "string"),
        ("What is its state?", "nan", "nan", "string"),
        ("Which depots closed?", '["Lyon", "Basel"]', ["Lyon", "Basel"], "list"),
        ("Which depots closed?", "- Lyon, Sud\n- Basel", ["Lyon, Sud", "Basel"], "list"),
        ("Which depots closed?", "Lyon, Basel", ["Lyon", "Basel"], "list"),
        ("What was the address?", "Quai 4, Lyon", "Quai 4, Lyon", "string"),
        ("Which file, and how many rows?", "a.csv; 30", "a.csv; 30", "string"),
        ("Who owns the moon?", "insufficient_evidence", "INSUFFICIENT_EVIDENCE", "abstain"),
        ("Why?", "The river was too low for any loaded barge to pass in August", None, "freeform"),
    ],
)
def test_a_missing_type_is_inferred_from_the_answer(write, question, typed, answer, answer_type):
    (entry,) = read_entries(write("q.jsonl", [{"question": question, "answer": typed}]))

    assert (entry.gold.answer, entry.gold.answer_type) == (answer or typed, answer_type)


def test_a_stated_type_wins_and_a_type_column_may_hold_categories(write):
    path = write(
        "q.csv", 'question,answer,type\nWhich?,"Lyon, Basel",List\nHow many?,12,text\nWhat?,0,finance\n'
    )

    golds = [(e.gold.answer, e.gold.answer_type, e.gold.task_type) for e in read_entries(path)]

    assert golds == [(["Lyon", "Basel"], "list", ""), ("12", "string", ""), (0, "number", "finance")]


def test_the_benchmarks_records_keep_their_gold_and_default_to_string(write):
    record = {"id": "a", "source": {"task_id": 15, "persona": "Researcher"}, "question": "How many?"}
    extras = {"gold_answer": "1,200", "efficiency_budget_tokens": 1500, "qualitative_anchors": ["x; y"]}

    (entry,) = read_entries(write("tasks.jsonl", [record | extras]))

    assert (entry.gold.answer, entry.gold.answer_type, entry.gold.budget_tokens) == ("1,200", "string", 1500)
    assert (entry.task, entry.persona, entry.gold.anchors) == ("15", "Researcher", ("x; y",))


def test_questions_without_ids_get_ones_that_are_free(write):
    path = write("q.csv", "id,question,answer\n,A?,x\nq1,B?,y\n,C?,z\n")

    assert [entry.gold.id for entry in read_entries(path)] == ["q2", "q1", "q3"]


@pytest.mark.parametrize("twin", ["1", 1, 1.0, " 1 "])
def test_ids_that_are_equal_as_text_are_refused_with_both_lines(write, twin):
    path = write("q.jsonl", [RECORDS[0], RECORDS[1], RECORDS[2] | {"id": twin}])

    with pytest.raises(InputError, match=r"'1' is used twice: .*line 1 and .*line 3"):
        read_entries(path)


GOOD = '{"question": "A?", "answer": 1}\n'
FAULTS = [
    ("q.jsonl", GOOD + '\n{"question": "B?", "answer": \n' + GOOD, "line 3: not valid JSON"),
    ("q.jsonl", GOOD + "[1, 2]\n", "line 2: expected an object"),
    ("q.jsonl", GOOD + '{"answer": 1}', "line 2: the text of the `question` is missing"),
    ("q.jsonl", GOOD + '{"question": "B?", "answer": null}', "line 2: the answer is missing"),
    ("q.jsonl", '{"question": "B?", "answer": NaN}', "line 1: nan is not a JSON number"),
    ("q.jsonl", '{"question": "\\ud800", "answer": 1}', "line 1: .* half a character"),
    ("q.jsonl", '{"question": "B?", "answer": ' + "[" * 40 + "]" * 40 + "}", "nested more than 32"),
    ("q.jsonl", '{"question": "B?", "answer": ' + "[" * 100_000, "line 1: not valid JSON"),
    ("q.json", '[\n{"question": "A?", "answer": 1},\n{"question": "B?"}\n]', "line 3: the answer is missing"),
    ("q.jsonl", "\n", "holds no questions"),
    ("q.csv", "question,answer\nA?,1\n\nB?,\n", "row 4: the answer is missing"),
    ("q.csv", "question,answer,answer type\nA?,many,number\n", "row 2: the answer 'many' is not a number"),
    ("q.csv", "question,answer,answer type\nA?,1,colour\n", "row 2: the answer type 'colour' is none of"),
    ("q.csv", "question,answer\nA?,1\nHow many, roughly?,12\n", "row 3 has more cells than the header"),
    ("q.csv", "How many?,12\n", "no header row with the columns `question` and `answer`"),
    ("q.xlsx", b"PK\x03\x04 cut short", "Cannot read questions from"),
]


@pytest.mark.parametrize(("name", "content", "message"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_a_fault_is_named_with_its_place(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read_entries(write(name, content))


def test_a_missing_or_huge_file_is_refused(tmp_path):
    path = tmp_path / "q.jsonl"
    with pytest.raises(InputError, match="does not exist"):
        read_entries(path)

    with path.open("wb") as stream:
        stream.truncate(question_files.MAX_BYTES + 1)
    with pytest.raises(InputError, match="over 64 MB"):
        read_entries(path)


CELLS = [
    (0.075, "0.0%", "7.5%"),
    (0.07512, "0.00%", "7.51%"),
    (7.5, "0.00", "7.50"),
    (1200.5, '"$"#,##0.00', "$1,200.50"),
    (-1200.5, "#,##0.00\\ [$€-407];[Red]\\-#,##0.00\\ [$€-407]", "-1,200.50 €"),
    (1200, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"??_);_(@_)', "$1,200"),
    (87_750_000, '0.0,,"M"', "87.8M"),
    (30, 'General" days"', "30 days"),
    (2.5, "0.0#", "2.5"),
    (742, "00000", "00742"),
    (21341234, "00000\\-0000", "02134-1234"),
    (date(2024, 3, 4), "m/d/yy", "2024-03-04"),
    (date(2024, 3, 1), "mmm-yy", "March 2024"),
    (date(2026, 3, 4), "d-mmm", "4 March"),
]


def test_a_formatted_cell_gives_the_gold_that_its_text_would_in_a_csv_file(tmp_path, write):
    book = Workbook()
    book.active.append([None, "question", "answer"])
    for value, number_format, _ in CELLS:
        book.active.append([None, "What is it?", value])
        book.active.cell(book.active.max_row, 3).number_format = number_format
    book.save(tmp_path / "q.xlsx")
    typed = write("q.csv", "question,answer\n" + "".join(f'What is it?,"{shown}"\n' for *_, shown in CELLS))

    assert [e.gold for e in read_entries(tmp_path / "q.xlsx")] == [e.gold for e in read_entries(typed)]


def test_a_percentage_is_as_shown_in_older_workbooks_and_under_a_stated_type(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Quiz")
    rows = [("question", "answer", "type"), ("Rate?", 0.075, ""), ("Rate?", 0.075, "number")]
    for at, row in enumerate(rows, 1):
        for column, cell in enumerate(row):
            sheet.write(at, column, cell, xlwt.easyxf(num_format_str="0.0%"))
    book.save(tmp_path / "q.xls")

    assert [entry.gold.answer for entry in read_entries(tmp_path / "q.xls")] == [7.5, 7.5]


def test_a_percentage_is_as_shown_in_an_opendocument_sheet(tmp_path):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    cell = "<table:table-cell office:value-type={}><text:p>{}</text:p></table:table-cell>".format
    rows = [
        cell('"string"', "question") + cell('"string"', "answer"),
        cell('"string"', "Rate?") + cell('"percentage" office:value="0.075"', "7,5 %"),
    ]
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with ZipFile(tmp_path / "q.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Quiz">{table}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )

    assert [entry.gold.answer for entry in read_entries(tmp_path / "q.ods")] == [7.5]


def test_a_json_number_keeps_its_last_written_digit(write):
    lines = ['{"question": "Mean?", "answer": 4.30}', '{"question": "Which version?", "answer": 3.10}']

    mean, version = (entry.gold for entry in read_entries(write("q.jsonl", "\n".join(lines))))

    assert (mean.answer, mean.inferred.written, version.answer) == (4.3, ("4.30",), "3.10")


def test_a_date_that_can_be_read_in_two_ways_or_has_lost_its_format_is_named_at_import(wsb, write):
    write("desk/notes.md")
    write("q.csv", "question,answer\nWhen?,13/04/2024\nAnd then?,03/04/2024\nWhen last?,45365\n")

    said = wsb("import", "folder", "desk", "--name", "desk", "--questions", "q.csv").stderr

    assert "03/04/2024 (q2)" in said and "13/04" not in said
    assert "turned into numbers: 45365 (q3)" in said
