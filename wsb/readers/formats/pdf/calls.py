"""Call PDFium thousands of times a page. With plain addresses a call takes half as long as in pypdfium2."""

import ctypes
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import pypdfium2 as pdfium

ADDRESS = ctypes.c_void_p
Reference = Any


def quick(name: str, returns: Any, *takes: Any) -> Callable[..., Any]:
    """PDFium's function of this name, taking addresses where it is declared with pointers."""
    function = ctypes.cast(getattr(pdfium.raw, name), ctypes.c_void_p).value
    return ctypes.PYFUNCTYPE(returns, *takes)(function or 0)


def call_for_each(function: Callable[..., Any], *arguments: Iterable[Any]) -> None:
    deque(map(function, *arguments), maxlen=0)


def by_index(name: str, returns: Any) -> Callable[..., Any]:
    """A function of a `reference` and an index. Unchecked arguments halve the time again."""
    function = quick(name, returns)
    function.argtypes = None  # type: ignore[attr-defined]
    return function


def reference(handle: pdfium.PdfPage | pdfium.PdfTextPage) -> Reference:
    return ctypes.byref(handle.raw.contents)
