"""Read many files."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from wsb.readers.read import read_file
from wsb.readers.records import Document


def read_files(root: Path, relatives: Iterable[str]) -> Iterator[Document]:
    for relative in relatives:
        yield read_file(root / relative, relative)
