import subprocess
import sys

import pytest

from tests.support.images import built_image, python_image
from tests.support.needs import need_sandbox


@pytest.fixture
def check(wsb):
    def check_builder(body, *options, code):
        (wsb.folder / "mine.py").write_text(f"def build(workspace, out, unit):\n    {body}\n")
        sandbox = need_sandbox("bubblewrap")
        return wsb("check", "--builder", "mine.py:build", "--sandbox", sandbox, *options, code=code)

    return check_builder


def test_the_starter_passes_its_own_test_and_the_check_as_an_image(wsb):
    assert "wsb check --builder 'my builder/builder.py:build'" in wsb("init", "my builder").stdout
    folder = wsb.folder / "my builder"

    subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=folder, check=True)
    with built_image(folder, python_image()) as image:
        checks = wsb("check", "--image", image, "--json").json["checks"]

    assert [each["tools"] for each in checks] == [["find", "read", "search"]] * 3
    assert not wsb.home.exists()


def test_the_starter_is_a_function_too_and_is_told_which_files_it_missed(wsb):
    wsb("init", ".")

    printed = wsb("check", "--builder", "builder.py", "--sandbox", "process").stdout

    assert "contracts/kestrel_agreement.pdf" in printed
    assert printed.endswith("It keeps the contract.\n")


def test_init_replaces_no_file(wsb):
    (wsb.folder / "builder.py").write_text("mine")

    assert "already has builder.py" in wsb("init", ".", code=2).stderr
    assert [path.read_text() for path in wsb.folder.iterdir()] == ["mine"]


def test_check_asks_what_to_check(wsb):
    assert "--image REF" in wsb("check", code=2).stderr


@pytest.mark.parametrize(
    ("body", "options", "breach", "advice"),
    [
        ("(workspace / 'cache').touch()", [], "Read-only file system", "Only /out and /tmp"),
        ("(out / 'link').symlink_to(workspace)", [], "link", "only regular files"),
        ("(out / 'big').write_bytes(bytes(2000))", ["--build-bytes", "1kB"], "1,000 bytes", "--build-bytes"),
    ],
)
def test_a_breach_is_explained(check, body, options, breach, advice):
    done = check(body, *options, "--json", code=1).json

    assert not done["ok"]
    assert breach in done["checks"][0]["breaches"][0]
    assert advice in done["checks"][0]["advice"][0]


def test_every_broken_artifact_is_listed_with_the_end_of_the_log(check):
    manifest = """'[{"path": "../secret"}, {"path": "absent.csv"}]'"""

    printed = check(f"print('last words'); (out / 'surface.json').write_text({manifest})", code=1).stdout

    assert all(words in printed for words in ("../secret", "absent.csv", "last words", "3 of 3 builds"))


def test_sources_that_would_earn_no_evidence_are_pointed_out(check):
    printed = check("""(out / 'p.jsonl').write_text('{"text": "a", "file": "typo.md"}')""", code=0).stdout

    assert "earn no evidence: typo.md" in printed
