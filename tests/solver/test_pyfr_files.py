"""PyFR's meshes and solutions, read and written."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from flow_cases import read_columns, write_channel

TRIANGLES = """
case.mesh.box, case.mesh.warp, case.mesh.geometry_order = "tri", 0.2, 2
case.plugins.writer = { basename = "flow-{n}", dt_out = 0.125, pyfrs = true, vtu = false }
"""

# The first points of the order-2 triangle in PyFR's order.
FIRST_POINTS = [[-0.81684757298044, 0.63369514596088], [0.63369514596088, -0.81684757298044]]


@pytest.fixture(scope="module")
def written(module_frtune):
    case = write_channel(TRIANGLES, module_frtune.folder / "case.lua")
    module_frtune("solve", case, "--device", "cpu")
    module_frtune("export", case, "-o", "mesh.pyfrm")
    return module_frtune.folder


def assert_rows_match(expected, first=0):
    for name, values in read_columns("integrals.csv").items():
        assert values == pytest.approx(read_columns(expected)[name][first:], rel=1e-12)


def test_a_solution_has_what_pyfr_reads(written):
    with h5py.File(written / "flow-1.pyfrs") as file, h5py.File(written / "mesh.pyfrm") as mesh:
        assert file["version"][()] == 1
        assert file["mesh-uuid"][()] == mesh["mesh-uuid"][()]
        assert "[solver-elements-tri]\nsoln-pts = williams-shunn" in file["config"][()].decode()
        assert "fields = rho,rhou,rhov,E\nprefix = soln" in file["stats"][()].decode()
        assert "tcurr = 0.125\n" in file["stats"][()].decode()
        assert file["soln/p2-tri"].shape == (48, 4, 6)
        assert not file["soln/p2-tri-parts"][()].any()
        np.testing.assert_allclose(file["soln/p2-tri"].attrs["pts"][:2], FIRST_POINTS, atol=1e-13)


def test_a_mesh_that_was_written_gives_the_same_run(frtune, written):
    frtune("solve", written / "mesh.pyfrm", written / "case.lua", "--device", "cpu")
    assert_rows_match(written / "integrals.csv")


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_run_goes_on_from_a_solution(frtune, written, ranks):
    Path("flow-7.pyfrs").touch()
    restart = ("--restart", written / "flow-1.pyfrs", "--device", "cpu")
    frtune("solve", written / "case.lua", *restart, ranks=ranks)
    assert_rows_match(written / "integrals.csv", first=5)
    with h5py.File("flow-8.pyfrs") as end, h5py.File(written / "flow-2.pyfrs") as expected:
        np.testing.assert_allclose(end["soln/p2-tri"], expected["soln/p2-tri"], atol=1e-12)


def test_fields_are_found_by_name_and_points_by_position(frtune, written):
    shutil.copy(written / "flow-1.pyfrs", "other.pyfrs")
    with h5py.File("other.pyfrs", "r+") as file:
        values, stats = file["soln/p2-tri"], file.pop("stats")[()]
        values[...], values.attrs["pts"] = values[()][:, ::-1, ::-1], values.attrs["pts"][::-1]
        file["stats"] = stats.decode().replace("rho,rhou,rhov,E", "E,rhov,rhou,rho")
    frtune("solve", written / "case.lua", "--restart", "other.pyfrs", "--device", "cpu")
    assert_rows_match(written / "integrals.csv", first=5)


def test_a_checkpoint_is_exported_as_the_writer_would_have_it(frtune, written):
    frtune("export", written / "case.lua", written / "flow-1.h5", "-o", "out.pyfrs")
    with h5py.File("out.pyfrs") as ours, h5py.File(written / "flow-1.pyfrs") as expected:
        assert (ours["soln/p2-tri"][()] == expected["soln/p2-tri"][()]).all()


def test_types_with_the_marks_of_hdf5_2_are_read(frtune, root):
    """The fixture is of mesh/fixtures/strip.msh, imported by PyFR 3.1 on HDF5 2.0."""
    fixtures = root / "tests/mesh/fixtures"
    frtune("export", fixtures / "strip.pyfrm", "-o", "theirs.pyfrm")
    frtune("export", fixtures / "strip.msh", "-o", "ours.pyfrm")
    with h5py.File("ours.pyfrm") as ours, h5py.File("theirs.pyfrm") as theirs:
        for shape in "quad", "tri":
            a, b = (it["nodes"]["location"][it["eles"][shape]["nodes"]] for it in (ours, theirs))
            np.testing.assert_allclose(a, b, atol=1e-14)
            assert (ours["eles"][shape]["faces"] == theirs["eles"][shape]["faces"]).all()


def change(name, value):
    def apply(file):
        del file[name]
        file[name] = value

    return apply


def misdirect(field, value):
    def apply(file):
        records = file["eles/tri"][()]
        (records["nodes"] if field == "nodes" else records["faces"][field])[3, 0] = value
        file["eles/tri"][...] = records

    return apply


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("mesh.pyfrm", change("version", 2), "PyFR's format 2 is not supported"),
        ("mesh.pyfrm", lambda file: file.move("mesh-uuid", "mesh_uuid"), "PyFR 2.0 or earlier"),
        ("mesh.pyfrm", misdirect("nodes", 10**6), "damaged, at 'eles/tri'"),
        ("mesh.pyfrm", misdirect("off", 40), "has no proper neighbour"),
        ("mesh.pyfrm", misdirect("cidx", 999), "has no proper neighbour"),
        ("flow-1.pyfrs", change("mesh-uuid", np.bytes_("0" * 36)), "is of another mesh"),
        ("flow-1.pyfrs", change("stats", np.bytes_("[data]")), "damaged, at 'stats'"),
        ("flow-1.pyfrs", change("config", np.bytes_("[constants]\ngamma = 1.3")), "gamma = 1.3"),
        ("flow-1.pyfrs", lambda file: file["soln/p2-tri"].attrs.create("pts", np.zeros((6, 2))),
         "do not determine a polynomial"),
    ],
)  # fmt: skip
def test_faults_are_named(frtune, written, name, damage, message):
    for copied in "mesh.pyfrm", "flow-1.pyfrs":
        shutil.copy(written / copied, ".")
    with h5py.File(name, "r+") as file:
        damage(file)
    arguments = ("mesh.pyfrm", written / "case.lua", "--restart", "flow-1.pyfrs", "--device", "cpu")
    assert message in frtune.refuses("solve", *arguments)


@pytest.mark.parametrize(
    ("shape", "order", "message"),
    [
        ("quad", [3, 2, 1, 0], "of quad element 4 from the other side"),
        ("hex", [3, 2, 1, 0, 7, 6, 5, 4], "of hex element 4 from the other side"),
        ("quad", [1, 0, 3, 2], "quad element 4 at (0.5, 0.5) is inverted"),
        ("tri", [0, 2, 1], "tri element 4 at"),
        ("pri", [3, 4, 5, 0, 1, 2], "is inverted"),
        ("tet", [0, 2, 1, 3], "is inverted"),
    ],
)
def test_an_element_with_its_nodes_out_of_order_is_named(frtune, shape, order, message):
    """After a half turn its Jacobian is positive, and its faces match as periodic ones do."""
    cells = "3, 3" if shape in ("quad", "tri") else "3, 3, 1"
    write_channel(f"case.mesh = {{ box = '{shape}', cells = {{ {cells} }} }}", Path("case.lua"))
    frtune("export", "case.lua", "-o", "mesh.pyfrm")
    with h5py.File("mesh.pyfrm", "r+") as file:
        records = file["eles"][shape][()]
        records["nodes"][4] = records["nodes"][4][order]
        file["eles"][shape][...] = records
    assert message in frtune.refuses("export", "mesh.pyfrm", "-o", "out.pyfrm")
