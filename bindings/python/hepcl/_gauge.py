"""SU(3) gauge fields."""

import json
from collections.abc import Sequence
from os import PathLike
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, flat
from ._devices import context

# For each order of an array, the extension module's name for it.
ORDERS = {"lexicographic": "lexicographic", "pyquda": "qdp"}


class Plaquette(NamedTuple):
    """The mean of Re tr P / 3 over all planes, the spatial ones and the temporal ones."""

    mean: float
    spatial: float
    temporal: float


class Clover(NamedTuple):
    """The mean energy density, and the topological charge with MILC's sign."""

    energy: float
    charge: float


class Flow(NamedTuple):
    """The scales, where they were reached, and columns with a row for each step."""

    t0: float | None
    w0: float | None
    steps: dict[str, Array]


def _shape(dims: Sequence[int], order: str) -> tuple[int, ...]:
    if order not in ORDERS:
        raise ValueError(f"there is no order `{order}`; choose from {', '.join(ORDERS)}")
    x, y, z, t = dims
    return (4, 2, t, z, y, x // 2, 3, 3) if order == "pyquda" else (t, z, y, x, 4, 3, 3)


class GaugeField:
    """Links on a device, in double precision where it has that. `dims` are x, y, z, t.

    Make one with `read`, `from_numpy`, `unit` or `random`.
    """

    def __init__(self, field: _native.GaugeField, context: _native.Context) -> None:
        self._field, self._context = field, context

    @classmethod
    def read(cls, path: str | PathLike[str], *, device: str | int = "auto") -> Self:
        """From a NERSC, ILDG, SciDAC, MILC, openQCD, DDalphaAMG or .npy file, which is verified."""
        own = context(device)
        return cls(_native.GaugeField.read(own, path, own.has_doubles), own)

    @classmethod
    def unit(cls, dims: Sequence[int], *, device: str | int = "auto") -> Self:
        own = context(device)
        return cls(_native.GaugeField.start(own, dims, None, own.has_doubles), own)

    @classmethod
    def random(cls, dims: Sequence[int], seed: int, *, device: str | int = "auto") -> Self:
        own = context(device)
        return cls(_native.GaugeField.start(own, dims, seed, own.has_doubles), own)

    @classmethod
    def from_numpy(
        cls, links: ArrayLike, order: str = "lexicographic", *, device: str | int = "auto"
    ) -> Self:
        """From the shape (t, z, y, x, 4, 3, 3), or in the order "pyquda" (4, 2, t, z, y, x / 2, 3, 3).

        The field has single precision if the array has.
        """
        links, own = np.asarray(links), context(device)
        sites = links.shape[2:6] if order == "pyquda" else links.shape[:4]
        t, z, y, x = (*sites, 0, 0, 0, 0)[:4]
        dims = [2 * x if order == "pyquda" else x, y, z, t]
        if links.shape != _shape(dims, order):
            raise ValueError(f"links in {order} order cannot have the shape {links.shape}")
        dtype = np.complex64 if links.dtype.type in (np.complex64, np.float32) else np.complex128
        return cls(_native.GaugeField(own, dims, flat(links, dtype), ORDERS[order]), own)

    def to_numpy(self, order: str = "lexicographic") -> Array:
        """As `from_numpy` takes them."""
        shape = _shape(self.dims, order)
        return self._field.export(ORDERS[order]).reshape(shape)

    def write(self, path: str | PathLike[str], format: str = "ildg") -> None:
        """As "ildg", "nersc", "milc", "openqcd" or "npy"; whole or not at all."""
        self._field.write(path, format)

    @property
    def dims(self) -> tuple[int, ...]:
        return tuple(self._field.dims)

    def plaquette(self) -> Plaquette:
        return Plaquette(*self._field.plaquette())

    def clover(self) -> Clover:
        return Clover(*self._field.clover())

    def flow(
        self,
        time: float | None = None,
        *,
        until: str | None = None,
        action: str | None = None,
        step: float = 0.02,
        tolerance: float | None = None,
    ) -> Flow:
        """Flow in place to that time, or `until` the scale "t0" or "w0", and measure each step.

        `action` is "wilson" or "symanzik". With a `tolerance`, the steps adapt.
        """
        history = json.loads(self._field.flow(time, until, action, step, tolerance))
        steps = history["steps"]
        columns = {name: np.array([own[name] for own in steps], float) for name in steps[0]}
        return Flow(history["t0"], history["w0"], columns)


class Chain:
    """A Markov chain of Wilson's gauge action. It stays with the thread that made it."""

    def __init__(self, start: GaugeField, beta: float, seed: int) -> None:
        self._context = start._context
        self._chain = _native.Chain(self._context, start._field, beta, seed)

    def update(self, count: int = 1) -> GaugeField:
        """Take that many updates, of a heatbath and four overrelaxation sweeps, and give the links."""
        return GaugeField(self._chain.update(count), self._context)
