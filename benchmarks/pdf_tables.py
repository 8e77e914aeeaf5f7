"""Measure the PDF reader: table rows against the ICDAR 2013 marking, words kept, and CPU time.

python -m benchmarks.pdf_tables
"""

import argparse
import json
import re
import time
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

import pypdfium2 as pdfium

from benchmarks.builders import DATA, line
from wsb.readers.read import read_file

Row = tuple[str, ...]
_WORD = re.compile(r"[^\W_]+")


def counted_rows(rows: Iterable[Iterable[str]]) -> Counter[Row]:
    """A row is its filled cells, without case, white space or markup. Only rows of two or more count."""
    filled = (tuple(filter(None, (re.sub(r"[\s*^]", "", _folded(cell)) for cell in row))) for row in rows)
    return Counter(row for row in filled if len(row) > 1)


def marked_rows(folder: Path) -> dict[str, Counter[Row]]:
    rows: dict[str, Counter[Row]] = defaultdict(Counter)
    for table in map(json.loads, (folder / "truth.jsonl").read_text(encoding="utf-8").splitlines()):
        rows[table["file"]] += counted_rows(table["rows"])
    return rows


def shown_rows(text: str) -> Counter[Row]:
    return counted_rows(row.split("|") for row in text.splitlines() if row.startswith("| "))


def our_text(path: Path) -> str:
    return "\n".join(passage.text for passage in read_file(path, path.name).passages)


def pdfium_text(path: Path) -> str:
    texts = []
    with closing(pdfium.PdfDocument(path)) as document:
        for page in document:
            with closing(page):
                texts.append(page.get_textpage().get_text_range())
    return "\n".join(texts)


def words_kept(ours: str, theirs: str) -> float:
    """A word that is broken at a line end counts as kept, whether it was joined or kept its hyphen."""
    whole = re.sub(r"\w*\ufffe\s*\w*", " ", theirs)
    kept, wanted = (Counter(_WORD.findall(_folded(text))) for text in (ours, whole))
    return (kept & wanted).total() / max(wanted.total(), 1)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _timed(read: Callable[[Path], str], paths: Iterable[Path]) -> tuple[dict[str, str], float]:
    started = time.process_time()
    return {path.name: read(path) for path in paths}, time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA, help="holds pdf_tables and financebench")
    data = parser.parse_args().data
    marked = marked_rows(data / "pdf_tables")
    sets = {"ICDAR 2013": [data / "pdf_tables" / name for name in marked]}
    sets |= {path.stem: [path] for path in sorted(data.glob("financebench/*/workspace/*10K.pdf"))}
    our_text(sets["ICDAR 2013"][0])  # Imports are not timed.
    print(
        line("PDFs", "rows found", "rows right", "words kept", "CPU, times PDFium's"),
        line(*["---"] * 5),
        sep="\n",
    )
    for name, paths in sets.items():
        (theirs, their_time), (ours, our_time) = _timed(pdfium_text, paths), _timed(our_text, paths)
        shares = ["", ""]
        if shown := {file: shown_rows(text) for file, text in ours.items() if file in marked}:
            right = sum((rows & marked[file]).total() for file, rows in shown.items())
            shares = [f"{right / sum(map(Counter.total, rows.values())):.1%}" for rows in (marked, shown)]
        kept = words_kept("\n".join(ours.values()), "\n".join(theirs.values()))
        print(line(name, *shares, f"{kept:.2%}", f"{our_time / their_time:.1f}"))


if __name__ == "__main__":
    main()
