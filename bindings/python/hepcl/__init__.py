"""GPU kernels for high-energy physics: histograms, lattice QCD and a TPC tracker."""

from ._devices import Device, bench, devices
from ._gauge import Chain, Clover, Flow, GaugeField, Plaquette
from ._hist import Hist
from ._histogram import histogram, histogram2d, histogramdd
from ._native import Error
from ._quarks import Dirac
from ._tracker import Tracker, Tracks

__all__ = [
    "Chain",
    "Clover",
    "Device",
    "Dirac",
    "Error",
    "Flow",
    "GaugeField",
    "Hist",
    "Plaquette",
    "Tracker",
    "Tracks",
    "bench",
    "devices",
    "histogram",
    "histogram2d",
    "histogramdd",
]
