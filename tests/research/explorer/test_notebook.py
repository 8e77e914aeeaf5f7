import pytest

from wsb.research.explorer.evidence import Evidence
from wsb.research.explorer.notebook import MAX_EARLIER_CHARS, Notebook


def evidence(*cells):
    """A cell that ends in `# fails` failed."""
    notebook = Notebook()
    for table in ("orders", "depots"):
        notebook.add_query(Evidence("sql", f"SELECT * -- all\nFROM {table}", "", (f"{table}.csv",)))
    for code in cells:
        notebook.add_code(code, failed=code.endswith("# fails"))
    return notebook.last_evidence("")


@pytest.mark.parametrize(
    ("cells", "tables"),
    [
        (["df = sql1", "kg = df.kg", "print(kg)"], ["orders"]),
        (["df = sql1", "df = sql2", "print(df)"], ["depots"]),
        (["df = sql1", "df = df.merge(sql2)", "df"], ["orders", "depots"]),
        (["df = sql1", "df['city'] = sql2.city", "df"], ["orders", "depots"]),
        (["kept = []", "for kg in sql1.kg: kept.append(kg)", "kept"], ["orders"]),
        (["n = len(sql1)", "n += len(sql2)", "n"], ["orders", "depots"]),
        (["def total(): return sql2.kg.sum()", "total()"], ["depots"]),
        (["df = sql1; df.nothing # fails", "not Python at all # fails", "df"], ["orders"]),
        (["df = sql1", "print(6 * 7)"], []),
    ],
)
def test_code_is_traced_to_the_queries_that_fed_it_and_no_others(cells, tables):
    found = evidence(*cells)

    assert found.files == tuple(f"{table}.csv" for table in tables)
    assert [line[9:] for line in found.query.splitlines() if line.startswith("#   FROM")] == tables


def test_a_long_chain_is_cut_but_keeps_its_query():
    query = evidence("df = sql1", *["df = df.dropna()"] * 1000, "print(df)").query

    assert query.startswith("# sql1: SELECT")
    assert len(query) < MAX_EARLIER_CHARS + 200
