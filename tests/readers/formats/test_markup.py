MARKDOWN = """\
---
owner: Kari
---
# Freight

```sh
# not a heading
```

Ports
-----

| Port | `max_load` |
|:-----|-----:|
| [Oslo](oslo.md) | **1,200** |
| a \\| b | 412 |
| **Total** | 1,612 |

# Crew
"""

PAGE = """\
<html><head><title>Yearbook</title><style>p {color: red}</style></head><body>
<script>track()</script><!-- draft -->
<h1>Freight</h1><p>Volumes <b>rose</b>&nbsp;in spring.</p>loose<div>text</div>
<table><tr><td><h2>Ports</h2>
  <table><caption>By coast</caption>
    <tr><th rowspan=2>Coast</th><th colspan=2>In</th><th colspan="2">Out</th></tr>
    <tr><th>Q1</th><th>Q2</th><th>Q1</th><th>Q2</th></tr>
    <tr><td rowspan=2>West<br>side</td><td>1,200<sup><a href="#n">[1]</a></sup></td><td>2<td>3<td>4</tr>
    <tr><td><span style="display: none">005</span>5<td>6<td>7<td>8</tr>
  </table>
</td></tr></table>
"""


def test_markdown_is_kept_as_written_under_its_headings(read):
    passages = read(MARKDOWN.replace("\n", "\r\n"), "a.md").passages

    assert [passage.heading for passage in passages] == ["", "Freight", "Freight > Ports", "Crew"]
    assert " ".join(passage.text for passage in passages).split() == MARKDOWN.split()


def test_a_markdown_table_is_typed_without_its_markup(table):
    found = table(MARKDOWN, "a.md")

    assert found.title == "Freight > Ports"
    assert found.data.to_pydict() == {"Port": ["Oslo", "a | b"], "max_load": [1200, 412]}


def test_a_page_gives_what_a_browser_shows(read):
    passages = read(PAGE, "a.html").passages

    assert [(passage.heading, passage.text) for passage in passages[:2]] == [
        ("", "Yearbook"),
        ("Freight", "Freight\n\nVolumes rose in spring.\n\nloose\n\ntext"),
    ]


def test_an_html_table_follows_its_merged_cells(table):
    found = table(PAGE, "a.html")

    assert found.title == "By coast"
    assert found.data.to_pydict() == {
        "Coast": ["West side", "West side"],
        "In Q1": [1200, 5],
        "In Q2": [2, 6],
        "Out Q1": [3, 7],
        "Out Q2": [4, 8],
    }


def test_a_page_exported_as_a_workbook_is_read_as_a_page(table):
    assert table(PAGE, "export.xls").data.num_rows == 2


def test_raised_and_struck_out_text_stays_out_of_a_markdown_table_and_heading(table):
    source = (
        "# Room ~~4~~ 5\n|Item|Cost|\n|-|-|\n|List<int>|~~30~~25|\n|b|14<sup>1</sup>|\n|c|9[^1]|\n|d|7^a^|\n"
        "\n[^1]: Used.\n"
    )

    found = table(source, "a.md")

    assert found.title == "Room 5"
    assert found.data.to_pydict() == {"Item": ["List<int>", "b", "c", "d"], "Cost": [25, 14, 9, 7]}
    assert "c [footnote 1: Used.]" in " ".join(found.notes)


def test_an_html_table_in_markdown_is_typed(table):
    source = "Fees:\n\n<table><tr><th>Zone<th>Fee<tr><td>A<td>4</table>\n"

    assert table(source, "a.md").data.to_pydict() == {"Zone": ["A"], "Fee": [4]}
