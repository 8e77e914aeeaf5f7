import json

PICTURE = "QUJD" * 200


def notebook(*cells):
    return json.dumps({"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": cells})


def prose(source):
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def code(source, *outputs):
    return {"cell_type": "code", "metadata": {}, "source": source, "outputs": outputs}


def display(**forms):
    data = {kind.replace("_", "/"): form for kind, form in forms.items()}
    return {"output_type": "display_data", "metadata": {}, "data": data}


def test_a_notebook_gives_prose_code_and_output_without_the_bytes_of_pictures(read):
    printed = {"output_type": "stream", "name": "stdout", "text": ["10%\r100%\n", "\x1b[1m37 late\x1b[0m"]}
    failed = {"output_type": "error", "ename": "KeyError", "evalue": "'day'", "traceback": []}
    source = notebook(
        prose(["# Malmö\n", f"![map](data:image/png;base64,{PICTURE})"]),
        code("count()", printed, display(image_png=PICTURE, text_plain="<Figure size 1x1>"), failed),
    )

    (passage,) = read(source, "a.ipynb").passages

    assert passage.heading == "Malmö"
    assert passage.text.split("\n\n") == [
        *(
            "# Malmö",
            "![map](data:image/png;base64,)",
            "```\ncount()\n```",
            "100%\n37 late",
            "KeyError: 'day'",
        )
    ]


def test_a_printed_table_is_typed_unless_rows_were_left_out(read):
    whole = "<table><tr><th>Port</th><th>Tons</th></tr><tr><td>Bodø</td><td>31</td></tr></table>"
    shortened = whole.replace("</table>", "<tr><th>...</th><td>...</td></tr></table>")
    outputs = [display(text_html=page, text_plain="[900 rows]") for page in (whole, shortened)]

    document = read(notebook(code("ports", *outputs)), "a.ipynb")

    assert [table.data.to_pydict() for table in document.tables] == [{"Port": ["Bodø"], "Tons": [31]}]
    assert document.passages[0].text.endswith("| Bodø | 31 |\n\n[900 rows]")


def test_a_notebook_of_an_old_version_is_read(read):
    result = {"output_type": "pyout", "text": ["42"], "metadata": {}, "prompt_number": 1}
    cells = [
        {"cell_type": "heading", "level": 2, "source": ["Sums"], "metadata": {}},
        {"cell_type": "code", "input": ["6 * 7"], "outputs": [result], "language": "python", "metadata": {}},
    ]
    source = {
        "nbformat": 3,
        "nbformat_minor": 0,
        "metadata": {},
        "worksheets": [{"cells": cells, "metadata": {}}],
    }

    (passage,) = read(json.dumps(source), "a.ipynb").passages

    assert (passage.heading, passage.text) == ("Sums", "## Sums\n\n```\n6 * 7\n```\n\n42")


def test_a_notebook_that_was_cut_off_is_reported(read):
    (problem,) = read(notebook(prose("Text"))[:-9], "a.ipynb").problems

    assert (problem.kind, "damaged" in problem.reason) == ("unread", True)


def test_a_notebook_needs_nothing_but_its_cells(read):
    source = json.dumps({"cells": [{"cell_type": "markdown", "source": ["Tides ", "turn."]}]})

    assert read(source, "a.ipynb").passages[0].text == "Tides turn."
