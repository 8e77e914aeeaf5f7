"""Write the model-written folders and their questions as real files."""

import csv
import json
from pathlib import Path

import yaml
from docx import Document
from openpyxl import Workbook

WORDINGS = ("plain", "reworded")


def unpack(part: str, target: Path) -> list[Path]:
    """One folder for each description in `part`, holding `workspace/` and a questions file a wording."""
    folders = []
    for description in sorted((Path(__file__).parent / part).glob("*.yaml")):
        content = yaml.safe_load(description.read_text(encoding="utf-8"))
        folder = target / description.stem
        (folder / "workspace").mkdir(parents=True)
        for name, body in content["files"].items():
            _write_file(folder / "workspace" / name, body)
        for index, wording in enumerate(WORDINGS):
            records = [_record(entry[index], *entry[2:]) for entry in content["questions"]]
            (folder / f"{wording}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
        folders.append(folder)
    return folders


def _record(question: str, answer: object, files: list[str]) -> dict[str, object]:
    answer_type = {list: "list", int: "number", float: "number"}.get(type(answer), "string")
    return {"question": question, "gold_answer": answer, "answer_type": answer_type, "sources": files}


def _write_file(path: Path, body: str | dict[str, str]) -> None:
    if isinstance(body, dict):
        _write_workbook(path, body)
    elif path.suffix == ".docx":
        document = Document()
        for line in body.splitlines():
            document.add_paragraph(line)
        document.save(str(path))
    else:
        path.write_text(body, encoding="utf-8")


def _write_workbook(path: Path, sheets: dict[str, str]) -> None:
    book = Workbook()
    book.remove(book.active)
    for name, text in sheets.items():
        sheet = book.create_sheet(name)
        for row in csv.reader(text.splitlines()):
            sheet.append([_cell(cell) for cell in row])
    book.save(path)


def _cell(text: str) -> str | float | None:
    try:
        return float(text)
    except ValueError:
        return text or None
