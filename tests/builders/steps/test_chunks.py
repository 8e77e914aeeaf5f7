import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from wsb.builders.steps.chunks import Chunk, even_chunks, structured_chunks
from wsb.builders.steps.vectors import ByModel, ByWords, condense, embed_chunks
from wsb.models.embedding import load_embedder
from wsb.models.weights import DEFAULT_EMBEDDER
from wsb.readers.records import Passage
from wsb.surface.text.cutting import split_text

PAGE = "Statement of Cash Flows\n" + "Purchases of equipment came to 1,577 in the year.\n" * 50


@settings(derandomize=True, deadline=None)
@given(st.text("ab .\n。运", max_size=300), st.integers(4, 40))
def test_pieces_are_short_and_give_the_text_back(text, size):
    pieces = list(split_text(text, size))

    assert all(len(piece) <= size for piece in pieces)
    assert "".join(pieces).rstrip() == text.rstrip()


def test_even_chunks_end_at_a_line_and_never_span_pages():
    chunks = list(even_chunks("a.pdf", (Passage(PAGE, page=1), Passage("The end.", page=2))))

    assert [chunk.page for chunk in chunks] == [1, 1, 1, 2]
    assert all(chunk.text.endswith(".\n") for chunk in chunks)


def test_a_page_stays_whole_and_carries_its_title():
    (chunk,) = structured_chunks("a.pdf", (Passage(PAGE, page=7),))

    assert (chunk.text, chunk.page, chunk.heading) == (PAGE, 7, "Statement of Cash Flows")


def test_every_part_of_a_long_section_carries_its_heading():
    chunks = list(structured_chunks("a.md", (Passage(PAGE, heading="Finance > Cash"),)))

    assert [chunk.heading for chunk in chunks] == ["Finance > Cash"] * 3


def test_a_gist_drops_figures_grammar_and_repeats():
    assert condense(PAGE) == ["statement cash flows purchases equipment came year"]


def embedded_rows(chunks, data_files=(), max_vectors=None):
    vectors = embed_chunks(chunks, ByWords(), data_files, max_vectors, {}).column
    return [row for row, vector in enumerate(vectors) if vector.is_valid]


def test_only_the_first_rows_of_a_table_are_embedded_with_its_card():
    chunks = [*(Chunk(f"row {n}", "a.csv") for n in range(6)), Chunk("SQL table a", "a.csv", card=True)]

    assert embedded_rows(chunks, data_files={"a.csv"}) == [0, 1, 2, 6]


def test_files_share_the_limit_on_vectors():
    chunks = [*(Chunk(f"part {n}", "long.md") for n in range(6)), Chunk("a note", "short.md")]

    assert embedded_rows(chunks, max_vectors=3) == [0, 1, 6]
    assert embed_chunks(chunks, ByWords(), (), 3, {}).past_limit == 4


def test_a_chunk_with_no_words_gets_no_word_vector():
    assert embedded_rows([Chunk("12 | 13", "a.md"), Chunk("a note", "a.md"), Chunk("the", "a.md")]) == [1]


def test_word_vectors_lie_near_a_query_that_the_whole_model_embeds():
    subjects = {
        "how much vacation do I get": "Staff have 25 days of annual leave and paid holidays.",
        "my computer was stolen": "Report the theft or loss of a laptop to the help desk.",
        "what can I spend on dinner": "Meals at restaurants are reimbursed up to 40 euros.",
        "who treats my toothache": "The dental plan covers fillings and checkups.",
    }
    texts = np.concatenate(ByWords().embed([Chunk(text, "a.md") for text in subjects.values()]))

    closeness = load_embedder(DEFAULT_EMBEDDER).embed(list(subjects)) @ texts.T

    assert list(closeness.argmax(axis=1)) == [0, 1, 2, 3]


def test_a_model_gives_a_long_page_several_vectors_which_count_against_the_limit():
    page = " ".join(a + b + "o" for a in "bcdfghjklm" for b in "aeiouylrwn")
    chunks = [Chunk(page, "a.pdf"), Chunk("a note", "b.md")]

    vectors, past_limit = embed_chunks(chunks, ByModel(DEFAULT_EMBEDDER, condensed=True), (), 2, {})

    assert (vectors.value_lengths().to_pylist(), past_limit) == ([2, None], 1)


def test_data_without_spaces_is_not_cut_inside_a_value():
    codes = [f"SKU{number:05}" for number in range(300)]

    pieces = list(split_text(",".join(codes), 100))

    assert [code for piece in pieces for code in piece.strip(",").split(",")] == codes
