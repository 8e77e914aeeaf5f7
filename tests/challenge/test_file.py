import pytest

from tests.challenge.organiser import TERMS
from tests.support.needs import CHECKOUT
from wsb.challenge.file import STARTER, read_challenge
from wsb.options.challenge import ChallengeOptions

MISTAKES = {
    "atempts = 3": "no key `atempts`. Did you mean `attempts`?",
    'trials = "many"': "`trials` takes int",
    "trials = true": "`trials` cannot be true",
    "trials = 0": "`trials` must be from 1",
    'build_memory = "8 gigs"': "`build_memory` takes a size",
    "build_memory = 8GB": "See `build_memory`",
    "max_cost = 5": "Give it to the command, as --max-cost",
    "build_seconds = 5\nbuild-seconds = 6": "`build_seconds` is given twice",
    "[model_options]\ntrials = 3": "`trials` stands in the table `model_options`",
    'model_options = { api_key = "sk-1" }': "`model_options` api_key would be stored",
    'worker = "retreival"': "Did you mean retrieval?",
}


def test_a_mistake_is_named_by_its_key_before_anything_runs(organiser):
    files = {TERMS + lines: said for lines, said in MISTAKES.items()}
    files[TERMS.replace("house", "mouse")] = "`units`: No unit matches 'mouse'"
    files['units = "house"'] = "`name` is missing"

    for text, said in files.items():
        organiser.set_terms(text)

        assert said in organiser("challenge", "terms.toml", "inbox", code=2).stderr
    assert not organiser.public.exists()


def test_the_digest_is_of_the_meaning_and_holds_no_header(organiser):
    def digest_of(data):
        (organiser.folder / "terms.toml").write_bytes(data)
        organiser.take("--dry-run")
        assert "hush" not in organiser.done.stdout
        return organiser.done.json["digest"]

    spellings = [
        TERMS.encode(),
        TERMS.replace("\n", "\r\n").encode("utf-8-sig"),
        TERMS.encode("utf-16"),
        TERMS.replace('units = ["house"]', 'unit = "h*"\nbuild-seconds = 1800.0\nprivate = true').encode(),
        f'{TERMS}[model_options]\nextra_headers.X-Token = "hush"'.encode(),
    ]

    (digest,) = set(map(digest_of, spellings))
    assert organiser.done.json["terms"]["server_lifetime"] == "question"
    assert digest_of(f'{TERMS}model_option = ["seed=1"]'.encode()) != digest


@pytest.mark.parametrize("path", [STARTER, CHECKOUT / "examples/challenge.toml"], ids=["starter", "example"])
def test_the_shipped_files_can_be_read(path):
    assert read_challenge(path, ChallengeOptions()).attempts > 1


def test_the_starter_replaces_no_file(wsb, write):
    mine = write("mine.toml", "my terms")

    assert "is there already" in wsb("challenge", mine, "--init", code=2).stderr
    assert mine.read_text() == "my terms"
