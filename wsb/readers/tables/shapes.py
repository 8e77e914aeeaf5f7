"""Test every cell of a column with a Python function, at a cost that suits both small and vast tables.

Arrow compiles a regular expression anew for each call, and Python is slow over a million cells. So cells are
grouped by shape: 1,234 and 1,987 both have the shape 1,000, and the function sees each shape once.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

_ZEROED = bytes.maketrans(b"123456789", b"0" * 9)


def map_shapes(column: pa.Array, function: Callable[[str], object], dtype: type) -> NDArray[Any]:
    """Give the function's result for each cell's shape. That of a blank cell is "".

    A shape has zeros for the digits after the first two bytes, which tell years and leading zeros.
    """
    column = pa.concat_arrays([column])  # A slice would bring the buffers of its whole sheet.
    validity, offsets, data = column.buffers()
    written = data.to_pybytes() + b"  "
    zeroed = np.frombuffer(bytearray(written.translate(_ZEROED)), np.uint8)
    starts = np.frombuffer(offsets, np.int32, len(column))
    kept = np.concatenate([starts, starts + 1])
    zeroed[kept] = np.frombuffer(written, np.uint8)[kept]
    buffers = [validity, offsets, pa.py_buffer(zeroed)]
    shaped = pa.Array.from_buffers(pa.string(), len(column), buffers)
    encoded = shaped.dictionary_encode(null_encoding="encode")
    results = [function(text or "") for text in encoded.dictionary.to_pylist()]
    return np.asarray(np.array(results, dtype)[encoded.indices.to_numpy()])
