"""A histogram on the axes of the package `hist`."""

import copy
import json
import threading
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, fill, samples
from ._devices import context_for_samples

# For each storage, its names in the extension module, in UHI and in `hist`.
STORAGES = {
    "int": ("counts", "int", "Int64"),
    "weight": ("weights", "weighted", "Weight"),
    "mean": ("means", "mean", "Mean"),
    "weighted_mean": ("weightedmeans", "weighted_mean", "WeightedMean"),
}


class Hist:
    """Fills like a `hist.Hist`, and becomes one with `to_hist()` for slicing.

    `storage` is "int", "weight", "mean" or "weighted_mean". Axes can neither grow nor be circular.
    """

    def __init__(self, *axes: Any, storage: str = "int", device: str | int = "auto") -> None:
        import hist

        if storage not in STORAGES:
            raise ValueError(f"there is no storage `{storage}`; choose from {', '.join(STORAGES)}")
        if any(axis.traits.growth for axis in axes):
            raise ValueError("hepcl's axes cannot grow; list their bins or categories")
        self.axes, self.storage, self.device = axes, storage, device
        forms = [hist.Hist(axis)._to_uhi_()["axes"][0] for axis in axes]
        empty = {"uhi_schema": 1, "axes": forms, "storage": {"type": STORAGES[storage][1]}}
        self._start(json.dumps(empty, default=np.ndarray.tolist))

    def _start(self, uhi: str) -> None:
        self._hist = _native.Hist(context_for_samples(self.device), uhi, STORAGES[self.storage][0])
        self._lock = threading.Lock()

    def fill(
        self,
        *arrays: ArrayLike,
        weight: ArrayLike | None = None,
        sample: ArrayLike | None = None,
        **named: ArrayLike,
    ) -> Self:
        """Add samples: an array or a single value for each axis, in order or by name.

        `weight` and `sample`, the values to average, are for the storages that have them.
        """
        names = [getattr(axis, "name", "") for axis in self.axes[len(arrays) :]]
        if len(arrays) > len(self.axes) or sorted(names) != sorted(named):
            raise TypeError(f"the axes need {len(arrays)} arrays and {names}, not {list(named)}")
        given = map(_coordinates, self.axes, [*arrays, *(named[name] for name in names)])
        columns = [*given, *(None if own is None else samples(own) for own in (weight, sample))]
        shapes = [own.shape for own in columns if own is not None and own.ndim > 0] or [(1,)]
        if len(set(shapes)) > 1 or len(shapes[0]) > 1:
            raise ValueError(f"the arrays must have one dimension and one length, not {shapes}")
        *variables, weights, values = (
            None if own is None else np.broadcast_to(own, shapes[0]) for own in columns
        )
        with self._lock:
            fill(self._hist, [own for own in variables if own is not None], weights, values)
        return self

    def _json(self) -> str:
        with self._lock:
            return self._hist.to_uhi()

    def _to_uhi_(self) -> dict[str, Any]:
        """UHI's form, in which every axis has its flow bins."""
        import uhi.io.json

        form: dict[str, Any] = json.loads(self._json(), object_hook=uhi.io.json.object_hook)
        return form

    def to_hist(self) -> Any:
        """A `hist.Hist` with the same axes and contents."""
        import hist

        def kept(axis: Any, whole: Any) -> slice:
            first = whole.traits.underflow - axis.traits.underflow
            return slice(first, first + axis.extent)

        whole: Any = hist.Hist(self._to_uhi_())
        own = hist.Hist(*self.axes, storage=getattr(hist.storage, STORAGES[self.storage][2])())
        own.view(flow=True)[...] = whole.view(flow=True)[tuple(map(kept, self.axes, whole.axes))]
        return own

    @property
    def kind(self) -> str:
        """For UHI's plotting protocol, as are the next three."""
        return "MEAN" if "mean" in self.storage else "COUNT"

    def values(self, flow: bool = False) -> Any:
        return self.to_hist().values(flow)

    def variances(self, flow: bool = False) -> Any:
        return self.to_hist().variances(flow)

    def counts(self, flow: bool = False) -> Any:
        return self.to_hist().counts(flow)

    def __iadd__(self, other: Self) -> Self:
        if not isinstance(other, Hist):
            return NotImplemented
        if other.storage != self.storage:
            raise ValueError(f"cannot add the storage `{other.storage}` to `{self.storage}`")
        contents = other._json()
        with self._lock:
            self._hist.add(contents)
        return self

    def __add__(self, other: Self) -> Self:
        return copy.copy(self).__iadd__(other)

    def __radd__(self, other: int) -> Self:
        """`sum` starts from zero."""
        return copy.copy(self) if other == 0 else NotImplemented

    def __getstate__(self) -> dict[str, Any]:
        return {
            "axes": self.axes,
            "storage": self.storage,
            "device": self.device,
            "uhi": self._json(),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.axes, self.storage, self.device = state["axes"], state["storage"], state["device"]
        self._start(state["uhi"])


def _coordinates(axis: Any, array: ArrayLike) -> Array:
    """On an axis of names, a sample is its name's index; any other name is overflow."""
    if len(axis) == 0 or not isinstance(axis[0], str):
        return samples(array)
    names, inverse = np.unique(array, return_inverse=True)
    indices = {name: index for index, name in enumerate(axis)}
    return np.array([indices.get(name, -1) for name in names], int)[inverse].reshape(
        np.shape(array)
    )
