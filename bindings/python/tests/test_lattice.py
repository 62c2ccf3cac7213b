import signal
import time

import hepcl
import numpy as np
import pytest

DIMS = (4, 4, 4, 8)


def test_arrays_and_files_keep_the_links(tmp_path):
    field = hepcl.GaugeField.random((4, 2, 6, 2), 1, device="host")
    links = field.to_numpy()

    def shifted(mu, nu):
        return np.roll(links[..., mu, :, :], -1, axis=3 - nu)

    def trace(mu, nu):
        there, back = links[..., mu, :, :] @ shifted(nu, mu), links[..., nu, :, :] @ shifted(mu, nu)
        return np.mean(there * back.conj()).real * 3

    assert field.plaquette().mean == pytest.approx(
        np.mean([trace(mu, nu) for mu in range(4) for nu in range(mu)])
    )
    # The site x = 3, y = 1, z = 4, t = 1 is odd.
    even_odd = field.to_numpy("pyquda")
    np.testing.assert_array_equal(even_odd[2, 1, 1, 4, 1, 1], links[1, 4, 1, 3, 2])
    field.write(tmp_path / "a.lime")
    for again in [
        hepcl.GaugeField.read(tmp_path / "a.lime", device="host"),
        hepcl.GaugeField.from_numpy(even_odd, "pyquda", device="host"),
        hepcl.GaugeField.from_numpy(np.asfortranarray(links.astype(">c16")), device="host"),
    ]:
        np.testing.assert_array_equal(again.to_numpy(), links)
    with pytest.raises(FileNotFoundError, match="none.lime"):
        hepcl.GaugeField.read(tmp_path / "none.lime", device="host")
    with pytest.raises(ValueError, match="shape"):
        hepcl.GaugeField.from_numpy(links[0], device="host")


def test_a_chain_flows_and_ends_on_a_signal():
    chain = hepcl.Chain(hepcl.GaugeField.unit(DIMS), beta=6.0, seed=1)
    links = chain.update(30)
    assert links.plaquette().mean == pytest.approx(0.594, abs=0.03)
    flow = links.flow(0.1)
    assert (
        flow.steps["t"][-1] == pytest.approx(0.1) and (np.diff(flow.steps["plaquette"]) > 0).all()
    )
    assert flow.t0 is None and links.clover().energy == pytest.approx(flow.steps["energy"][-1])

    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for long_call in [lambda: chain.update(10**9), lambda: links.flow(10_000)]:
        start = time.monotonic()
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(KeyboardInterrupt):
            long_call()
        assert time.monotonic() - start < 1.2
    assert chain.update().plaquette().mean == pytest.approx(0.594, abs=0.03)


def test_free_quarks():
    dirac = hepcl.Dirac(hepcl.GaugeField.unit(DIMS), kappa=0.1, periodic=True)
    sources = np.zeros((12, *DIMS[::-1], 4, 3))
    sources[:, 0, 0, 0, 0] = np.eye(12).reshape(12, 4, 3)
    solutions = dirac.solve(sources)
    # At zero momentum the operator is 1 - 8 kappa.
    np.testing.assert_allclose(
        solutions.sum(axis=(1, 2, 3, 4)).reshape(12, 12), np.eye(12) / 0.2, atol=1e-7
    )
    assert len(dirac.iterations) == 12 and max(dirac.residuals) <= 1e-10
    np.testing.assert_allclose(
        dirac.mesons()["pion"], (abs(solutions) ** 2).sum(axis=(0, 2, 3, 4, 5, 6)), rtol=1e-6
    )
    with pytest.raises(ValueError, match="kappa"):
        hepcl.Dirac(hepcl.GaugeField.unit(DIMS), kappa=0.3)
