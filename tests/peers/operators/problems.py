"""The products that are measured."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ELEMENTS = ["quad-p3", "tri-p3"] + [
    f"{shape}-p{order}"
    for shape, highest in (("hex", 5), ("tet", 5), ("pri", 4))
    for order in range(2, highest + 1)
]
NAMES = [f"{element}-m{number}" for element in ELEMENTS for number in (0, 132, 3, 460, 6)]

BYTES = 512_000_000  # of B and C together
COLUMN_MULTIPLE = 768  # which every peer's blocks divide


@dataclass
class Problem:
    name: str
    target: str  # as frtune takes it
    a: np.ndarray
    precision: str

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.float64 if self.precision == "f64" else np.float32)

    @property
    def beta(self) -> float:
        """As the solver applies it."""
        return 1.0 if self.name.endswith(("-m3", "-m6")) else 0.0

    @property
    def n(self) -> int:
        columns = BYTES // (self.dtype.itemsize * sum(self.a.shape))
        return -(-columns // COLUMN_MULTIPLE) * COLUMN_MULTIPLE

    @property
    def tolerance(self) -> float:
        """On the largest error over the reference's largest magnitude."""
        return 64 * float(np.finfo(self.dtype).eps)

    def floor(self, bandwidth: float, peak: float) -> float:
        """The seconds that the bytes or the FLOPs of one column take, whichever is more."""
        rows = np.count_nonzero(self.a.any(axis=0)) + self.a.shape[0] * (2 if self.beta else 1)
        moving = rows * self.dtype.itemsize / bandwidth
        return float(max(moving, 2 * np.count_nonzero(self.a) / peak))


def read_coordinates(path: Path) -> np.ndarray:
    table = np.loadtxt(path, comments="%")
    matrix = np.zeros(table[0, :2].astype(int))
    rows, cols = table[1:, :2].astype(int).T - 1
    matrix[rows, cols] = table[1:, 2]
    return matrix


def built_in(program: Path, name: str) -> np.ndarray:
    """frtune's own operator, as its product with the identity."""
    shape, order, number = name.split("-")
    p = int(order[1:])
    line, triangle = p + 1, (p + 1) * (p + 2) // 2
    points, face_points, dimensions = {
        "quad": (line**2, 4 * line, 2),
        "tri": (triangle, 3 * line, 2),
        "hex": (line**3, 6 * line**2, 3),
        "tet": (triangle * (p + 3) // 3, 4 * triangle, 3),
        "pri": (triangle * line, 2 * triangle + 3 * line**2, 3),
    }[shape]
    cols = {"m132": dimensions * points, "m3": face_points, "m6": face_points}.get(number, points)
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/b.npy", np.eye(cols))
        command = [str(program), "apply", name, f"{folder}/b.npy", f"{folder}/c.npy"]
        subprocess.run([*command, "--device", "cpu"], check=True, stdout=subprocess.DEVNULL)
        return np.load(f"{folder}/c.npy")


def load(name: str, precision: str, folder: Path | None, program: Path) -> Problem:
    if folder is None:
        return Problem(name, name, built_in(program, name), precision)
    path = folder / f"{name}.mtx"
    return Problem(name, str(path), read_coordinates(path), precision)
