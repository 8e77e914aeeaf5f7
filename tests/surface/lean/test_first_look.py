import pytest

from tests.support.artifacts import declare, files_of, write
from wsb.surface.surface import open_surface


def test_raw_gets_the_files_with_their_columns_and_that_is_a_fallback(raw):
    look = raw.first_look("What is here?")

    assert "loads.csv 200 rows (load, depot, kg)" in look.text
    assert (len(look.sources), look.fallback) == (4, True)


def test_a_surface_with_no_map_gets_its_files_and_tables_and_one_with_a_map_does_not(fixed, adaptive):
    assert "claims.md, loads.csv" in fixed.first_look("What is here?").text
    assert "loads(load, depot, kg) 200 rows" in fixed.first_look("What is here?").text
    assert adaptive.first_look("What is here?").text == ""


@pytest.mark.parametrize("builder", ["raw", "fixed", "adaptive"])
@pytest.mark.parametrize(
    ("question", "shown"),
    [
        ("Who paid us €1,207.50 in 2031?", "insurer paid 1207.5"),
        ("Where did L-1124 go?", "| load | depot | kg |\n| L-1124 | Porto | 124 |"),
        ('What follows "Staff may take"?', "25 days"),
    ],
)
def test_a_rare_figure_code_or_quotation_is_found_for_every_builder(request, builder, question, shown):
    look = request.getfixturevalue(builder).first_look(question)

    assert shown in look.text
    assert look.fallback == (builder == "raw")


@pytest.mark.parametrize(
    ("question", "file", "shown"),
    [
        ("How many days of paid leave may staff take?", "policy.pdf", "25 days"),
        ("How many loads went to each depot?", "loads.csv", "Faro (150), Porto (50)"),
    ],
)
def test_what_is_likely_to_answer_is_shown(adaptive, question, file, shown):
    look = adaptive.first_look(question)

    assert shown in look.text
    assert files_of(look) == [file]


def test_a_passage_that_holds_little_of_the_question_is_not_shown(adaptive):
    assert adaptive.first_look("Which supplier quoted the lowest price for a new roof?").text == ""


def test_a_builder_of_notes_alone_is_charged_no_fallback(out, depot):
    declare(out, {"path": write(out / "NOTES.md", "The roof leaked.").name})

    with open_surface(out, workspace=depot) as surface:
        assert not surface.first_look("Who paid 1207.5?").fallback


@pytest.mark.parametrize(
    "question", ["", "?", "\0 \ud800 (", "x" * 100_000, "1" * 5_000, '"' + "a " * 900 + '"']
)
def test_any_question_gets_a_look(adaptive, raw, question):
    assert not adaptive.first_look(question).error
    assert "loads.csv" in raw.first_look(question).text


def test_the_look_stays_in_the_folder_of_its_question(out, workspace):
    write(workspace / "north/a.md", "We paid 4127 euros.")
    write(workspace / "south/b.md", "Nothing was paid.")

    with open_surface(out, workspace=workspace) as surface:
        looks = [surface.within(folder).first_look("Who paid 4127?") for folder in ("north", "south")]

    assert ["euros" in look.text for look in looks] == [True, False]
