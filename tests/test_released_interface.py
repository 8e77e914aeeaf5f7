"""A program written against a released version works with this one."""

import json
from pathlib import Path

import pytest

from tests.fixtures.make_interface import declared, observed

RELEASES = sorted((Path(__file__).parent / "fixtures").glob("interface-*.jsonl"))
# The model Worker is offered fewer tools than it takes: tests/surface/lean calls all that were released.
LEAN_WORKER = ("wsb ask offers ", "wsb run offers ")


def released(part):
    assert RELEASES
    for path in RELEASES:
        rows = map(json.loads, path.read_text().splitlines())
        yield {subject: set(facts) for kind, subject, *facts in rows if kind == part}


def broken_promises(then, now):
    """What was lost, and what is newly required. Anything may be added, and a requirement may be dropped."""
    for subject, facts in then.items():
        if subject not in now:
            yield f"{subject}: gone"
            continue
        takes_any_value = "requires a choice" not in now[subject]
        for fact in sorted(facts - now[subject]):
            if not (fact.startswith("requires ") or (fact.startswith("choice ") and takes_any_value)):
                yield f"{subject}: lost {fact}"
        for fact in sorted(now[subject] - facts):
            if fact.startswith("requires "):
                yield f"{subject}: now {fact}"


def assert_kept(part, now):
    broken = [line for then in released(part) for line in broken_promises(then, now)]
    broken = [line for line in broken if not line.startswith(LEAN_WORKER)]
    assert not broken, "\n".join(broken)


def test_the_commands_flags_and_python_names_are_still_there():
    assert_kept("declared", declared())


def test_the_json_fields_tools_and_builder_contract_are_still_there(wsb):
    assert_kept("observed", observed(wsb))


@pytest.mark.parametrize(
    ("then", "now", "broken"),
    [
        ({"int"}, None, ["x: gone"]),
        ({"default 8"}, {"default 4"}, ["x: lost default 8"]),
        (set(), {"requires --name"}, ["x: now requires --name"]),
        ({"requires a choice", "choice a"}, {"requires a choice", "choice b"}, ["x: lost choice a"]),
        ({"requires a choice", "choice a"}, set(), []),
        ({"str", "requires --name"}, {"str", "repeatable"}, []),
    ],
)
def test_only_a_loss_or_a_new_requirement_breaks_a_promise(then, now, broken):
    today = {"added": {"requires --name"}} | ({} if now is None else {"x": now})

    assert list(broken_promises({"x": then}, today)) == broken
