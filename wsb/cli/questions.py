"""Commands that make questions, and check them."""

from itertools import groupby
from typing import Annotated

from typer import Option

from wsb.cli.common import Common, OptionalUnits, UnitArgument, print_json, say
from wsb.protocol.errors import InputError

MAX_COUNT = 10_000
HEADINGS = {
    "wrong": "Gold that disagrees with the raw files",
    "evidence": "Evidence that maps to no raw file",
    "form": "Answers whose form the question does not announce",
    "ambiguous": "Questions with another defensible answer",
    "wording": "Wording that may mislead",
    "unchecked": "Could not be checked",
}


def questions(
    common: Common,
    unit: UnitArgument,
    count: Annotated[int, Option(min=1, max=MAX_COUNT, help="How many to make.")] = 30,
    seed: Annotated[int, Option(help="The same files and seed give the same table questions.")] = 0,
    model: Annotated[str | None, Option(help="Have this model write half of them, about documents.")] = None,
    replace: Annotated[bool, Option("--replace", help="Drop the questions that were imported.")] = False,
) -> None:
    """Generate a private, sealed set of questions from a unit's files."""
    from wsb.questions.generate import generate_questions
    from wsb.run.context import Models
    from wsb.run.units import select_unit

    store = common.store
    chat = Models(store).chat(model) if model else None
    done = generate_questions(
        store, select_unit(store, unit, fetch=True), count, seed, chat=chat, replace=replace
    )
    generated = done.from_tables + done.from_documents
    if common.as_json:
        counts = {name: value for name, value in vars(done).items() if name != "unit"}
        summary = {"unit": done.unit.id, "version": done.unit.version, "questions": done.unit.questions}
        print_json(summary | {"generated": generated} | counts)
        return
    say(f"Sealed {generated} questions: {done.from_tables} on tables, {done.from_documents} on documents.")
    if done.kept:
        say(f"The {done.kept} imported questions stay beside them; --replace would drop those.")
    if done.dropped:
        say(f"They replace {done.dropped} earlier questions. Earlier runs keep theirs.")
    say(f"Next: wsb run {done.unit.id}")


def audit(common: Common, units: OptionalUnits = None) -> None:
    """Flag gold that disagrees with the raw files. It prints gold, and changes no score."""
    from wsb.questions.audit import audit_units
    from wsb.run.units import can_be_served, select_units

    store = common.store
    chosen = select_units(store, units or store.unit_ids(), fetch=True)
    # A persona unit repeats the questions of its task units.
    chosen = [unit for unit in chosen if can_be_served(unit) and (units or unit.track != "persona")]
    if not chosen:
        raise InputError("There are no questions to audit. Import some with `wsb import`.")
    findings = audit_units(store, chosen)
    total = sum(unit.questions for unit in chosen)
    flagged = len({(finding.unit, finding.question) for finding in findings if finding.kind != "unchecked"})
    if common.as_json:
        summary = {"units": [unit.id for unit in chosen], "questions": total, "flagged": flagged}
        print_json(summary | {"findings": [finding.as_json() for finding in findings]})
        return
    for kind, group in groupby(findings, key=lambda finding: finding.kind):
        say(f"{HEADINGS[kind]}:")
        for finding in group:
            say(f"  {finding.unit} {finding.question}: {finding.reason}")
        say("")
    say(f"Flagged {flagged} of {total} questions. Scores use the gold unchanged.")
