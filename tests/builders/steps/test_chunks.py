from hypothesis import given, settings
from hypothesis import strategies as st

from wsb.builders.steps.chunks import Chunk, condense, even_chunks, structured_chunks
from wsb.builders.steps.vectors import embed_chunks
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


def embedded_rows(chunks, data_files=(), max_vectors=100):
    vectors = embed_chunks(chunks, load_embedder(DEFAULT_EMBEDDER), data_files, max_vectors)
    return [row for row, vector in enumerate(vectors) if vector.is_valid]


def test_only_the_first_rows_of_a_table_are_embedded_with_its_card():
    chunks = [*(Chunk(f"row {n}", "a.csv") for n in range(6)), Chunk("SQL table a", "a.csv", card=True)]

    assert embedded_rows(chunks, data_files={"a.csv"}) == [0, 1, 2, 6]


def test_files_share_the_limit_on_vectors_and_the_log_says_so(caplog):
    chunks = [*(Chunk(f"part {n}", "long.md") for n in range(6)), Chunk("a note", "short.md")]

    assert embedded_rows(chunks, max_vectors=3) == [0, 1, 6]
    assert "4 chunks are past max_vectors" in caplog.text


def test_data_without_spaces_is_not_cut_inside_a_value():
    codes = [f"SKU{number:05}" for number in range(300)]

    pieces = list(split_text(",".join(codes), 100))

    assert [code for piece in pieces for code in piece.strip(",").split(",")] == codes
