"""Read the options that are typed as text: sizes, prices, KEY=VALUE pairs and files to write."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from wsb.options.base import Options
from wsb.options.groups import BudgetOptions, OptionPairs, PriceText
from wsb.protocol.builds import BuildBudget
from wsb.protocol.errors import InputError
from wsb.protocol.usage import Price

FILE_FORMATS = ("html", "markdown", "csv", "parquet")


def budget_of(options: BudgetOptions) -> BuildBudget:
    return BuildBudget(
        seconds=options.build_seconds,
        memory=parse_size(options.build_memory, "--build-memory"),
        bytes=parse_size(options.build_bytes, "--build-bytes"),
        tokens=options.build_tokens,
        files=options.build_files,
        processes=options.build_processes,
        log_bytes=parse_size(options.build_log, "--build-log"),
    )


def budget_over(last: BuildBudget, options: BudgetOptions) -> BuildBudget:
    """Keep each earlier limit whose flag is left at its default."""
    default = budget_of(BudgetOptions())
    return last.but(**{name: limit for name, limit in budget_of(options) if limit != getattr(default, name)})


def parse_size(size: str | int, flag: str) -> int:
    """Read a number of bytes from `1500`, `500MB`, `8 GB` or `2GiB`."""
    text = str(size).strip().lower().replace("_", "")
    match = re.fullmatch(r"(\d{1,18}(?:\.\d+)?)\s*(?:([kmgt])(i)?)?b?", text)
    if not match:
        raise InputError(f"{flag} takes a size such as 500MB or 8GB, not {size!r}.")
    number, prefix, binary = match.groups()
    power = " kmgt".index(prefix or " ")
    return int(float(number) * (1024 if binary else 1000) ** power)


def parse_price(price: PriceText) -> Price | None:
    """Read `IN/OUT`, and after it any of `,cached=N`, `,write=N` and `,reasoning=N`."""
    if price is None:
        return None
    text = price if isinstance(price, str) else "/".join(map(str, price))
    plain, *named = re.split(r"[/,]\s*(cached|write|reasoning)\s*=", text.lower())
    names, signs = ["prompt", "completion", *named[::2]], set(re.findall("[$€£]", text))
    try:
        numbers = [float(part.strip(" $€£")) for part in (*re.split("[/,:]", plain), *named[1::2])]
        rates = dict(zip(names, numbers, strict=True))
    except ValueError:
        rates = {}
    if len(rates) < len(names) or len(signs) > 1 or not all(0 <= rate < math.inf for rate in rates.values()):
        raise InputError(
            f"{price!r} is not a price. Give prompt/completion for a million tokens: 0.15/0.60. "
            "Other kinds of token may follow: 1/5,cached=0.1,write=1.25,reasoning=5."
        )
    return Price(**rates, currency="".join(signs))


def parse_stage_prices(given: OptionPairs) -> dict[str, Price]:
    pairs = given if isinstance(given, Mapping) else parse_pairs(given, "--stage-price")
    return {model: price for model, text in pairs.items() if (price := parse_price(text))}


def parse_pairs(
    pairs: Mapping[str, object] | Sequence[str], flag: str = "--builder-option"
) -> dict[str, str]:
    if isinstance(pairs, Mapping):
        return {key: str(value) for key, value in pairs.items()}
    parsed = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not (key.strip() and equals):
            raise InputError(f"{flag} takes KEY=VALUE, not {pair!r}.")
        parsed[key.strip()] = value
    return parsed


def files_to_write(options: Options) -> dict[str, Path]:
    """Return the file that is asked for in each format."""
    paths = {kind: output_file(path) for kind in FILE_FORMATS if (path := getattr(options, kind, None))}
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise InputError("Give each format a file of its own.")
    return paths


def output_file(path: Path) -> Path:
    """Check a file to write. It is put in place by a rename, which must not replace a device or a link."""
    if path.exists() and not path.is_file():
        kind = "a folder" if path.is_dir() else "a device or a pipe"
        raise InputError(f"{path} is {kind}. Name a file to write.")
    return path.resolve() if path.is_symlink() else path
