import subprocess
import sys
from pathlib import Path

import awkward
import hepcl
import hist
import mplhep
import numpy as np
import uproot

EXAMPLES = Path(__file__).parents[3] / "examples"


def run(name, *arguments):
    return subprocess.check_output([sys.executable, EXAMPLES / name, *arguments], text=True)


def test_dimuon(tmp_path):
    # Two muons back to back, with 45.5 GeV each, and an event with one.
    muons = {"pt": [45.5, 45.5], "eta": [0.0, 0.0], "phi": [0, np.pi], "charge": [1, -1]}
    events = awkward.zip({name: [pair] * 7 + [pair[:1]] for name, pair in muons.items()})
    with uproot.recreate(tmp_path / "a.root") as file:
        file.mktree("Events", {"Muon": events.type.content}).extend({"Muon": events})
    printed = run("dimuon.py", tmp_path / "a.root", tmp_path / "a.svg").split()
    assert printed[0] == "7" and abs(float(printed[-2]) - 91) < 1.1
    assert "<svg" in (tmp_path / "a.svg").read_text()


def test_mplhep_plots_a_hist_as_it_is():
    h = hepcl.Hist(hist.axis.Regular(3, 0, 3), storage="weight").fill([0, 2, 2], weight=1.5)
    [drawn] = mplhep.histplot(h)
    assert drawn.stairs.get_data().values.tolist() == [1.5, 0, 3]


def test_pion():
    masses = [float(line.split()[-1]) for line in run("pion.py", "4", "1").splitlines()]
    assert len(masses) == 3 and 1 < masses[-1] < masses[0]
