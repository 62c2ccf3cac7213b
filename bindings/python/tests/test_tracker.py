import hepcl
import numpy as np
import pandas as pd
import pytest

SETTINGS = """
[geometry]
field = 0
regions = [{ rows = 60, x = 80, pitch = 1, pad_width = 0.5, margin = 1 }]
"""


def test_straight_tracks_in_two_events():
    row, event = np.repeat(np.arange(60), 2), np.tile([9, 4], 60)
    slope = np.where(event == 9, 0.75, 0.0)
    clusters = {
        "sector": np.full(120, 3),
        "row": row,
        "y": np.full(120, 2.0),
        "z": 1 + slope * (80 + row),
    }
    tracker = hepcl.Tracker(SETTINGS)
    found = tracker.find(**clusters, charge=np.full(120, 50), event=event)
    tracks = pd.DataFrame(found).set_index("event").sort_index()
    np.testing.assert_allclose(
        tracks[["dz_ds", "dedx", "dca_z"]], [[0, 50, 1], [0.75, 40, 1]], atol=1e-2
    )
    own = found.assignments
    assert (
        len(own["cluster"]) == 120 and (event[own["cluster"]] == found["event"][own["track"]]).all()
    )

    with pytest.raises(ValueError, match="no sector 65539"):
        tracker.find(**clusters | {"sector": np.full(120, 65539)})
    with pytest.raises(ValueError, match="not a grid"):
        hepcl.Tracker(field_map=[[0, 0, 0, 5]])


def test_a_benchmark():
    [case] = hepcl.bench("track/full/6")["cases"]
    assert case["verified"] and case["median_us"] > 0
