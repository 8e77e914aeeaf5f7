"""Read a challenge's TOML file. Its keys are the flags of `wsb run` that decide a score, and four more."""

import codecs
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from difflib import get_close_matches
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, get_args

from wsb.options.base import Flag, checked_value
from wsb.options.challenge import ChallengeOptions
from wsb.options.commands import RunOptions
from wsb.protocol.errors import InputError
from wsb.store.paths import LONGEST_NAME

LARGEST_FILE = 10**6
STARTER = Path(__file__).with_name("starter.toml")


class ChallengeFile(RunOptions):
    name: Annotated[str, Flag("The challenge's name.")]
    units: Annotated[Sequence[str], Flag("Ids or globs, as `wsb units` lists them.", repeats="unit")]
    attempts: Annotated[int, Flag("For each entrant.", min=1, max=10_000)] = 1
    private: Annotated[bool, Flag("Are the questions kept from the entrants?")] = True
    live_fresh: Annotated[bool, Flag("Start a Builder's server afresh for each question.")] = True


_FLAGS = {each.name for each in ChallengeOptions.parameters()}
_NO_TERMS = {*_FLAGS, "builders", "images", "run", "rebuild", "executor"}
_KEYS = {each.name: each for each in ChallengeFile.parameters() if each.name not in _NO_TERMS}
_SPELLINGS = {get_args(each.annotation)[1].repeats or key: key for key, each in _KEYS.items()}
_SPELLINGS |= {key: key for key in _KEYS}
# Below a `[table]` line these would pass for options of a model, and their defaults would hold unseen.
_NEVER_IN_A_TABLE = re.compile(r"attempts|private|trials|units|fallback|judge|steps|(build|live|worker)_\w+")


def read_challenge(path: Path, options: ChallengeOptions) -> ChallengeFile:
    """Return the file's terms, together with the command's own flags."""
    values: dict[str, Any] = {}
    with naming_keys(path):
        for written, value in _table(path).items():
            if (key := _key(written)) in values:
                raise InputError(f"`{key}` is given twice, once as `{written}`.")
            values[key] = _value(_KEYS[key], value)
        for key, example in (("name", '"spring"'), ("units", '["demo"]')):
            if not values.get(key):
                raise InputError(f"`{key}` is missing or empty. Give it as: {key} = {example}")
        values["name"] = " ".join(values["name"].split())
        if not (0 < len(values["name"]) <= LONGEST_NAME and values["name"].isprintable()):
            raise InputError(f"`name` takes 1 to {LONGEST_NAME} printable characters.")
    shared = {name: value for name, value in vars(options).items() if hasattr(RunOptions, name)}
    return _with_paths_from(path.parent, ChallengeFile(**values, **shared))


@contextmanager
def naming_keys(path: Path) -> Iterator[None]:
    """Report a mistake as the file's, with each flag that it names spelled as the file's key."""

    def as_key(flag: re.Match[str]) -> str:
        key = _SPELLINGS.get(flag[1].replace("-", "_"))
        return f"`{key}`" if key else flag[0]

    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {re.sub(r'--([a-z-]+)', as_key, str(error))}") from None


def _table(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError("there is no such file. Write one with `wsb challenge FILE --init`.")
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"a challenge's file may have up to {LARGEST_FILE:,} bytes.")
    data = path.read_bytes()
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_utf16 else "utf-8-sig")
        return tomllib.loads(text)
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError("it is nested too deeply.") from None
    except ValueError as error:
        raise InputError(f"it is not valid TOML: {error}.{_place_of(str(error), text)}") from None


def _place_of(error: str, text: str) -> str:
    """Name the key of the line with a syntax error. Its value is not shown, as it may be a secret header."""
    number = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(number[1]) - 1 if number else -1]
    key = re.match(r"\s*([\w.-]+)\s*[=:]", line)
    return (
        f' See `{key[1]}`. Give each key once, with text and sizes in straight quotes: key = "8GB"'
        if key
        else ""
    )


def _key(written: str) -> str:
    key = written.lower().lstrip("-").replace("-", "_")
    if key in _SPELLINGS:
        return _SPELLINGS[key]
    if key in _FLAGS:
        raise InputError(f"`{written}` is not a term. Give it to the command, as --{key.replace('_', '-')}.")
    close = get_close_matches(key, _KEYS, 1) or [each for each in _KEYS if key in each or each in key]
    hint = f"Did you mean `{close[0]}`?" if close else f"The keys are: {', '.join(sorted(_KEYS))}."
    raise InputError(f"there is no key `{written}`. {hint}")


def _value(parameter: Parameter, value: Any) -> Any:
    kind, flag = get_args(parameter.annotation)
    key = parameter.name
    if isinstance(value, bool) and kind is not bool:  # it would pass for 0 or 1
        raise InputError(f"`{key}` cannot be {str(value).lower()}. {flag.help}")
    if isinstance(value, dict) and key.endswith("_options"):
        if strays := [name for name in value if _NEVER_IN_A_TABLE.fullmatch(name.replace("-", "_"))]:
            raise InputError(f"`{strays[0]}` stands in the table `{key}`. Move it above the first [table].")
        if key == "builder_options":
            value = {
                name: str(each).lower() if isinstance(each, bool) else each for name, each in value.items()
            }
    return checked_value(parameter.replace(annotation=kind), value, flag)


def _with_paths_from(folder: Path, file: ChallengeFile) -> ChallengeFile:
    """Take a Worker's file, archive or workflow from beside the challenge's file, if it is there."""
    found: dict[str, Any] = {}
    for key in ("worker", "worker_image", "workflow"):
        named = str(getattr(file, key) or "")
        if (folder / re.sub(r"(?<=\.py):\w+$", "", named)).is_file():
            found[key] = str(folder / named)
    return replace(file, **found)
