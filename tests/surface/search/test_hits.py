from wsb.surface.search.hits import Candidate, Room, best_hits
from wsb.surface.search.words import files_named_in
from wsb.surface.text.passages import Page

FILLER = "".join(f"Item {n} of the agenda was noted by the board without debate.\n" for n in range(40))
ROOM = Room(best=500, other=200, whole_table=1500)


def hits(query, *texts, room=ROOM, k=5, page=1):
    """The hits among passages that an index ranked in this order, each a file of its own."""
    pages = {f"{n}.pdf": Page(f"{n}.pdf", page, None, text) for n, text in enumerate(texts)}
    ranking = [Candidate(page.hit(page.text), 1 - n / 100, False) for n, page in enumerate(pages.values())]
    return [found["hit"] for found in best_hits(query, [ranking], k, room, lambda file: [pages[file]])]


def test_the_best_passage_is_whole_and_the_others_are_short():
    page = f"The crane was repaired.\n{FILLER}It cost 412 euros."

    best, other = hits("crane repaired", page, f"{FILLER}A crane stood idle.", room=Room(6000, 200, 6000))

    assert best["text"] == page
    assert other["text"] == "…A crane stood idle."


def test_a_cut_keeps_the_sentences_that_follow_the_match_in_its_paragraph():
    paragraph = "The crane was repaired in\nMarch by the port. The bill came\nto 412 euros."

    (hit,) = hits("crane repair", f"{FILLER}{paragraph}\n{FILLER}")

    assert hit["text"] == f"…{paragraph}…"


def test_a_sentence_that_announces_a_table_brings_it():
    table = "2031 2030\nNorth 412 388\nSouth 97 90\nWest 5 4"

    (hit,) = hits("freight by region", f"{FILLER}Freight by region is shown below.\n{table}")

    assert hit["text"].endswith(table)


def test_a_long_printed_table_keeps_its_years_and_a_row_for_each_thing_asked():
    costs = "".join(f"Crane hire, lot {n} {n}0 {n}1\n" for n in range(1, 60))

    (hit,) = hits("crane hire and wages", f"Costs\nIn euros 2031 2030\n{costs}Wages 412 388\n")

    assert "In euros 2031 2030" in hit["text"] and "Wages 412 388" in hit["text"]
    assert len(hit["text"]) < 600


def test_a_row_of_a_page_comes_with_the_caption_and_the_header_of_its_own_table():
    def table(caption, years, label):
        rows = "".join(f"| {label} {n} | {n}0 | {n}1 |\n" for n in range(1, 40))
        return f"{caption}\n\n| | {years} |\n{rows}| {label} abroad | 412 | 388 |\n\n"

    page = table("Ships", "2021 | 2020", "Ferry") + table("Staff\nIn thousands", "2031 | 2030", "Wages")

    (hit,) = hits("abroad wages", page, room=Room(100, 100, 100))

    assert hit["text"].startswith("…Staff\nIn thousands\n| | 2031 | 2030 |\n")
    assert hit["text"].endswith("\n…\n| Wages abroad | 412 | 388 |")


def test_columns_of_one_name_keep_the_groups_above_them():
    header = "|  | Quarter |  | Half |\n|  | 2031 | 2030 | 2031 | 2030 |\n"
    rows = "".join(f"| Lot {n} | 1 | 2 | 3 | 4 |\n" for n in range(40))

    (hit,) = hits("wages", f"{header}{rows}| Wages | 5 | 6 | 7 | 8 |\n", room=Room(100, 100, 100))

    assert hit["text"].startswith("| | Quarter | | Half |\n| | 2031 | 2030 | 2031 | 2030 |\n…\n| Wages")


def test_a_page_that_has_the_row_comes_before_one_that_speaks_of_it():
    prose, table = "The berth fees are set yearly.", "| | 2031 |\n| Berth fees | 412 |\n| Tugs | 60 |"

    assert hits("berth fees", prose, table)[0]["text"] == table


def test_of_several_tables_in_a_sheet_the_one_that_is_asked_about_is_whole():
    tables = [f"| {by} | kg |\n" + "".join(f"| {by} {n} | {n} |\n" for n in range(25)) for by in "abc"]
    sheet = "| Loads |\n\n" + "\n".join(tables).replace("| b ", "| port ")

    (hit,) = hits("loads by port", sheet, room=Room(500, 200, 500), page=None)

    assert hit["text"].startswith("| Loads |\n| port | kg |\n| port 0 |")
    assert "| port 24 | 24 |" in hit["text"]


def test_a_phrase_outranks_its_scattered_words_and_a_number_its_spelling():
    scattered = f"The harbour is deep.\n{FILLER}Dues are low."

    assert hits("harbour dues", scattered, f"{FILLER}Harbour dues rose.")[0]["file"] == "1.pdf"
    assert (
        hits("paid 1,207.50", "We all paid 207 or 1,050.", "We all paid 1207.5 then.")[0]["file"] == "1.pdf"
    )


def test_a_file_is_named_without_the_words_that_its_whole_folder_shares():
    files = [f"book/2031_ACME_{name}.csv" for name in ("Crane_Types", "Crane_Types_by_Port", "Costs")]

    assert files_named_in(files, "the most common crane type") == {files[0]}
    assert files_named_in(files, "any type of crane") == set()


def test_a_sign_off_and_a_repeated_footnote_give_way():
    footnote = "Freight figures leave out the mail, and are rounded."
    texts = ("Thanks, Freight", footnote, footnote, "In the third quarter our freight rose a little.")

    assert [hit["file"] for hit in hits("freight volume tonnes", *texts, k=2)] == ["1.pdf", "3.pdf"]
