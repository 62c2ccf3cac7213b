"""The dimuon mass spectrum of a NanoAOD file, such as CMS's open data: dimuon.py FILE.root OUT.svg"""

import sys

import hepcl
import hist
import matplotlib.pyplot as plt
import mplhep
import numpy as np
import uproot

spectrum = hepcl.Hist(
    hist.axis.Regular(
        300, 0.3, 300, name="mass", label="mass (GeV)", transform=hist.axis.transform.log
    ),
    hist.axis.Boolean(name="opposite"),
)
branches = ["nMuon", "Muon_pt", "Muon_eta", "Muon_phi", "Muon_charge"]
for events in uproot.iterate({sys.argv[1]: "Events"}, branches):
    pairs = events[events.nMuon == 2]
    pt, eta, phi, charge = (pairs[name].to_numpy().T for name in branches[1:])
    mass = np.sqrt(2 * pt[0] * pt[1] * (np.cosh(eta[0] - eta[1]) - np.cos(phi[0] - phi[1])))
    spectrum.fill(mass=mass, opposite=charge[0] != charge[1])

opposite = spectrum.to_hist()[:, 1]
print(
    f"{opposite.sum():.0f} pairs, most near {opposite.axes[0].centers[opposite.values().argmax()]:.3g} GeV"
)
mplhep.histplot(opposite, flow="none")
plt.loglog()
plt.savefig(sys.argv[2])
