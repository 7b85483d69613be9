"""Time averages: their values, their files, and windows that span a restart."""

import shutil
import xml.etree.ElementTree as ET

import h5py
import numpy as np
import pytest
from flow_cases import ADAPTIVE, point_data, write_channel

AVERAGE = """
case.plugins.tavg = {
  basename = "mean-{n}", dt_out = 0.09375, nsteps = 2, tstart = 0.03125, precision = "double",
  std_mode = "all",
  averages = { { "u", "u" }, { "clock", "1000 + t" }, { "shear", "grad_u_y" } },
  functions = { { "square", "clock*clock" } },
}
case.plugins.writer = { basename = "flow-{n}", dt_out = 0.078125, vtu = false }
"""


def read(path):
    """The fields of a file of averages by name, and its stats."""
    with h5py.File(path) as file:
        lines = file["stats"][()].decode().splitlines()
        values = file["tavg/p2-quad"][()]
    stats = dict(line.split(" = ") for line in lines if " = " in line)
    return dict(zip(stats["fields"].split(","), values.transpose(1, 0, 2))), stats


def assert_same(path, other, tolerance):
    (fields, stats), (expected, expected_stats) = read(path), read(other)
    assert stats["range"] == expected_stats["range"]
    for name, values in expected.items():
        np.testing.assert_allclose(fields[name], values, rtol=tolerance, atol=tolerance)


@pytest.fixture(scope="module")
def unbroken(module_frtune):
    case = write_channel(AVERAGE, module_frtune.folder / "case.lua")
    module_frtune("solve", case, "--device", "cpu")
    return module_frtune.folder


def test_a_window_has_the_mean_and_deviation_of_the_trapezoidal_rule(unbroken):
    fields, stats = read(unbroken / "mean-1.pyfrs")
    assert stats["range"] == "[(0.125, 0.21875)]"
    times = np.linspace(0.125, 0.21875, 13)
    deviation = np.sqrt(np.trapz((times - times.mean()) ** 2, times) / 0.09375)
    np.testing.assert_allclose(fields["avg-clock"], 1000 + times.mean(), rtol=1e-15)
    np.testing.assert_allclose(fields["std-clock"], deviation, rtol=1e-10)
    np.testing.assert_allclose(fields["fun-avg-square"], (1000 + times.mean()) ** 2, rtol=1e-15)
    np.testing.assert_allclose(
        fields["std-fun-avg-square"], 2 * (1000 + times.mean()) * deviation, rtol=1e-10
    )
    assert float(stats["max-std-u"]) == fields["std-u"].max()
    assert float(stats["avg-std-shear"]) == pytest.approx(fields["std-shear"].mean())
    assert not (unbroken / "mean-2.pyfrs").exists()


def test_averages_open_as_a_series(unbroken):
    entries = ET.parse(unbroken / "mean.pvd").findall(".//DataSet")
    assert [(it.get("file"), float(it.get("timestep"))) for it in entries] == [
        ("mean-0.vtu", 0.125),
        ("mean-1.vtu", 0.21875),
    ]
    cells = point_data(unbroken / "mean-1.vtu")
    np.testing.assert_allclose(cells["avg-u"][:, 0], 0.5 * cells["Points"][:, 1], atol=0.03)


@pytest.mark.parametrize(("checkpoint", "ranks"), [("flow-0.h5", None), ("flow-2.h5", 3)])
def test_a_restart_goes_on_in_its_window(frtune, unbroken, checkpoint, ranks):
    case = write_channel(AVERAGE)
    frtune("solve", case, "--device", "cpu", "--restart", unbroken / checkpoint, ranks=ranks)
    assert_same("mean-1.pyfrs", unbroken / "mean-1.pyfrs", 1e-12)


def test_a_restart_with_other_averages_opens_a_new_window(frtune, unbroken):
    case = write_channel(AVERAGE.replace("1000 + t", "2000 + t"))
    run = frtune("solve", case, "--device", "cpu", "--restart", unbroken / "flow-1.h5")
    assert "opens a new window" in run.stderr
    fields, stats = read("mean-0.pyfrs")
    assert stats["range"] == "[(0.078125, 0.171875)]"
    np.testing.assert_allclose(fields["avg-clock"], 2000.125, rtol=1e-15)


def test_every_device_and_an_end_of_run_checkpoint_give_the_same(frtune, unbroken, native_device):
    half = write_channel(AVERAGE + "case.time.tend = 0.1875", "half.lua")
    frtune("solve", half, "--device", native_device, "--checkpoint", "end.h5")
    shutil.move("mean-0.pyfrs", "first.pyfrs")
    frtune("solve", write_channel(AVERAGE), "--device", native_device, "--restart", "end.h5")
    assert_same("first.pyfrs", unbroken / "mean-0.pyfrs", 1e-11)
    assert_same("mean-1.pyfrs", unbroken / "mean-1.pyfrs", 1e-11)


@pytest.mark.unsanitized
def test_a_continuous_average_of_a_region_with_adaptive_steps(frtune):
    changes = 'local it = case.plugins.tavg; it.mode, it.region = "continuous", "lid"'
    frtune("solve", write_channel(ADAPTIVE + AVERAGE + changes), "--device", "cpu", ranks=2)
    fields, stats = read("mean-1.pyfrs")
    assert stats["range"] == "[(0.03125, 0.21875)]"
    np.testing.assert_allclose(fields["avg-clock"], np.full((6, 9), 1000.125), rtol=1e-15)
    with h5py.File("mean-1.pyfrs") as file:
        assert list(file["tavg/p2-quad-idxs"]) == list(range(18, 24))


def test_single_precision_loses_nothing_over_a_long_window(frtune):
    changes = """
    case.mesh.cells, case.time.tend, case.time.dt = { 2, 2 }, 1, 2e-4
    case.plugins = { tavg = { basename = "mean", dt_out = 1, nsteps = 1, precision = "double",
                              averages = { { "step", "min(1e9*t, 0.7)" } } } }
    """
    frtune("solve", write_channel(changes), "--device", "cpu", "--precision", "f32")
    np.testing.assert_allclose(read("mean.pyfrs")[0]["avg-step"], 0.7 * (1 - 1e-4), rtol=3e-7)
