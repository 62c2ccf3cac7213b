"""Tracks in a time projection chamber."""

import threading
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, flat
from ._devices import context


class Tracks(dict[str, Array]):
    """The columns of `hepcl track --output`, ready for `pandas.DataFrame`.

    `assignments` has the columns `track` and `cluster`: each track's clusters from the inside out.
    """

    assignments: dict[str, Array]


class Tracker:
    """Finds and fits tracks, in cm, GeV/c and kG.

    `settings` is "alice", "star", "sphenix", the text of a settings file, or its `Path`. The maps have a
    row of (r, phi, z, dr, dphi, dz) or of (r, z, br, bz) for each point of their grids.
    """

    def __init__(
        self,
        settings: str | Path = "alice",
        *,
        distortions: ArrayLike | None = None,
        field_map: ArrayLike | None = None,
        device: str | int = "auto",
    ) -> None:
        text = settings.read_text("utf-8-sig") if isinstance(settings, Path) else settings
        self._tracker = _native.Tracker(
            context(device), text, _points(distortions, 6), _points(field_map, 4)
        )
        self._lock = threading.Lock()

    def find(
        self,
        *,
        sector: ArrayLike,
        row: ArrayLike,
        y: ArrayLike,
        z: ArrayLike,
        charge: ArrayLike | None = None,
        event: ArrayLike | None = None,
    ) -> Tracks:
        """The tracks of these clusters. `charge` gives them a dE/dx, and each `event` is kept apart."""
        shapes = {np.shape(own) for own in (sector, row, y, z, charge, event) if own is not None}
        if len(shapes) > 1 or np.ndim(y) != 1:
            raise ValueError(f"the columns must have one dimension and one length, not {shapes}")
        order: Array | slice = slice(None)
        numbers, sizes = np.zeros(1, int), np.array(np.shape(y))
        if event is not None:
            order = np.argsort(np.asarray(event), kind="stable")
            numbers, sizes = np.unique(np.asarray(event), return_counts=True)

        def reals(column: ArrayLike) -> Array:
            return flat(np.asarray(column)[order], np.float32)

        places = [
            _indices("sector", np.asarray(sector)[order]),
            _indices("row", np.asarray(row)[order]),
        ]
        with self._lock:
            columns, clusters, dense_events = self._tracker.find(
                places,
                [reals(y), reals(z)],
                None if charge is None else reals(charge),
                sizes.tolist(),
            )
        if dense_events:
            warnings.warn(
                f"{dense_events} events are too dense to track; most of their particles are lost",
                stacklevel=2,
            )
        tracks = Tracks(columns, event=numbers[columns["event"]])
        tracks.assignments = {
            "track": np.repeat(np.arange(len(columns["pt"])), columns["clusters"]),
            "cluster": clusters if isinstance(order, slice) else order[clusters],
        }
        return tracks


def _points(points: ArrayLike | None, width: int) -> Array | None:
    if points is not None and np.shape(points)[1:] != (width,):
        raise ValueError(f"the map needs {width} columns, but has the shape {np.shape(points)}")
    return None if points is None else flat(points, np.float32)


def _indices(name: str, column: Array) -> Array:
    with np.errstate(invalid="ignore"):
        indices = flat(column, np.uint16)
    if (wrong := np.flatnonzero(indices != column)).size:
        raise ValueError(f"there is no {name} {column[wrong[0]]}")
    return indices
