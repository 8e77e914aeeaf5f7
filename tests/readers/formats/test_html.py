import pytest


@pytest.fixture
def shown(read):
    def paragraphs(source):
        document = read(source, "page.html")
        assert document.problems == ()
        return [line for passage in document.passages for line in passage.text.splitlines() if line]

    return paragraphs


def grid(*rows):
    return "<table>" + "".join("<tr><td>" + "<td>".join(row) for row in rows) + "</table>"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("2<sup>8</sup> on the 3<sup>rd</sup>, 11<sub>2</sub>", "2^8 on the 3rd, 11_2"),
        ("<strike>60</strike> 45, <del>7</del><ins>8</ins>", "[struck out: 60] 45, [struck out: 7] 8"),
        ("<b style='TEXT-DECORATION: line-through'>60</b> 45", "[struck out: 60] 45"),
        ("<style>.c2{vertical-align:super}</style>2<span class='c1 c2'>8</span>", "2^8"),
        ("64<span style='font-size:6.5pt;position:relative;top:-3.5pt'>2</span>", "64^2"),
        ("64<span style='font-size:10pt;position:relative;top:1px'>2</span>", "642"),
        ("3 <font face=Symbol>W</font>, 9 <i style='font-family:Symbol'>m</i>g", "3 Ω, 9 µg"),
        ("Fee <span hidden>was 9</span> 12", "Fee [hidden: was 9] 12"),
        ("<style>p{display:none} p.on{display:block}</style><p class=on>Open", "Open"),
        ("<style>@media print{p{display:none}} p:odd(){top:0}</style><p>Open", "Open"),
        ("<nav><ul hidden><li>Home</ul></nav><div class=menu hidden>Shop</div>Open", "Open"),
        ("Ask <a href='https://a.example/q'>the desk</a>.", "Ask the desk [link: https://a.example/q]."),
        ("<nav><a href='https://a.example'>Home</a></nav><a href='#top'></a>", "Home"),
        ("Plan<img src=a.png alt='Dock 4'>", "Plan [picture: Dock 4]"),
        (
            "Gate<input value=B7>, <input type=password value=x><input type=checkbox checked>Cold",
            "Gate B7, ☒ Cold",
        ),
        ("Size <select><option>10<option selected>20</select>", "Size 20"),
        ("<body hidden><p style='display:flex'><b>12</b><b>34</b>", "12 34"),
        ("<html><body>Before</body></html> and after", "Before and after"),
        ("<style>p font{top:0;display:none}</style>" + "<font>" * 1500 + "Deep", "Deep"),
    ],
    ids=lambda value: value[:30],
)
def test_what_a_style_or_a_field_means_is_kept(shown, source, expected):
    assert shown(source) == [expected]


@pytest.mark.parametrize(
    ("math", "expected"),
    [
        ("<mn>2</mn><mfrac><mn>5</mn><mn>6</mn></mfrac>", "2 5/6"),
        ("<mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><mn>2</mn></mfrac>", "(a+1)/2"),
        ("<msup><mn>10</mn><mrow><mo>-</mo><mn>3</mn></mrow></msup>", "10^-3"),
        ("<msqrt><mn>49</mn></msqrt><mo>=</mo><mroot><mn>343</mn><mn>3</mn></mroot>", "√(49)=(343)^(1/3)"),
        ("<semantics><mn>7</mn><annotation>7</annotation></semantics>", "7"),
    ],
)
def test_an_equation_keeps_its_value_and_is_written_once(shown, math, expected):
    source = f"<span style='display:none'><math>{math}</math></span><span aria-hidden=true>drawn</span>"

    assert shown(source) == [expected]


def test_list_items_have_the_numbers_that_a_browser_shows(shown):
    source = """<ol start=7><li><p>Load<ol type=a start=2><li>Weigh<li hidden>Old<li>Seal</ol>
    <li value=20>Go</ol>
    <ol reversed style="list-style: upper-roman"><li>Silver<li>Gold</ol><ul><li>Rope</ul>"""

    assert shown(source) == [
        *("7. Load", "b. Weigh", "[hidden: Old]", "c. Seal", "20. Go", "II. Silver", "I. Gold", "• Rope")
    ]


def test_numbers_made_by_css_counters_are_shown(shown):
    source = """<style>ol{list-style-type:none} ol.start{counter-reset:top 2} .top>li{counter-increment:top}
    .top>li:before{content:"" counter(top,decimal) ". "}
    .sub{counter-reset:sub} .sub>li{counter-increment:sub}
    .sub>li:before{content:counter(top) "(" counter(sub,lower-latin) ") "}</style>
    <ol class="top start"><li>Rent</ol><ol class=sub><li>Due<li>Late</ol><ol class=top><li>Keys</ol>"""

    assert shown(source) == ["3. Rent", "3(a) Due", "3(b) Late", "4. Keys"]


