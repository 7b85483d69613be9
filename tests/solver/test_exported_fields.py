"""frtune export, on a channel whose flow is plain shear."""

import shutil

import h5py
import numpy as np
import pytest
from flow_cases import point_data, write_channel

SHEAR = """
case.constants.ripple, case.time.tend = 0, 1 / 256
case.initial.u = "0.5*y + ripple"
case.plugins = {
  writer = { basename = "flow-{n}", dt_out = 1 },
  writer_lid = { basename = "lid-{n}", dt_out = 1, region = "lid", write_gradients = true,
                 pyfrs = true },
  writer_rim = { basename = "rim-{n}", dt_out = 1, pyfrs = true, vtu = false, checkpoint = false,
                 region = "box((0.4, 0.3), (1.6, 0.9))", region_type = "surface" },
  tavg = { basename = "mean", dt_out = 1 / 256, nsteps = 1, precision = "double", region = "lid",
           averages = { { "u", "0.5*y" }, { "v", "0.25*x" }, { "p", "1 + x" } } },
}
"""
STREAM = ("--free-stream", "2,0.5,0.75")


@pytest.fixture(scope="module")
def run(module_frtune):
    module_frtune("solve", write_channel(SHEAR, module_frtune.folder / "a.lua"), "--device", "cpu")
    return module_frtune.folder


def assert_uniform(values, expected):
    np.testing.assert_allclose(values, np.broadcast_to(expected, values.shape), atol=1e-11)


def test_the_volume_has_the_writers_fields_and_more(frtune, run):
    own = ("--field", "T=gamma*p/rho", "--field", "lag = u - grad_u_y*y")
    frtune("export", run / "a.lua", run / "flow-0.h5", "-o", "out.vtu", "--gradients", *own)
    fields = point_data("out.vtu")
    for name, values in point_data(run / "flow-0.vtu").items():
        np.testing.assert_allclose(fields[name], values, atol=1e-14)
    assert_uniform(fields["Vorticity"], [0, 0, -0.5])
    assert_uniform(fields["VelocityGradient"][:, 1], 0.5)
    assert_uniform(fields["Q"], 0)
    assert_uniform(fields["T"], 1.4)
    assert_uniform(fields["lag"], 0)


def test_merged_averages_have_the_time_of_their_last_span(frtune, run):
    shutil.copy(run / "mean.pyfrs", ".")
    with h5py.File("mean.pyfrs", "r+") as file:
        data = file.pop("stats")[()].decode().split("[data]")[1].split("[")[0]
        file["stats"] = f"[data]{data}[tavg]\nrange = [(0.0, 0.5), (1.0, 1.75)]\n"
    frtune("export", run / "a.lua", "mean.pyfrs", "-o", "out.vtu", "--field", "time=t")
    fields = point_data("out.vtu")
    assert_uniform(fields["avg-u"][:, 0], 0.5 * fields["Points"][:, 1])
    assert_uniform(fields["time"], 1.75)


def test_walls_have_their_coefficients(frtune, run):
    walls = ("--walls", "floor,lid", *STREAM)
    frtune("export", run / "a.lua", run / "flow-0.h5", *walls, "-o", "a.vtu")
    fields = point_data("a.vtu")
    side = 2 * fields["Points"][:, 1:2] - 1
    assert_uniform(abs(side), np.ones((2 * 6 * 3, 1)))
    assert_uniform(fields["Normal"] * side, [0, 1, 0])
    assert_uniform(fields["WallShear"] * side, [-0.025, 0, 0])
    assert_uniform(fields["Cf"], 0.1)
    assert_uniform(fields["Cp"], 1)
    assert_uniform(fields["Velocity"][:, :1], (side + 1) / 4)


