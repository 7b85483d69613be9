"""The samplers' points and the STL regions that PyFR's tools put in a .pyfrm file."""

import itertools
from pathlib import Path

import h5py
import numpy as np
import pytest
from flow_cases import read_columns

CASE = """
return {
  mesh = { box = "hex", cells = { 4, 4, 4 }, high = { 4, 4, 4 }, periodic = "xyz" },
  system = { variables = { "a" }, flux = function(u) return { a = { u.a, 0, 0 } } end,
             wave_speed = function() return 1 end },
  order = 0, time = { dt = 1, tend = 0 }, initial = { a = "x + 10*y + 100*z" },
  plugins = { %s },
}
"""
WRITER = (
    'writer_%s = { basename = "%s", dt_out = 1, vtu = false, checkpoint = false, region = "%s" }'
)
SAMPLER = 'sampler = { file = "points", nsteps = 1, samp_pts = "%s" }'


def octahedron(centre: list[float], radius: float) -> np.ndarray:
    signs = itertools.product([-radius, radius], repeat=3)
    return np.array([[[0, 0, 0], *(centre + np.diag(it))] for it in signs], dtype="f4")


@pytest.fixture(scope="module")
def mesh(module_frtune) -> Path:
    (module_frtune.folder / "case.lua").write_text(CASE % "")
    module_frtune("export", "case.lua", "-o", "mesh.pyfrm")
    samples = np.zeros(2, [("ploc", "f8", 3), ("cidx", "i2"), ("eidx", "i8"), ("tloc", "f8", 3)])
    samples["ploc"] = [[0.2, 1.3, 2.4], [3.9, 0.1, 0.5]]
    with h5py.File(module_frtune.folder / "mesh.pyfrm", "r+") as file:
        file["plugins/sampler/probes"] = samples
        for name, facets, is_closed in [
            ("gem", octahedron([1, 2, 2], 1.25), True),
            ("aside", octahedron([0.5, -2.5, 3.5], 0.25), True),
            ("bowl", octahedron([1, 2, 2], 1.25)[::2], False),
        ]:
            file.create_dataset(f"regions/stl/{name}", data=facets).attrs["closed"] = is_closed
    return module_frtune.folder / "mesh.pyfrm"


def centres(path: str) -> list[float]:
    """Of the file's elements, as the variable gives them."""
    with h5py.File(path) as file:
        return sorted(file["soln/p0-hex"][:, 0, 0].round(9))


@pytest.mark.parametrize("ranks", [None, 2])
def test_plugins_take_the_meshs_sets_by_name(frtune, mesh, ranks):
    """Nodes lie straight under the edges and corners of the gem."""
    plugins = [
        SAMPLER % "probes",
        WRITER % ("a", "gem", "stl('gem')"),
        WRITER % ("b", "turned", "stl('aside', rot=(90, 0, 0)) + stl('gem') - stl('gem')"),
    ]
    Path("case.lua").write_text(CASE % ", ".join(plugins))
    frtune("solve", mesh, "case.lua", "--device", "cpu", ranks=ranks)
    assert read_columns("points.csv")["a"] == pytest.approx([265.5, 58.5])
    cells = np.array(list(itertools.product(np.arange(4) + 0.5, repeat=3)))
    nearest_corner = np.maximum(abs(cells - [1, 2, 2]) - 0.5, 0).sum(axis=1)
    assert centres("gem.pyfrs") == sorted(cells[nearest_corner < 1.25] @ [1, 10, 100])
    assert centres("turned.pyfrs") == [2.5 + 5 + 350]


@pytest.mark.parametrize(
    ("plugin", "cause"),
    [
        (SAMPLER % "probe", "no points called 'probe'; did you mean 'probes'?"),
        (WRITER % ("a", "a", "stl('germ')"), "no STL region 'germ'"),
        (WRITER % ("a", "a", "stl('bowl')"), "'bowl' is not closed"),
        (WRITER % ("a", "a", "stl(gem)"), "a name in quotes"),
        ("integrate = { region = \"stl('gem')\" }", "is for a writer, an average or fwh"),
    ],
)
def test_a_set_that_cannot_serve_is_refused(frtune, mesh, plugin, cause):
    Path("case.lua").write_text(CASE % plugin)
    assert cause in frtune.refuses("solve", mesh, "case.lua", "--device", "cpu")
