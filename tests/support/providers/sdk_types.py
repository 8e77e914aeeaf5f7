"""Check a request or a reply against a type in its maker's SDK."""

import functools
import pkgutil

from pydantic import TypeAdapter, ValidationError
from pydantic_core import SchemaValidator


def type_problem(value, sdk_type):
    """Say where `value` is not of the type, or give None. The SDK is slow to import, so the type is named."""
    try:
        _validator(sdk_type).validate_python(value, strict=True, extra="forbid")
    except ValidationError as error:
        meant = _most_telling(error.errors())
        path = [str(step) for step in meant["loc"] if "[" not in str(step)]
        return f"{'.'.join(path)}: {meant['msg']}"
    return None


def _most_telling(errors):
    """A union fails once for each member. The one that was meant has the right tag, and got furthest."""
    wrong_members = {each["loc"][:-1] for each in errors if each["type"] == "literal_error"}

    def rank(error):
        place = error["loc"]
        return not any(place[:depth] in wrong_members for depth in range(len(place))), len(place)

    return max(errors, key=rank)


@functools.cache
def _validator(sdk_type):
    adapter = TypeAdapter(pkgutil.resolve_name(sdk_type))
    adapter.rebuild()
    return SchemaValidator(_eager(adapter.core_schema))


def _eager(schema):
    """Pydantic checks an `Iterable` only as it is read, which would let any list of messages pass."""
    if type(schema) in (list, tuple):
        return type(schema)(map(_eager, schema))
    if type(schema) is not dict:
        return schema
    eager = {name: _eager(part) for name, part in schema.items()}
    return eager | {"type": "list"} if schema.get("type") == "generator" else eager
