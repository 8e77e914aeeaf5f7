"""A build is late for questions that are out, whatever they are called now."""

import shutil

import pytest

from wsb import Harness
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.questions import Gold, Question
from wsb.protocol.units import Workspace
from wsb.store.paths import Store
from wsb.store.releases import ContentRelease, content_releases, releases_of
from wsb.store.units import add_unit

FILES = {"north.md": "Crate N-100 weighs 412 kg.", "south.md": "Crate S-200 weighs 77 kg."}
OUT = ["What does crate N-100 weigh?", "What does crate S-200 weigh?"]
NEW = ["Which crate is the heaviest?"]


def add(harness, name, questions=OUT, files=FILES, first_id=1, gold=412):
    folder = harness.home.parent / name
    folder.mkdir(exist_ok=True)
    for file, text in files.items():
        (folder / file).write_text(text)
    ids = [str(first_id + place) for place in range(len(questions))]
    draft = UnitDraft(
        id=name,
        track="task",
        role="",
        files={file: folder / file for file in files},
        workspaces=[Workspace(id=name)],
        questions=[
            Question(id=id_, text=text, workspace=name) for id_, text in zip(ids, questions, strict=True)
        ],
        gold=[Gold(id=id_, answer=gold, answer_type="number") for id_ in ids],
    )
    return add_unit(Store.open(harness.home), draft)


def is_out(harness, unit):
    return bool(releases_of(Store.open(harness.home), unit))


@pytest.fixture(scope="module")
def _served(tmp_path_factory):
    """`first` is served. `early` was built before that, and has no questions."""
    harness = Harness(tmp_path_factory.mktemp("served") / ".wsb", sandbox="process")
    add(harness, "first")
    add(harness, "early", questions=[])
    harness.build(["first", "early"], builder="raw")
    harness.serve(["first"], frozen=True)
    return harness.home


@pytest.fixture
def harness(_served, tmp_path):
    return Harness(shutil.copytree(_served, tmp_path / ".wsb"), sandbox="process")


@pytest.mark.parametrize(
    ("changes", "is_late"),
    [
        ({}, True),
        ({"first_id": 70, "questions": OUT[::-1], "gold": 1}, True),
        ({"questions": OUT[1:]}, True),
        ({"questions": [*NEW, OUT[0]]}, True),
        ({"questions": ["  WHAT does\u200b crate \uff2e 100\nweigh"]}, True),
        ({"files": FILES | {"added.md": "More."}}, True),
        ({"files": {name: f"{text} " for name, text in FILES.items()}}, True),
        ({"files": {f"old {name}": text for name, text in FILES.items()}}, True),
        ({"questions": NEW}, False),
        ({"files": {"west.md": "Crate N-100 weighs 9 kg."}}, False),
    ],
)
def test_questions_are_known_by_their_content(harness, changes, is_late):
    assert is_out(harness, add(harness, "second", **changes)) == is_late


def test_a_store_that_recorded_only_names_counts_too(harness):
    shutil.rmtree(harness.home / "released" / "units")
    add(harness, "first", questions=NEW)

    assert is_out(harness, add(harness, "second"))
    assert not is_out(harness, add(harness, "third", questions=NEW))


def test_a_release_outlives_its_builds(harness):
    shutil.rmtree(harness.home / "released" / "units")
    shutil.rmtree(harness.home / "runs")

    assert is_out(harness, add(harness, "second"))


def test_hiding_the_key_hides_nothing(harness):
    same, other = add(harness, "second"), add(harness, "third", files={"west.md": "Nothing."})
    Store.open(harness.home).seal_key.unlink()

    assert (is_out(harness, same), is_out(harness, other)) == (True, False)


def test_what_is_stored_of_a_question_depends_on_the_key(harness, tmp_path):
    other = Harness(tmp_path / "other")
    unit = add(other, "first")

    (stored,) = content_releases(Store.open(harness.home))
    assert len(stored.questions) == 2
    assert set(stored.questions).isdisjoint(ContentRelease.of(Store.open(other.home), unit).questions)


def test_adding_the_questions_after_the_build_hides_nothing(harness):
    add(harness, "second", questions=[])
    harness.build(["second"], builder="raw")
    add(harness, "second")
    add(harness, "early")

    builds = harness.build(["second", "early"], builder="raw")

    assert {build.unit: build.post_release for build in builds} == {"second": True, "early": False}
