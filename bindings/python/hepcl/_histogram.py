"""NumPy's histogram functions, with the same results."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, fill, samples
from ._devices import context_for_samples

# Doubles hold every integer below this.
EXACT_INTEGERS = 2**53


def _thresholds(edges: Array, dtype: np.dtype[Any]) -> Array:
    """The least sample in each bin, and the least beyond the last, which holds its top edge."""
    kind = np.float32 if dtype.kind == "f" and dtype.itemsize < 8 else np.float64
    with np.errstate(over="ignore"):
        least = edges.astype(kind)
    is_below = least < edges
    is_below[-1] = least[-1] <= edges[-1]
    return np.where(is_below, np.nextafter(least, kind(np.inf)), least).astype(np.float64)


def _count(
    variables: Sequence[Array], edges: Sequence[Array], weights: Array | None, device: str | int
) -> Array:
    def comparable(variable: Array, own: Array) -> Array:
        """NumPy compares integers with edges as doubles."""
        is_rounded = variable.dtype.kind != "f" and np.abs(own).max() >= EXACT_INTEGERS
        return variable.astype(np.float64) if is_rounded else variable

    variables = list(map(comparable, variables, edges))
    thresholds = [_thresholds(own, variable.dtype) for own, variable in zip(edges, variables)]
    hist = _native.Hist.with_edges(context_for_samples(device), thresholds, weights is not None)
    fill(hist, variables, weights)
    return hist.values().reshape([len(own) - 1 for own in edges])


def histogram(
    a: ArrayLike,
    bins: int | str | ArrayLike = 10,
    range: tuple[float, float] | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
    *,
    device: str | int = "auto",
) -> tuple[Array, Array]:
    """As `numpy.histogram`: the counts and the edges."""
    values, own_weights = samples(a), None if weights is None else samples(weights)
    if own_weights is not None and own_weights.shape != values.shape:
        raise ValueError("weights should have the same shape as a.")
    edges = np.histogram_bin_edges(values, bins, range)
    flat_weights = None if own_weights is None else own_weights.reshape(-1)
    counts = _count([values.reshape(-1)], [edges], flat_weights, device)
    if density:
        return counts / np.diff(edges).astype(float) / counts.sum(), edges
    return counts.astype(
        np.intp if own_weights is None else own_weights.dtype.newbyteorder("=")
    ), edges


def histogramdd(
    sample: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
    *,
    device: str | int = "auto",
) -> tuple[Array, list[Array]]:
    """As `numpy.histogramdd`, in up to eight dimensions: the counts, and each axis's edges."""
    if isinstance(sample, np.ndarray) and sample.ndim == 2:
        variables = list(samples(sample).T)
    elif isinstance(sample, Sequence) and len(sample) > 0 and np.ndim(sample[0]) == 1:
        variables = [samples(variable) for variable in sample]
    else:
        variables = [samples(sample)]
    if any(variable.ndim != 1 for variable in variables):
        raise ValueError("the sample must be a matrix, or an array for each dimension")
    # The extremes give the same edges as the whole sample.
    is_open = range is None or any(own is None for own in range)
    extremes = [
        np.array([own.min(), own.max()]) if is_open and len(own) else own[:0] for own in variables
    ]
    edges = list(np.histogramdd(extremes, bins, range)[1])
    counts = _count(variables, edges, None if weights is None else samples(weights), device)
    if density:
        total = counts.sum()
        for widths in np.ix_(*map(np.diff, edges)):
            counts = counts / widths
        counts /= total
    return counts, edges


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
    *,
    device: str | int = "auto",
) -> tuple[Array, Array, Array]:
    """As `numpy.histogram2d`: the counts, and the edges along x and along y."""
    if np.iterable(bins) and len(bins) > 2:  # type: ignore[arg-type,unused-ignore]
        bins = [bins, bins]
    counts, edges = histogramdd(
        [samples(x), samples(y)], bins, range, density, weights, device=device
    )
    return counts, edges[0], edges[1]
