"""Prices, which only the user can know."""

import math
import re
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Option

from wsb.protocol.errors import InputError

if TYPE_CHECKING:
    from wsb.protocol.usage import Price


PriceOption = Annotated[
    str | None,
    Option(metavar="IN/OUT", help="Money for a million prompt and completion tokens, as 0.15/0.60."),
]


class Prices(NamedTuple):
    price: PriceOption = None
    builder_price: Annotated[
        str | None, Option(metavar="IN/OUT", help="The same for the Builder's model. Default: --price.")
    ] = None

    @property
    def worker(self) -> "Price | None":
        return _parse(self.price)

    @property
    def builder(self) -> "Price | None":
        return _parse(self.builder_price or self.price)


def _parse(text: str | None) -> "Price | None":
    from wsb.protocol.usage import Price

    if text is None:
        return None
    try:
        prompt, completion = (float(part.strip(" $€£")) for part in re.split("[/,:]", text))
    except ValueError:
        prompt = completion = math.nan
    if not (0 <= prompt < math.inf and 0 <= completion < math.inf):
        raise InputError(f"{text!r} is not a price. Give prompt/completion for a million tokens: 0.15/0.60.")
    return Price(prompt=prompt, completion=completion)
