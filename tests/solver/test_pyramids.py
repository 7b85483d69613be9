"""Pyramids: six of them fill a sheared cube."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from flow_cases import point_data, read_columns

# Gmsh's types, and each node's steps along the edges from corner 0 to corners 1, 3 and 4.
TYPES = {1: 7, 2: 14, 4: 119}
STEPS = {
    1: "000 100 110 010 001",
    2: "000 200 220 020 002 100 010 001 210 101 120 111 011 110",
    4: """000 400 440 040 004 100 200 300 010 020 030 001 002 003 410 420 430 301 202 103
          340 240 140 331 222 113 031 022 013 101 201 102 021 011 012 311 321 212 231 131
          122 110 130 330 310 120 230 320 210 220 111 211 221 121 112""",
}
SHEAR = np.array([[1, 0.25, 0], [0, 1, 0.125], [0, 0, 1]])

# A steady state of advection and diffusion, which is in the elements' space.
CASE = """
local exact = "(x - y)*(x - y) + z"
return {
  system = {
    variables = { "a" },
    flux = function(u) return { a = { u.a, u.a, 0 } } end,
    viscous_flux = function(_, grad)
      return { a = { -0.01 * grad.a[1], -0.01 * grad.a[2], -0.01 * grad.a[3] } }
    end,
    wave_speed = function() return 1.5 end,
  },
  order = 2, source = { a = -0.04 }, initial = { a = exact },
  time = { dt = 0.005, tend = 0.05 },
  boundaries = { wall = { type = "fixed", a = exact } },
  plugins = {
    integrate = { file = "sums.csv", nsteps = 10, quad_deg = 4, integrals = { { "one", "1" } } },
    sampler = { file = "point.csv", nsteps = 10, samp_pts = { { 0.1, 0.4, 0.7 } } },
    writer = { basename = "flow-{n}", dt_out = 0.05 },
  },
}
"""


# The only flux is a constant viscous one, so the common flux depends on nothing but the normal.
CONSTANT_FLUX = """
return {
  system = {
    variables = { "a" },
    flux = function() return { a = { 0, 0, 0 } } end,
    viscous_flux = function() return { a = { 1, 2, 3 } } end,
    wave_speed = function() return 0 end,
  },
  order = 2, ldg_beta = %s, ldg_tau = 0, initial = { a = 0 },
  time = { scheme = "euler", dt = 0.01, tend = 0.01 },
  boundaries = { wall = { type = "fixed", a = 0 } },
}
"""


def write_mesh(orders, nudge=0.0, nudged=0):
    """Half of the pyramids are listed in mirror image."""
    nodes, elements = {}, []

    def numbers(points):
        return " ".join(str(nodes.setdefault(tuple(x), len(nodes) + 1)) for x in points)

    for face, order in enumerate(orders):
        across, first, second = np.roll(np.eye(3), face // 2, axis=0)
        corner = across * (face % 2)
        steps = np.array([[int(digit) for digit in node] for node in STEPS[order].split()])
        points = corner + steps / order @ [first, second, 0.5 - corner]
        elements += [f"{TYPES[order]} 2 2 2 {numbers(points)}", f"3 2 1 1 {numbers(points[:4])}"]
    places = np.array(list(nodes)) @ SHEAR.T
    places[nudged] += nudge
    lines = ["$MeshFormat", "2.2 0 8", "$EndMeshFormat"]
    lines += ["$PhysicalNames", "1", '2 1 "wall"', "$EndPhysicalNames", "$Nodes", str(len(nodes))]
    lines += [f"{n} {x} {y} {z}" for n, (x, y, z) in enumerate(places.tolist(), 1)]
    lines += ["$EndNodes", "$Elements", str(len(elements))]
    lines += [f"{n} {element}" for n, element in enumerate(elements, 1)]
    Path("mesh.msh").write_text("\n".join([*lines, "$EndElements", ""]))
    Path("case.lua").write_text(CASE)


def check_outputs():
    assert read_columns("sums.csv")["int-one"] == pytest.approx([1, 1], abs=1e-13)
    assert read_columns("point.csv")["a"] == pytest.approx([0.79, 0.79], abs=1e-12)
    arrays = point_data("flow-1.vtu")
    x, y, z = arrays["Points"].T
    np.testing.assert_allclose(arrays["a"][:, 0], (x - y) ** 2 + z, atol=1e-12)


@pytest.mark.parametrize("orders", [[1] * 6, [4, 4, 2, 2, 1, 4]])
def test_a_quadratic_state_stays(frtune, native_device, orders):
    write_mesh(orders)
    frtune("solve", "mesh.msh", "case.lua", "--device", native_device)
    check_outputs()


@pytest.mark.unsanitized
def test_the_left_normal_serves_both_sides_of_a_gap(frtune, native_device):
    """The middle of one base is moved, which bends that pyramid's triangles and no others."""
    write_mesh([2] * 6, nudge=0.03, nudged=13)
    ends = []
    for beta, ranks in (0.5, None), (0, None), (-0.5, None), (0.2, 3):
        Path("case.lua").write_text(CONSTANT_FLUX % beta)
        options = "--device", native_device, "--checkpoint", "end.h5", "--overwrite"
        frtune("solve", "mesh.msh", "case.lua", *options, ranks=ranks)
        with h5py.File("end.h5") as file:
            ends.append(file["pyr"][()])
    assert np.abs(ends[0]).max() > 1e-4
    np.testing.assert_allclose(ends[1:], ends[:1] * 3, rtol=0, atol=1e-14)


def test_pyramids_go_through_pyfrs_mesh_format(frtune):
    write_mesh([2] * 6)
    frtune("export", "mesh.msh", "-o", "mesh.pyfrm")
    frtune("solve", "mesh.pyfrm", "case.lua", "--device", "cpu")
    check_outputs()


def test_pyfrs_lobatto_points_start_with_the_apex(frtune):
    """PyFR takes no notice of the points that a file lists."""
    write_mesh([1] * 6)
    lobatto = 'order = 1, soln_pts = { pyr = "gauss-legendre-lobatto" }'
    Path("case.lua").write_text(
        CASE.replace("order = 2", lobatto).replace("tend = 0.05", "tend = 0")
    )
    frtune("solve", "mesh.msh", "case.lua", "--device", "cpu", "--checkpoint", "end.pyfrs")
    with h5py.File("end.pyfrs") as file:
        values = file["soln/p1-pyr"]
        np.testing.assert_allclose(values.attrs["pts"][:2], [[0, 0, 1], [-1, -1, -1]], atol=1e-15)
        np.testing.assert_allclose(values[:, 0, 0], 0.0625**2 + 0.5)


def test_a_twisted_base_and_too_high_an_order_are_refused(frtune):
    write_mesh([1] * 6, nudge=0.01)
    assert "not a parallelogram" in frtune.refuses("solve", "mesh.msh", "case.lua")
    write_mesh([1] * 6)
    Path("case.lua").write_text(CASE.replace("order = 2", "order = 7"))
    assert "on a pyr they run from 0 to 6" in frtune.refuses("solve", "mesh.msh", "case.lua")
