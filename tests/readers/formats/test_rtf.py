import pytest

from tests.support.containers import compound_file

HEAD = (
    r"{\rtf1\ansi\ansicpg1250\deff0{\fonttbl{\f0 Arial;}{\f1\fcharset161 Arial Greek;}"
    r"{\f2\fcharset2{\*\panose 0505}Symbol;}{\f3\fcharset128 Mincho;}}"
    r"{\stylesheet{Normal;}{\s2\b heading 2;}}{\info{\author Nobody}}"
)


def rtf(body):
    return f"{HEAD}{body}}}"


def row(cells, edges=(1000, 2000, 3000), start=""):
    layout = "".join(edge if isinstance(edge, str) else rf"\cellx{edge}" for edge in edges)
    return rf"\trowd{start}{layout}\pard\intbl " + "".join(rf"{cell}\cell " for cell in cells) + r"\row\pard "


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"\'8aest {\f1 \'e1\'e2} {\f3 \'83\\\'93\'fa} \'b3", "Šest αβ ソ日 ł"),
        (r"\u8364?5 {\uc2\u26085\'93\'fa}\u-10179?\u-8704? \{a\}", "€5 日😀 {a}"),
        (r"2{\super 8} and 3\up6 4\up0 , 11{\sub 2}", "2^8 and 3^4, 11_2"),
        (r"\strike 60\strike0  45 {\deleted 7}{\revised 8}", "[struck out: 60] 45 [struck out: 7] 8"),
        (r"Fee \v was 9\plain  12", "Fee [hidden: was 9] 12"),
        (r'3 {\f2 W}, 9 {\field{\*\fldinst SYMBOL 109 \\f "Symbol"}{\fldrslt}}g', "3 Ω, 9 µg"),
        (r"35{\super\chftn}{\footnote\pard\plain{\super\chftn} Net.} tons", "35 [footnote 1: Net.] tons"),
        (
            r"Due {\*\atrfstart 7}in May{\*\atrfend 7}{\*\atnauthor Ola}{\*\annotation{\*\atnref 7}June?}",
            'Due in May [comment by Ola on "in May": June?]',
        ),
        (
            r'{\field{\*\fldinst{HYPERLINK "https://a.example"}}{\fldrslt Desk}}',
            "Desk [link: https://a.example]",
        ),
        (r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\ffres25\ffdefres1}}}{\fldrslt}}Cold", "☒ Cold"),
        (r"{\field{\*\fldinst FORMDROPDOWN{\*\formfield{\ffres1{\*\ffl S}{\*\ffl L}}}}{\fldrslt}}", "L"),
        (
            r"Plan{\shp{\*\shpinst{\shptxt Draft\par}}{\shprslt{\*\do{\dptxbxtext Draft}}}}",
            "Plan [text box: Draft]",
        ),
        (r"2{\mmath{\*\moMath{\mf{\mnum{\mr 5}}{\mden{\i{\mr 6}}}}}{\mmathPict{\pict 00}}}", "2 5/6"),
        (r"{\mmath{\*\moMath{\md{\mdPr{\mbegChr [}{\mendChr ]}}{\me{\mr x}}}}}", "[x]"),
        (r"{\listtext (b)\tab}Seal\par{\pntext\f2\'b7\tab}Rope\par", "(b) Seal\n\n• Rope"),
        (r"{\header Draft {\field{\*\fldinst PAGE}{\fldrslt 1}}}Text", "Page header: Draft\n\nText"),
        (r"One{\pict\bin3 }}{}{\*\unknown 12} two", "One two"),
        (r"One} two\par", "One two"),
    ],
)
def test_text_is_read_as_it_is_shown(read, body, expected):
    document = read(rtf(body), "a.rtf")

    assert (document.problems, [passage.text for passage in document.passages]) == ((), [expected])


def test_headings_come_from_styles_and_outline_levels_under_any_file_name(read):
    source = rtf(r"\pard\outlinelevel0{\listtext 3.\tab}Rent\par{\pard\s2 Due}\par\pard Monthly\par")

    assert read(source, "a.doc").passages[-1].heading == "3. Rent > Due"


def test_a_list_is_numbered_by_its_definition_when_the_numbers_are_not_spelled_out(read):
    source = rtf(
        r"{\*\listtable{\list{\listlevel\levelnfc0\levelstartat6{\leveltext\'02\'00.;}}"
        r"{\listlevel\levelnfc4{\leveltext\'04\'00(\'01);}}\listid9}}"
        r"{\*\listoverridetable{\listoverride\listid9\ls1}}"
        r"\pard\ls1 Rent\par\ilvl1 Due\par Late\par\ilvl0 Keys\par\pard End\par"
    )

    assert read(source, "a.rtf").passages[0].text == "6. Rent\n\n6(a) Due\n\n6(b) Late\n\n7. Keys\n\nEnd"


def test_an_embedded_file_is_read(read):
    attached = b"\0" * 4 + b"\2\0gate.txt\0\0" + b"\0" * 9 + (7).to_bytes(4, "little") + b"Gate 52"
    data = compound_file({"\x01Ole10Native": attached}).hex()

    document = read(rtf(rf"See{{\object{{\*\objdata 01050000{data}}}}}"), "a.rtf")

    assert (document.problems, [passage.text for passage in document.passages]) == ((), ["See", "Gate 52"])


def test_cells_are_placed_by_their_edges_and_merges(table):
    source = rtf(
        row(["Port", "In", "Out"])
        + row(["Bergen", r"{\strike 9}4", "5"], (r"\clvmgf", 1000, 2000, 3000))
        + row(["", "6", "7"], (r"\clvmrg", 1000, 2000, 3000))
        + row(["8", "9"], (2010, 3010), start=r"\trleft990")
        + row(["Narvik", "2"], (2000, 3000))
    )

    assert table(source, "a.rtf").data.to_pydict() == {
        "Port": ["Bergen", "Bergen", None, "Narvik"],
        "In": [4, 6, 8, None],
        "Out": [5, 7, 9, 2],
    }


def test_a_table_inside_a_cell_keeps_its_rows(table):
    end = r"{\*\nesttableprops\trowd\cellx500\cellx900\nestrow}{\nonesttables\par}"
    inner = rf"\itap2 Size\nestcell Count\nestcell{end}S\nestcell 4\nestcell{end}\pard\intbl "

    assert table(rtf(row([rf"Stock\par{inner}"], [1000])), "a.rtf").data.to_pydict() == {
        "Size": ["S"],
        "Count": [4],
    }


def test_a_page_that_outlook_wrapped_is_read_as_a_page(read):
    body = r"\fromhtml1{\*\htmltag64 <p>}\htmlrtf{\b x\htmlrtf0 2{\*\htmltag84 <sup>}8\htmlrtf}\htmlrtf0"

    assert read(rtf(body), "a.rtf").passages[0].text == "2^8"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (HEAD + "Kept", "breaks off"),
        (rtf(r"Kept{\object{\*\objdata 01}{\result{\pict 00}}}"), "embedded objects"),
    ],
)
def test_what_was_not_read_is_reported_and_the_rest_is_kept(read, source, cause):
    document = read(source, "a.rtf")

    assert document.passages[0].text == "Kept"
    assert [(problem.kind, cause in problem.reason) for problem in document.problems] == [("cut", True)]
