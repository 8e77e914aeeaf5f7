import pytest

from tests.support.artifacts import write
from tests.support.builders import run_builder
from tests.support.documents import write_pdf, write_xlsx
from wsb.surface.surface import open_surface


@pytest.fixture(scope="session")
def depot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("depot")
    rows = "".join(f"L-{n + 1000},{'Faro' if n % 4 else 'Porto'},{n}\n" for n in range(200))
    write(folder / "loads.csv", f"load,depot,kg\n{rows}")
    write(folder / "claims.md", "# Claims\nThe roof at Faro leaked, and the insurer paid 1207.5 euros.\n")
    write_xlsx(folder / "sites.xlsx", {"2031": [["city", "bays"], ["Faro", 2]], "Old": [["city"], ["Beja"]]})
    write_pdf(folder / "policy.pdf", ["Welcome aboard.", "Staff may take 25 days of paid leave each year."])
    return folder


def _surface(builder):
    @pytest.fixture(scope="session", name=builder)
    def opened(depot, tmp_path_factory):
        out = run_builder(builder, depot, tmp_path_factory.mktemp(builder) / "out", embedder="none")
        with open_surface(out, workspace=depot) as surface:
            yield surface

    return opened


_raw, _fixed, _adaptive = map(_surface, ("raw", "fixed", "adaptive"))
