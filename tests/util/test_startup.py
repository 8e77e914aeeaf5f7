import subprocess
import sys

START = "import sys\nfrom wsb.util.startup import start_lean\nstart_lean()\n"


def printed_after_a_lean_start(code):
    finished = subprocess.run(
        [sys.executable, "-c", START + code], capture_output=True, text=True, check=False
    )
    assert finished.returncode == 0, finished.stderr
    return finished.stdout.split()


def test_lancedb_works_without_pandas_or_its_rest_client():
    code = """
import lancedb
print(lancedb.connect("memory://").create_table("notes", [{"text": "freight"}]).count_rows())
print("pandas" in sys.modules, "lance_namespace_urllib3_client.api" in sys.modules)
"""
    assert printed_after_a_lean_start(code) == ["1", "False", "False"]


def test_a_model_of_lancedb_still_validates_when_it_is_used():
    code = """
import lancedb
from lance_namespace import ListTablesRequest
print(ListTablesRequest.__pydantic_complete__, repr(ListTablesRequest(limit=3).limit))
try:
    ListTablesRequest(limit="many")
except ValueError:
    print("refused")
"""
    assert printed_after_a_lean_start(code) == ["False", "3", "refused"]


def test_the_rest_client_still_loads_when_it_is_asked_for():
    code = "from lance_namespace_urllib3_client import ApiClient; print(ApiClient.__name__)"

    assert printed_after_a_lean_start(code) == ["ApiClient"]
