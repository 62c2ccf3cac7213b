"""Opens hepcl's files in a folder with hist, and compares each with boost-histogram's fill."""

import json
import sys
from pathlib import Path

import hist
import numpy as np
import uhi.io.json
import uhi.schema
import uproot

folder = Path(sys.argv[1])
columns = json.loads((folder / "columns").read_text())
kept = {name: np.array(values)[np.array(columns["mask"])] for name, values in columns.items()}
labels = ["ee", "emu", "mumu"]
AXES = {
    "even": (hist.axis.Regular(7, 0, 10), kept["x"]),
    "log": (hist.axis.Regular(6, 0.1, 10, transform=hist.axis.transform.log), kept["x"].clip(1e-9)),
    "edges": (hist.axis.Variable([-np.inf, 0.5, 3, np.inf]), kept["x"]),
    "integers": (hist.axis.Integer(-1, 5), kept["n"]),
    "categories": (hist.axis.IntCategory([4, -1, 2]), kept["n"]),
    "labels": (hist.axis.StrCategory(labels), [labels[n] if 0 <= n < 3 else "" for n in kept["n"]]),
    "boolean": (hist.axis.Boolean(), kept["flag"]),
}
FACTORS = {
    hist.storage.Int64: {},
    hist.storage.Weight: {"weight": kept["weights"]},
    hist.storage.Mean: {"sample": kept["values"]},
    hist.storage.WeightedMean: {"weight": kept["weights"], "sample": kept["values"]},
}

for path in folder.glob("*.json"):
    uhi.schema.validate(json.loads(path.read_text()))
    own = hist.Hist(json.loads(path.read_text(), object_hook=uhi.io.json.object_hook))
    axes, samples = zip(*(AXES[name] for name in own.axes.name), strict=True)
    boost = hist.Hist(*axes, storage=own.storage_type()).fill(*samples, **FACTORS[own.storage_type])

    for ours, theirs in zip(own.axes, boost.axes, strict=True):
        np.testing.assert_allclose(ours.edges, theirs.edges, atol=1e-13)
    views = own.view(flow=True), boost.view(flow=True)
    for field in views[0].dtype.names or [...]:
        # hist makes the variance of an empty bin NaN when it reads a file.
        found, right = (np.nan_to_num(view[field]) for view in views)
        np.testing.assert_allclose(found, right, rtol=1e-10, err_msg=str(own))
    path.with_suffix(".boost").write_text(json.dumps(boost, default=uhi.io.json.default))

    if own.axes.name == ("log",) and own.kind == "COUNT":
        with uproot.recreate(folder / "h.root") as file:
            file["h"] = own * 1.0
        with uproot.open(folder / "h.root") as file:
            assert file["h"].classname == "TH1D"
            np.testing.assert_array_equal(file["h"].values(flow=True), own.values(flow=True))
