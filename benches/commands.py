"""Times whole commands on files in the page cache, beside the time that reading those takes.

Usage: commands.py PATH/TO/hepcl DEVICE... It prints seconds, of each command's second run.
"""

import os
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np

COMMANDS = (
    "hist samples.npy --bins 1001",
    "hist rows.npy --column 1 --weights 2 --bins 101 --range -5 5",
    "hist rows.csv --column 1 --bins 101 --range -5 5",
    "gauge check links.lime",
    "gauge flow small.npy --time 0.1",
    "ortho vectors.npy --block 3,3,3,2 --output basis.npy",
    "track event.clusters.csv --output tracks.csv",
)
NEED_OPENCL = ("gauge flow", "track")


def make_files(hepcl: Path) -> None:
    random = np.random.default_rng(1)
    np.save("samples.npy", random.standard_normal(100_000_007, dtype=np.float32))
    rows = random.standard_normal((1_000_003, 3))
    np.save("rows.npy", rows)
    np.savetxt("rows.csv", rows, fmt="%.6f", delimiter=",", header="a,b,c", comments="")
    for name, sites in (("links", (28, 14, 20, 20)), ("small", (28, 14, 10, 10))):
        np.save(f"{name}.npy", np.tile(np.eye(3, dtype=complex), (*sites, 4, 1, 1)))
    parts = random.standard_normal((17, 12, 12, 12, 12, 4, 6), dtype=np.float32)
    np.save("vectors.npy", parts.view(np.complex64))
    run(hepcl, "host", "gauge convert links.npy links.lime --format ildg")
    run(hepcl, "host", "simulate --particles 7001 --seed 1 --output event")


def run(hepcl: Path, device: str, command: str) -> None:
    subprocess.run([hepcl, "--device", device, *command.split()], capture_output=True, check=True)


def command_seconds(hepcl: Path, device: str, command: str) -> str:
    if device == "host" and command.startswith(NEED_OPENCL):
        return ""
    return f"{timeit.repeat(lambda: run(hepcl, device, command), number=1, repeat=2)[1]:.2f}"


def reading_seconds(path: Path) -> float:
    command = ["cat", str(path)]
    return timeit.timeit(
        lambda: subprocess.check_call(command, stdout=subprocess.DEVNULL), number=1
    )


def main() -> None:
    hepcl, devices = Path(sys.argv[1]).resolve(), sys.argv[2:]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        make_files(hepcl)
        print("command", "MB", "reading", *devices, sep="\t")
        for command in COMMANDS:
            path = next(Path(word) for word in command.split() if Path(word).is_file())
            own = [command_seconds(hepcl, device, command) for device in devices]
            size, floor = f"{path.stat().st_size / 1e6:.0f}", f"{reading_seconds(path):.3f}"
            print(command, size, floor, *own, sep="\t", flush=True)


if __name__ == "__main__":
    main()
