"""The `planned` Builder: a model reads the role and the profile, and chooses the steps."""

from pathlib import Path

from pydantic import ValidationError

from wsb.builders.steps.assemble import build_surface
from wsb.builders.steps.plan import Plan
from wsb.builders.steps.survey import Profile, profile_unit
from wsb.models.chat import Chat
from wsb.models.loose_json import first_json_object
from wsb.protocol.builds import UnitSpec
from wsb.protocol.errors import InputError, WsbError
from wsb.protocol.record import first_problem

INSTRUCTIONS = """\
You plan how a folder of files is prepared for an assistant that will answer unseen questions about it \
in as few tokens as it can. Full-text search is always built. Decide on each of these steps:
{steps}
Reply with one JSON object. It has a key for each step, whose value is \
{{"why": one short sentence, "build": true or false}}."""


def build(workspace: Path, out: Path, unit: UnitSpec) -> None:
    if unit.model is None:
        raise InputError("The planned Builder needs a model. Name one with --builder-model.")
    chat = Chat(unit.model)
    build_surface(workspace, out, unit, lambda surveys: ask_for_plan(chat, unit.role, profile_unit(surveys)))


def ask_for_plan(chat: Chat, role: str, profile: Profile) -> Plan:
    """Ask the model for a plan. If it is not valid, say why and ask once more."""
    steps = "\n".join(f"- {step}: {field.description}" for step, field in Plan.model_fields.items())
    messages = [
        {"role": "system", "content": INSTRUCTIONS.format(steps=steps)},
        {"role": "user", "content": f"The folder's owner: {role}\nIts profile: {profile.model_dump_json()}"},
    ]
    for _ in ("plan", "repair"):
        reply = chat.complete(messages, schema=Plan.model_json_schema())
        try:
            return _read_plan(reply.text)
        except ValueError as error:
            problem = first_problem(error) if isinstance(error, ValidationError) else str(error)
        messages = [
            *messages,
            {"role": "assistant", "content": reply.text},
            {"role": "user", "content": f"That plan is not valid ({problem}). Send the whole plan again."},
        ]
    raise WsbError(
        f"{chat.model} gave no valid plan, even after one repair ({problem}). "
        "Try another --builder-model, or --builder adaptive."
    )


def _read_plan(reply: str) -> Plan:
    """Parse a reply's plan. Servers that ignore the schema may put words or a code fence around it."""
    found = first_json_object(reply)
    if found is None:
        raise ValueError("the reply is not a JSON object")
    return Plan.model_validate(found)
