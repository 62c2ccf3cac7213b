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
    "log/f32/100/uniform",
    "wide/f32/100/falling",
    "mean/f32/100/falling",
    "weighted-mean/f32/100/falling",
    "vary10/f32/100/falling",
    "mixed/f32/50/falling",
)
CATEGORIES = [-211, -13, -11, 11, 13, 22, 211, 2212]
# The bytes that a sample has beside its first variable.
FURTHER_BYTES = {"weighted": 4, "wide": 4, "mean": 4, "weighted-mean": 8, "vary10": 40, "mixed": 9}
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

    operation: str
    columns: list[Array]
    weights: Array | None
    values: Array | None
    mask: Array | None
    bins: int
    top: int

    @staticmethod
    def of(case: str, mebibytes: int) -> "Problem":
        operation, type_name, bins, data = case.split("/")
        (dtype, top), random = TYPES[type_name], np.random.default_rng(1)
        variables = 2 if operation == "joint" else 1
        sample_bytes = variables * np.dtype(dtype).itemsize + FURTHER_BYTES.get(operation, 0)
        size = (mebibytes << 20) // sample_bytes

        def column() -> Array:
            values = random.random(size) if data == "uniform" else np.full(size, 0.37)
            if data == "falling":
                values = random.exponential(0.1, size)
            return np.asarray(top * values, dtype)

        columns, weights = [column() for _ in range(variables)], None
        if operation == "mixed":
            columns.append(random.choice(CATEGORIES, size).astype(np.int32))
        if operation in ("weighted", "weighted-mean", "mixed", "vary10"):
            shape = (size, 10) if operation == "vary10" else (size,)
            weights = random.uniform(-0.5, 1.5, shape).astype(np.float32)
        if operation == "wide":
            weights = (10 ** random.uniform(-8, 0, size)).astype(np.float32)
        values = random.normal(91, 2.5, size).astype(np.float32) if "mean" in operation else None
        mask = random.random(size) < 0.75 if operation == "mixed" else None
        return Problem(operation, columns, weights, values, mask, int(bins), top)

    def edges(self) -> Array | None:
        u = np.linspace(0, 1, self.bins + 1)
        shapes = {"range": (u + u * u) / 2, "log": 1e-4 ** (1 - u)}
        return self.top * shapes[self.operation] if self.operation in shapes else None

    def is_for_boost_alone(self) -> bool:
        return self.operation in ("mean", "weighted-mean", "vary10", "mixed")

    def numpy(self) -> Ways:
        x, span, edges = self.columns[0], (0, self.top), self.edges()
        if self.is_for_boost_alone():
            return []
        if len(self.columns) == 2:
            return [lambda: np.histogram2d(x, self.columns[1], self.bins, (span, span))]
        if self.bins == self.top:
            return [lambda: np.bincount(x, minlength=self.bins)]
        bins = self.bins if edges is None else edges
        return [lambda: np.histogram(x, bins, span, weights=self.weights)]

    def boost_axes(self) -> list[Any]:
        even = bh.axis.Regular(self.bins, 0, self.top)
        match self.operation:
            case "range":
                return [bh.axis.Variable(self.edges())]  # type: ignore[arg-type]
            case "log":
                log = bh.axis.transform.log
                return [bh.axis.Regular(self.bins, 1e-4 * self.top, self.top, transform=log)]
            case "mixed":
                return [even, bh.axis.IntCategory(CATEGORIES)]
        return [even] * len(self.columns)

    def boost_storage(self) -> Any:
        if self.operation == "vary10":
            # It keeps no squares, so it has half of hepcl's work.
            return bh.storage.MultiCell(10)
        if self.values is None:
            return bh.storage.Int64() if self.weights is None else bh.storage.Weight()
        return bh.storage.Mean() if self.weights is None else bh.storage.WeightedMean()

    def boost(self) -> Ways:
        def fill(threads: int) -> object:
            columns, weights = self.columns, self.weights
            if self.mask is not None and weights is not None:
                # Quicker than selecting the samples.
                weights = weights * self.mask
            histogram = bh.Histogram(*self.boost_axes(), storage=self.boost_storage())
            return histogram.fill(*columns, weight=weights, sample=self.values, threads=threads)

        # It fills means on one thread only.
        cores = len(os.sched_getaffinity(0)) if self.values is None else 1
        return [lambda: fill(1), lambda: fill(cores)]

    def fast(self) -> Ways:
        span = (0, self.top)
        if self.edges() is not None or self.is_for_boost_alone():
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
