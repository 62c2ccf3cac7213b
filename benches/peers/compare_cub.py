"""Runs `hepcl bench hist --full`, times CUB on the same cases, and prints a Markdown table.

Usage: compare_cub.py PATH/TO/hepcl PATH/TO/cub [RUN.json], where `cub` is built from cub.cu.
"""

import json
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path


def main() -> None:
    hepcl, cub, *record = sys.argv[1:]
    output = subprocess.check_output([hepcl, "bench", "hist", "--full", "--json"], text=True)
    for path in record:
        Path(path).write_text(output)
    own = {case["name"]: case["median_us"] for case in json.loads(output)["cases"]}
    # Of the smaller sizes, one case is enough to show the cost of a call.
    names = [name for name in own if name.endswith("1GiB") or "even/f32/256/uniform" in name]
    lines = subprocess.check_output([cub], input="\n".join(names), text=True).splitlines()
    peer = {name: float(time) for name, time in (line.split(",") for line in lines)}

    rows: defaultdict[str, list[str]] = defaultdict(list)
    for name, time in peer.items():
        _, operation, sample, bins, _, size = name.split("/")
        rows[f"{operation} {sample}, {bins} bins, {size}"].append(f"{own[name]:.0f} ({time:.0f})")
    print("| Case | uniform | normal | constant |\n| --- | ---: | ---: | ---: |")
    for case, cells in rows.items():
        print("|", " | ".join([case, *cells, "", ""][:4]), "|")
    speedup = statistics.geometric_mean(time / own[name] for name, time in peer.items())
    print(f"\n{speedup:.2f} times CUB's speed, in the geometric mean of {len(peer)} cases")


if __name__ == "__main__":
    main()
