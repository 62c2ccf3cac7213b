import multiprocessing
import os
import pickle
import subprocess
import sys

import hepcl
import hist
import numpy as np
import pytest

random = np.random.default_rng(1)
TYPES = ["f8", "f4", "f2", "i8", "u8", "i4", "i2", "u1"]


def on_edges(dtype):
    """Random samples, and those on and beside each tenth."""
    tenths = (np.arange(-10, 111) / 10).clip(0 if dtype[0] == "u" else None).astype(dtype)
    beside = (
        [np.nextafter(tenths, side) for side in np.array([-99, 99], dtype)]
        if dtype[0] == "f"
        else []
    )
    return np.concatenate([tenths, *beside, random.uniform(0, 11, 3000).astype(dtype)])


def assert_same(ours, theirs):
    for own, other in zip(ours, theirs, strict=True):
        assert np.asarray(own).dtype == np.asarray(other).dtype
        np.testing.assert_array_equal(own, other)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"bins": 100, "range": (0, 10)},
        {"bins": 7, "range": (0.3, 0.7 * 7), "density": True},
        {"bins": np.arange(3, 70) / 10},
        {"bins": [-np.inf, 0.7, 0.7, 3, np.inf]},
        {"bins": "sturges"},
    ],
)
def test_histogram_is_numpys(dtype, options):
    x = on_edges(dtype)
    assert_same(hepcl.histogram(x, **options), np.histogram(x, **options))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"bins": (50, 3), "range": [(0, 10), None]},
        {"bins": np.arange(3, 70) / 10, "density": True},
    ],
)
def test_more_dimensions_are_numpys(dtype, options):
    x = on_edges(dtype)
    y, w = random.permutation(x), random.integers(-3, 9, len(x))
    assert_same(hepcl.histogram2d(x, y, **options), np.histogram2d(x, y, **options))
    matrix = np.stack([x, y, x[::-1]], axis=1)
    (ours, our_edges), (theirs, edges) = (
        f(matrix, 5, weights=w) for f in (hepcl.histogramdd, np.histogramdd)
    )
    assert_same([ours, *our_edges], [theirs, *edges])


def test_on_a_device_and_beyond_doubles():
    x = on_edges("f4")
    assert_same(hepcl.histogram(x, 100, (0, 10), device=0), np.histogram(x, 100, (0, 10)))
    large = 2**60 + np.arange(0, 40_000, 7)
    assert_same(hepcl.histogram(large, 9), np.histogram(large, 9))


def test_any_array_gives_the_result_of_a_plain_copy():
    x = random.integers(0, 50, 600).astype("f8")
    packed = np.zeros(len(x), "u1,f8")
    packed["f1"] = x
    shifted = np.frombuffer(b"\0" + x.tobytes(), offset=1)
    broadcast, empty = np.broadcast_to(x[:3], (5, 3)), pickle.loads(pickle.dumps(x[:0]))
    for array in [
        x[::2],
        x[::-1],
        x.reshape(20, 30).T,
        x.astype(">f8"),
        packed["f1"],
        shifted,
        broadcast,
        empty,
    ]:
        plain = np.array(array, "f8")
        assert_same(hepcl.histogram(array, weights=array), np.histogram(plain, weights=plain))
    with pytest.raises(TypeError, match="complex"):
        hepcl.histogram([1j])


AXES = [
    hist.axis.Regular(8, 0, 8, name="pt", underflow=False),
    hist.axis.IntCategory([11, 13], name="id"),
    hist.axis.StrCategory(["data", "mc"], name="set", overflow=False),
    hist.axis.Integer(0, 3, name="jets"),
    hist.axis.Regular(3, 0.5, 9, name="mass", transform=hist.axis.transform.log),
    hist.axis.Boolean(name="tight"),
]


@pytest.mark.parametrize(
    ("storage", "theirs", "further"),
    [
        ("int", hist.storage.Int64, []),
        ("weight", hist.storage.Weight, ["weight"]),
        ("mean", hist.storage.Mean, ["sample"]),
        ("weighted_mean", hist.storage.WeightedMean, ["weight", "sample"]),
    ],
)
def test_hist_fills_adds_and_pickles_as_hist_does(storage, theirs, further):
    whole, parts = hist.Hist(*AXES, storage=theirs()), []
    for label in ["mc", random.choice(["data", "mc", "other"], 9000)]:
        columns = {name: random.uniform(0.1, 10, 9000) for name in ["pt", "mass", *further]}
        columns |= {"id": random.choice([11, 13, 15], 9000), "jets": random.integers(-1, 4, 9000)}
        columns |= {"set": label, "tight": random.random(9000) < 0.5}
        whole.fill(**columns)
        parts.append(pickle.loads(pickle.dumps(hepcl.Hist(*AXES, storage=storage).fill(**columns))))
    total = sum(parts)
    assert total.to_hist().axes == whole.axes and total.kind == whole.kind
    np.testing.assert_allclose(total.values(flow=True), whole.values(flow=True), rtol=1e-12)
    np.testing.assert_allclose(
        np.nan_to_num(total.counts()), np.nan_to_num(whole.counts()), rtol=1e-12
    )


def test_hist_names_what_is_wrong():
    h = hepcl.Hist(AXES[0])
    with pytest.raises(TypeError, match="pt"):
        h.fill(eta=[1])
    with pytest.raises(ValueError, match="weight"):
        h.fill([1], weight=[2])
    with pytest.raises(ValueError, match="axis 0"):
        h += hepcl.Hist(AXES[3])
    with pytest.raises(ValueError, match="grow"):
        hepcl.Hist(hist.axis.IntCategory([], growth=True))
    assert not h.values().any()


def count(_):
    return hepcl.histogram(np.arange(10**6), 4)[0].tolist()


def test_forked_workers_fill():
    assert count(0) == [250_000] * 4 and hepcl.devices()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(count, range(2)).get(20) == [[250_000] * 4] * 2


def test_without_a_driver(tmp_path):
    script = "import hepcl; print(hepcl.devices(), hepcl.histogram([1, 2], 2)[0]); hepcl.Tracker()"
    bare = {name: value for name, value in os.environ.items() if name != "OCL_ICD_FILENAMES"}
    bare["OCL_ICD_VENDORS"] = str(tmp_path)
    done = subprocess.run(
        [sys.executable, "-c", script], env=bare, capture_output=True, text=True, check=False
    )
    assert done.stdout == "[] [1 1]\n" and "install PoCL" in done.stderr