def test_an_average_gives_those_of_the_mean_flow(frtune, run):
    files = (run / "a.lua", run / "mean.pyfrs")
    frtune("export", *files, "-o", "volume.vtu", "--field", "slope=grad_p_x")
    volume = point_data("volume.vtu")
    assert len(volume["Points"]) == 6 * 9
    assert_uniform(volume["avg-p"][:, 0], 1 + volume["Points"][:, 0])
    assert_uniform(volume["Q"], -0.125)
    assert_uniform(volume["slope"], 1)
    frtune("export", *files, "--walls", "lid", *STREAM, "-o", "wall.vtu")
    wall = point_data("wall.vtu")
    assert_uniform(wall["Cp"][:, 0], 1 + 4 * wall["Points"][:, 0])
    assert_uniform(wall["Cf"], 0.05 * 0.75 / 0.25)
    assert "does not reach" in frtune.refuses("export", *files, "--walls", "floor", "-o", "no.vtu")


def test_a_writers_pyfrs_file_has_its_region_and_gradients(run):
    with h5py.File(run / "lid-0.pyfrs") as lid, h5py.File(run / "rim-0.pyfrs") as rim:
        assert ",E,grad_rho_x,grad_rho_y,grad_rhou_x,grad_rhou_y," in lid["stats"][()].decode()
        assert list(lid["soln/p2-quad-idxs"]) == list(range(18, 24))
        assert_uniform(lid["soln/p2-quad"][:, 6:8], [[0], [0.5]])
        assert list(rim["soln/p2-quad-idxs"]) == [7, 8, 9, 10, 13, 16, 19, 20, 21, 22]
    assert (run / "lid-0.h5").exists() and not (run / "rim-0.h5").exists()


@pytest.mark.parametrize(("name", "faces"), [("lid", 6), ("rim", 4)])
def test_a_solution_of_a_region_is_exported(frtune, run, name, faces):
    files = (run / "a.lua", run / f"{name}-0.pyfrs")
    frtune("export", *files, "--walls", "lid", *STREAM, "-o", "wall.vtu")
    wall = point_data("wall.vtu")
    assert len(wall["Points"]) == 3 * faces
    assert_uniform(wall["Velocity"], [0.5, 0, 0])
    assert_uniform(wall["Cf"], 0.1)
    assert_uniform(wall["Cp"], 1)
    assert "holds a region" in frtune.refuses("solve", files[0], "--restart", files[1])


def test_a_wall_of_triangles_and_quadrilaterals_takes_its_stream_from_the_far_field(frtune):
    changes = """
    case.system, case.constants, case.order, case.time.tend = "euler", { gamma = 1.4 }, 1, 0
    case.mesh = { box = "pri", cells = { 2, 1, 1 }, xlow = "far", xhigh = "far", ylow = "wall",
                  yhigh = "far", zlow = "wall", zhigh = "far" }
    case.initial, case.plugins = { rho = 1, u = "y + 2*z", v = 0, w = 0, p = 2 }, {}
    case.boundaries = { wall = { type = "slp-adia-wall" },
                        far = { type = "char-riem-inv", rho = 1, u = 2, v = 0, w = 0, p = 1 } }
    """
    frtune("solve", write_channel(changes), "--device", "cpu", "--checkpoint", "end.h5")
    frtune("export", "case.lua", "end.h5", "--walls", "wall", "-o", "wall.vtu")
    fields = point_data("wall.vtu")
    assert len(fields["Points"]) == 2 * 4 + 4 * 3
    assert_uniform((fields["Points"] * fields["Normal"]).sum(axis=1), 0)
    assert_uniform(fields["Velocity"][:, 0], fields["Points"] @ [0, 1, 2])
    assert_uniform(fields["Vorticity"], [0, 2, -1])
    assert_uniform(fields["Cp"], 0.5 * (fields["Pressure"] - 1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--walls", "lidd"), "--walls: the mesh has no boundary 'lidd'; did you mean 'lid'?"),
        (("--field", "T"), "--field: expected NAME=EXPRESSION"),
        (("--field", "T=p/roh"), "--field T: unknown name 'roh'"),
        (("--field", "Q=p"), "--field Q: the file already has a field of that name"),
        (("--walls", "lid", "--free-stream", "1,0,1"), "a positive speed"),
        (("-o", "out.csv"), "a .vtu, .pyfrs or .pyfrm file"),
    ],
)
def test_bad_options_are_named(frtune, run, options, message):
    arguments = (run / "a.lua", run / "flow-0.h5", "-o", "out.vtu", *options)
    assert message in frtune.refuses("export", *arguments)
