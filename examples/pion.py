"""The pion's effective mass on a small quenched ensemble: pion.py [L [FIELDS]]"""

import sys

import hepcl
import numpy as np

length, fields = [*map(int, sys.argv[1:]), *(8, 10)[len(sys.argv) - 1 :]]
chain = hepcl.Chain(hepcl.GaugeField.unit((length, length, length, 2 * length)), beta=5.7, seed=1)
chain.update(100)
correlators = [
    hepcl.Dirac(chain.update(20), kappa=0.13, csw=1.57).mesons()["pion"] for _ in range(fields)
]

pion = np.mean(correlators, axis=0)
for t in range(1, length):
    print(f"t = {t}: {np.arccosh((pion[t - 1] + pion[t + 1]) / (2 * pion[t])):.3f}")
