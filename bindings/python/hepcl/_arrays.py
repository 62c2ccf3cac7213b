"""Any array, as the extension module takes it."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native

Array: TypeAlias = NDArray[Any]

# Between pieces of this many samples, Ctrl-C is heard. A strided array is copied a piece at a time.
PIECE = 1 << 26


def flat(array: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """In one dimension, contiguous, aligned and in the machine's byte order; a copy only if need be."""
    array = np.asarray(array)
    return np.require(array, dtype or array.dtype.newbyteorder("="), ["C", "A"]).reshape(-1)


def samples(array: ArrayLike) -> Array:
    """Numbers of a type that histograms count."""
    if np.ma.is_masked(array):  # type: ignore[no-untyped-call,unused-ignore]
        raise TypeError("masked values would be counted; pass the array's compressed() instead")
    array = np.asarray(array)
    if array.dtype.kind not in "biuf" or array.dtype.itemsize > 8:
        raise TypeError(f"samples are integers or floats of up to 64 bits, not {array.dtype}")
    return array.view(np.uint8) if array.dtype.kind == "b" else array


def fill(
    hist: _native.Hist,
    variables: Sequence[Array],
    weights: Array | None,
    values: Array | None = None,
) -> None:
    """Each array has one dimension. Either all of them are counted or, if their lengths differ, none."""
    columns = [*variables, weights, values]
    lengths = {len(column) for column in columns if column is not None}
    if len(lengths) > 1:
        raise ValueError(f"the arrays have different lengths: {sorted(lengths)}")
    for first in range(0, max(lengths), PIECE):
        piece = slice(first, first + PIECE)
        own_weights, own_values = (
            None if own is None else flat(own[piece]) for own in (weights, values)
        )
        hist.fill([flat(own[piece]) for own in variables], own_weights, own_values)
