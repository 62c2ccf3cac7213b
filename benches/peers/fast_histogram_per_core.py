"""Times f32 histograms on one core with an OpenCL CPU device and with fast-histogram.

Usage: fast_histogram_per_core.py PATH/TO/hepcl. Fails if hepcl is the slower.
"""

import json
import os
import statistics
import subprocess
import sys
import timeit

import numpy as np
from fast_histogram import histogram1d

MEBIBYTES = 256
BINS = (100, 2048, 65536)


def hepcl_milliseconds(program: str, bins: int) -> float:
    case = f"hist/even/f32/{bins}/uniform/{MEBIBYTES}MiB"
    command = [program, "--device", "cpu", "bench", case, "--json"]
    run = json.loads(subprocess.check_output(command))
    return float(run["cases"][0]["median_us"]) / 1e3


def peer_milliseconds(bins: int) -> float:
    samples = np.random.default_rng(1).random(MEBIBYTES << 18, dtype=np.float32)
    times = timeit.repeat(lambda: histogram1d(samples, bins, (0, 1)), number=1, repeat=7)
    return statistics.median(times) * 1e3


def main() -> int:
    # The child process inherits this, so both get the same single core.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print("bins,hepcl_ms,fast_histogram_ms")
    is_slower = False
    for bins in BINS:
        own, peer = hepcl_milliseconds(sys.argv[1], bins), peer_milliseconds(bins)
        print(f"{bins},{own:.1f},{peer:.1f}")
        is_slower |= own > peer
    return int(is_slower)


if __name__ == "__main__":
    sys.exit(main())
