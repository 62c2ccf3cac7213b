"""Times histograms with hepcl and with NumPy, boost-histogram and fast-histogram, on the same cores.

It prints milliseconds, and fails if any of those is faster than hepcl.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import boost_histogram as bh
import fast_histogram
import numpy as np
from numpy.typing import NDArray

CASES = (
    "even/f32/100/uniform",
    "even/f32/2048/uniform",
    "even/f32/65536/uniform",
    "even/f32/1000003/uniform",
    "even/f32/100/constant",
    "even/f64/100/uniform",
    "even/f64/1000003/uniform",
    "even/u8/256/uniform",
    "even/i32/1001/uniform",
    "range/f32/100/uniform",
    "weighted/f32/100/uniform",
    "joint/f32/100/uniform",
)
TYPES = {
    "f32": (np.float32, 1),
    "f64": (np.float64, 1),
    "u8": (np.uint8, 256),
    "i32": (np.int32, 10**6),
}
# A shared machine's speed can halve between two measurements.
ROUNDS = 2

Array = NDArray[Any]
# A library's ways to do a problem. The fastest counts.
Ways = list[Callable[[], object]]


@dataclass
class Problem:
    """What hepcl's case of the same name does."""

    columns: list[Array]
    weights: Array | None
    bins: int
    top: int
    edges: Array | None

    @staticmethod
    def of(case: str, mebibytes: int) -> "Problem":
        operation, type_name, bins, data = case.split("/")
        (dtype, top), random = TYPES[type_name], np.random.default_rng(1)
        arrays = 2 if operation in ("joint", "weighted") else 1
        size = (mebibytes << 20) // arrays // np.dtype(dtype).itemsize

        def column() -> Array:
            values = random.random(size) if data == "uniform" else np.full(size, 0.37)
            return (top * values).astype(dtype)

        u = np.linspace(0, 1, int(bins) + 1)
        return Problem(
            columns=[column() for _ in range(2 if operation == "joint" else 1)],
            weights=2 * column() - 0.5 if operation == "weighted" else None,
            bins=int(bins),
            top=top,
            edges=top * (u + u * u) / 2 if operation == "range" else None,
        )

    def numpy(self) -> Ways:
        x, span = self.columns[0], (0, self.top)
        if len(self.columns) == 2:
            return [lambda: np.histogram2d(x, self.columns[1], self.bins, (span, span))]
        if self.bins == self.top:
            return [lambda: np.bincount(x, minlength=self.bins)]
        bins = self.bins if self.edges is None else self.edges
        return [lambda: np.histogram(x, bins, span, weights=self.weights)]

    def boost(self) -> Ways:
        def fill(threads: int) -> object:
            even = bh.axis.Regular(self.bins, 0, self.top)
            axis = even if self.edges is None else bh.axis.Variable(self.edges)
            storage = bh.storage.Int64() if self.weights is None else bh.storage.Weight()
            histogram = bh.Histogram(*[axis] * len(self.columns), storage=storage)
            return histogram.fill(*self.columns, weight=self.weights, threads=threads)

        return [lambda: fill(1), lambda: fill(len(os.sched_getaffinity(0)))]

    def fast(self) -> Ways:
        span = (0, self.top)
        if self.edges is not None:
            return []
        if len(self.columns) == 2:
            return [lambda: fast_histogram.histogram2d(*self.columns, self.bins, (span, span))]
        return [lambda: fast_histogram.histogram1d(self.columns[0], self.bins, span, self.weights)]


def peer_milliseconds(ways: Ways) -> float:
    times = (statistics.median(timeit.repeat(way, number=1, repeat=5)) for way in ways)
    return min(times, default=float("inf")) * 1e3


def hepcl_milliseconds(program: str, device: str, case: str, mebibytes: int) -> float:
    command = [program, "--device", device, "bench", f"hist/{case}/{mebibytes}MiB", "--json"]
    run = json.loads(subprocess.check_output(command))
    return float(run["cases"][0]["median_us"]) / 1e3


def least_milliseconds(args: argparse.Namespace, case: str) -> tuple[list[float], list[float]]:
    """hepcl's times and the peers', each the least of its rounds."""
    problem = Problem.of(case, args.mebibytes)
    rounds: list[list[float]] = []
    for _ in range(ROUNDS):
        own = [
            hepcl_milliseconds(args.hepcl, device, case, args.mebibytes) for device in args.devices
        ]
        peers = [
            peer_milliseconds(ways) for ways in (problem.numpy(), problem.boost(), problem.fast())
        ]
        rounds.append(own + peers)
    least = [min(times) for times in zip(*rounds, strict=True)]
    return least[: len(args.devices)], least[len(args.devices) :]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hepcl", help="the path of the program")
    parser.add_argument("--devices", nargs="+", default=["host", "cpu"])
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--mebibytes", type=int, default=64)
    parser.add_argument("--cases", nargs="+", default=CASES)
    args = parser.parse_args()

    # Child processes inherit this.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.cores])
    print("case", *args.devices, "numpy", "boost-histogram", "fast-histogram", sep=",")
    is_slower = False
    for case in args.cases:
        own, peers = least_milliseconds(args, case)
        print(case, *(f"{time:.1f}" for time in own + peers), sep=",", flush=True)
        is_slower |= max(own) > min(peers)
    return int(is_slower)


if __name__ == "__main__":
    sys.exit(main())
