"""Wilson-clover quarks."""

import json
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, flat
from ._gauge import GaugeField


class Dirac:
    """The operator M = A - kappa H, with its own copy of the links.

    `solver` is "auto", "cg", "bicgstab" or "multigrid". A tolerance bounds each source's true residual:
    by default 1e-10, or 1e-6 in single precision. It stays with the thread that made it.
    """

    def __init__(
        self,
        links: GaugeField,
        *,
        kappa: float,
        csw: float = 0.0,
        cf: float = 1.0,
        periodic: bool = False,
        solver: str = "auto",
    ) -> None:
        self._solver = _native.Solver(
            links._context, links._field, [kappa, csw, cf], periodic, solver
        )
        self._shape = (*links.dims[::-1], 4, 3)
        self._dtype = np.dtype(np.complex128 if links._field.is_double else np.complex64)
        self._tolerance = 1e-10 if links._field.is_double else 1e-6
        # For each source of the last solve.
        self.iterations: list[int] = []
        self.residuals: list[float] = []

    def solve(self, source: ArrayLike, tolerance: float | None = None) -> Array:
        """Solve M x = b for a source of shape (t, z, y, x, 4, 3), or a batch of them in front."""
        source = np.asarray(source)
        if source.shape[-6:] != self._shape:
            raise ValueError(f"a source's shape must end in {self._shape}, but is {source.shape}")
        solution, self.iterations, self.residuals = self._solver.solve(
            flat(source, self._dtype), self._tolerance if tolerance is None else tolerance
        )
        return solution.reshape(source.shape)

    def mesons(
        self, site: Sequence[int] = (0, 0, 0, 0), tolerance: float | None = None
    ) -> dict[str, Array]:
        """The correlators pion, rho, scalar and axial of a point source at x, y, z, t, by time slice."""
        found = json.loads(
            self._solver.mesons(site, self._tolerance if tolerance is None else tolerance)
        )
        return {channel: np.array(values, float) for channel, values in found.items()}
