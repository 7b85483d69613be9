"""The examples of systems converge to their exact solutions at the design order."""

import math
import shutil
from pathlib import Path

import pytest
from flow_cases import read_columns

ORDER = 2

RESIZED = """
local case = require "{name}"
for axis in ipairs(case.mesh.cells) do case.mesh.cells[axis] = {cells} end
case.order, case.time = {order}, {{ dt = 0.25 / {steps}, tend = 0.25 }}
case.plugins = {{ integrate = case.plugins.integrate }}
case.plugins.integrate.nsteps = {steps}
return case
"""

# The cells along an axis of the coarser mesh, and its steps.
SIZES = {
    "advection-diffusion": (8, 64),
    "acoustics": (3, 32),
    "shallow-water": (28, 16),
    "passive-scalar": (8, 128),
}


def error(frtune, device, name, cells, steps):
    Path("case.lua").write_text(RESIZED.format(name=name, cells=cells, steps=steps, order=ORDER))
    frtune("solve", "case.lua", "--device", device, "--overwrite")
    columns = read_columns(f"{name}.csv")
    assert columns["t"] == [0, 0.25]
    return columns["int-error"][-1]


@pytest.mark.unsanitized
@pytest.mark.optimised
@pytest.mark.parametrize(
    ("backend", "name"),
    [
        *((backend, name) for backend in ("cpu", "cuda") for name in SIZES),
        ("opencl", "shallow-water"),
    ],
)
def test_an_example_converges(frtune, root, need_device, backend, name):
    shutil.copy(root / "examples/systems" / f"{name}.lua", ".")
    cells, steps = SIZES[name]
    coarse = error(frtune, need_device(backend), name, cells, steps)
    fine = error(frtune, backend, name, 2 * cells, 4 * steps)
    assert math.log2(coarse / fine) > ORDER + 0.6
    assert fine < 2e-3
