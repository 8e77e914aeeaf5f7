"""Convert a document to and from the message in which a child process sends it."""

from wsb.children.messages import ChildMessage
from wsb.readers.records import Document, Grid, Passage, Problem, Table, TableSource


def document_to_message(document: Document) -> ChildMessage:
    fields = {
        "path": document.path,
        "passages": [vars(passage) for passage in document.passages],
        "tables": [vars(table) | {"data": None} for table in document.tables],
        "grids": [grid.sheet for grid in document.grids],
        "problems": [vars(problem) for problem in document.problems],
    }
    return ChildMessage(fields, [table.data for table in document.tables] + [g.data for g in document.grids])


def document_from_message(message: ChildMessage) -> Document:
    fields, data = message.value, iter(message.tables)
    tables = []
    for table in fields["tables"]:
        source = table["source"] and TableSource(*table["source"])
        tables.append(Table(**table | {"notes": tuple(table["notes"]), "data": next(data), "source": source}))
    return Document(
        fields["path"],
        tuple(Passage(**passage) for passage in fields["passages"]),
        tuple(tables),
        tuple(Grid(sheet, next(data)) for sheet in fields["grids"]),
        tuple(Problem(**problem) for problem in fields["problems"]),
    )