@pytest.mark.parametrize(
    ("mark", "note"),
    [
        (
            '<a href="#_ftn1" name="_ftnref1">[1]</a>',
            '<div><p><a href="#_ftnref1" name="_ftn1">[1]</a> Net.</div>',
        ),
        ('<sup><a href="#n" id=r>1</a></sup>', '<ol><li id=n><p>Net.<a href="#r">↩</a></ol>'),
        ('<a href="#x" role=doc-noteref>1</a>', "<aside id=x hidden>1. Net.</aside>"),
    ],
)
def test_a_footnote_stands_at_its_mark(shown, mark, note):
    assert shown(f"<p>Took 35{mark} tons.<h2>Later</h2>{note}") == [
        "Took 35 [footnote 1: Net.] tons.",
        "Later",
    ]


def test_a_page_saved_by_a_browser_keeps_its_footnotes(shown):
    marks = "".join(f"<sup><a href='https://a.example/page#n{at}'>[{at}]</a></sup>" for at in range(3))
    notes = "".join(f"<li id=n{at}>Note</li>" for at in range(3))

    assert shown(f"<p>Ice{marks}<ol>{notes}</ol>") == [
        "Ice [footnote 0: Note] [footnote 1: Note] [footnote 2: Note]"
    ]


def test_marks_and_hidden_rows_stay_out_of_a_tables_values(table):
    source = grid(
        ["Part", "Cost", "Stocked"],
        ["Bolt", "<s>19</s>17", "<img alt=Yes>"],
        ["Nut", "<span class=sortkey hidden>064</span>64<sup>1</sup>", "<img alt=No>"],
        ["<a href='https://a.example'>Pin</a>", "<input value=3>", "No"],
    ).replace("</table>", "<tr hidden><td>Cog<td>80<td>No</table>")

    found = table(source, "parts.html")

    assert found.data.to_pydict() == {
        "Part": ["Bolt", "Nut", "Pin"],
        "Cost": [17, 64, 3],
        "Stocked": ["Yes", "No", "No"],
    }
    assert "[struck out: 19]" in " ".join(found.notes)
    assert "[hidden: Cog]" in " ".join(found.notes)


def test_a_hidden_table_says_so_in_its_text_and_title(read):
    document = read(f"<div hidden>{grid(['Zone', 'Fee'], ['A', '4'])}</div>", "a.html")

    assert document.passages[0].text == "[hidden: | Zone | Fee |]\n[hidden: | A | 4 |]"
    assert "hidden" in document.tables[0].title


def test_a_table_inside_a_table_of_data_leaves_both_their_rows(read):
    inner = grid(["Size", "Count"], ["S", "4"], ["L", "9"])
    outer = grid(["Order", "Paid", "Lines"], ["Ash", "30", f"Split{inner}"], ["Elm", "50", "Whole"])

    orders, lines = read(grid(["Menu", outer]), "a.html").tables

    assert orders.data.to_pydict() == {"Order": ["Ash", "Elm"], "Paid": [30, 50], "Lines": ["Split", "Whole"]}
    assert (lines.title, lines.data.to_pydict()) == ("Ash", {"Size": ["S", "L"], "Count": [4, 9]})


def test_a_page_of_links_is_not_drowned_in_their_addresses(shown):
    index = "".join(f"<li><a href='/catalogue/items/{number}.html'>Item</a>" for number in range(2000))

    lines = shown(f"<ul>{index}</ul><p>See <a href='https://a.example'>this</a>.")

    assert lines[-1] == "See this [link: https://a.example]."
    assert sum("link" in line for line in lines) < 200


@pytest.mark.parametrize(
    "declaration",
    [
        '<meta charset="iso-8859-2">',
        '<meta http-equiv=Content-Type content="text/html; charset=iso-8859-2">',
        f"<!-- {'licence ' * 900} --><meta charset=iso-8859-2>",
    ],
    ids=["short", "long", "late"],
)
def test_a_page_is_decoded_as_it_declares(shown, declaration):
    assert shown(f"<html><head>{declaration}</head><p>Šest kůží".encode("iso-8859-2")) == ["Šest kůží"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("<div>" * 5000, "nested too deeply"),
        ("<table>" + "<tr><td colspan=999 rowspan=0>a" * 99, "merged cells"),
    ],
    ids=["deep", "merged"],
)
def test_a_page_past_a_limit_is_reported(read, source, cause):
    (problem,) = read(source, "a.html").problems

    assert cause in problem.reason
