"""frtune solve under mpirun: the answer, tuning, and failures on one rank."""

import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from flow_cases import ADAPTIVE, write_channel
from layout import ROOT

pytestmark = pytest.mark.unsanitized

# Curved triangles and straight quadrilaterals, with one-sided LDG and steps that get rejected.
MIXED = f"""
case.mesh = "{ROOT / "tests/mesh/fixtures/plane-round.msh.xz"}"
case.boundaries = {{ ["inlet side"] = case.boundaries.lid, ["42"] = case.boundaries.floor }}
case.plugins = nil
"""


def solve(frtune, changes, *options, device="cpu", ranks=None):
    """The summary, and every element's solution at the end."""
    arguments = (write_channel(changes), "--device", device, "--checkpoint", "end.h5", *options)
    summary = frtune.json("solve", *arguments, ranks=ranks)
    with h5py.File("end.h5") as file:
        return summary, np.concatenate([file[s][:].ravel() for s in ("quad", "tri") if s in file])


def check_same_answer(frtune, changes, ranks, *options, device="cpu"):
    alone, expected = solve(frtune, changes)
    shared, solution = solve(frtune, changes, *options, device=device, ranks=ranks)
    assert (shared["ranks"], shared["plan"][:5]) == (ranks, "fused")
    assert (shared["steps"], shared["rejected"]) == (alone["steps"], alone["rejected"])
    np.testing.assert_allclose(solution, expected, rtol=0, atol=1e-11)
    return shared


def test_a_mixed_curved_adaptive_case_ignores_the_ranks(frtune):
    assert check_same_answer(frtune, ADAPTIVE + MIXED, 3)["rejected"] > 0


def test_a_rank_may_have_no_elements(frtune):
    check_same_answer(frtune, ADAPTIVE + "case.mesh.cells = { 2, 1 }", 3)


def test_each_rank_relays_its_own_interior(frtune, native_device):
    changes = "case.mesh.cells, case.time.dt, case.ldg_beta = { 12, 6 }, 1 / 1024, 0.5"
    plan = "fused-recomputed-relayed"
    shared = check_same_answer(frtune, changes, 2, "--plan", plan, device=native_device)
    assert any("-relayed" in kernel["name"] for kernel in shared["kernels"])


@pytest.mark.parametrize("backend", ["opencl", "cuda"])
def test_two_ranks_share_a_device(frtune, need_device, backend):
    check_same_answer(frtune, ADAPTIVE, 2, device=need_device(backend) + ":0")


def test_the_first_rank_never_holds_the_whole_solution(frtune):
    """A rank needs room for three copies of its own sixth. Gathering would take the whole."""
    case = write_channel("case.mesh.cells, case.time.tend, case.plugins = { 400, 400 }, 0, nil")
    arguments = ("solve", case, "--device", "cpu", "--plan", "fused-ungrouped")
    plain = frtune.json(*arguments, ranks=6)
    writing = frtune.json(*arguments, "--checkpoint", "end.h5", ranks=6)
    assert writing["host_bytes"] - plain["host_bytes"] < 8 * plain["dofs"]


@pytest.mark.optimised
def test_one_rank_tunes_for_all(frtune):
    """Triangles and quadrilaterals lie apart, so rank 0 lacks one of them."""
    euler = 'case.system, case.order, case.time.tend = "euler", 1, 0.01\n'
    walls = (
        'for name in pairs(case.boundaries) do case.boundaries[name] = { type = "sup-out-fn" } end'
    )
    arguments = ("solve", write_channel(MIXED + euler + walls), "--device", "cpu")
    tuned = frtune.json(*arguments, "--plan", "chain", "--budget", 1, "--tune", ranks=3)
    assert {kernel["origin"] for kernel in tuned["kernels"]} == {"tuned"}
    assert len({kernel["name"].split("-")[0] for kernel in tuned["kernels"]} & {"quad", "tri"}) == 1
    names = [record["name"] for record in frtune.json("db", "list")["records"]]
    assert any(name.startswith("quad") for name in names)
    assert any(name.startswith("tri") for name in names)


def only_error(stderr):
    (message,) = [line for line in stderr.splitlines() if line.startswith("frtune: error")]
    return message


def test_a_bad_mesh_gives_one_message(frtune):
    Path("cut.msh").write_bytes((ROOT / "tests/mesh/fixtures/plane-22.msh").read_bytes()[:700])
    assert "cut off" in only_error(frtune.refuses("solve", "cut.msh", write_channel(), ranks=2))


def test_a_failure_on_the_last_rank_alone_ends_all(frtune):
    arguments = "solve", write_channel(), "--device", "cpu"
    command = frtune.command(*arguments, ranks=1)
    broken = [":", "-n", "1", "env", "FRTUNE_CC=no-such-compiler", *frtune.command(*arguments)]
    run = subprocess.run(command + broken, capture_output=True, text=True, timeout=120)
    assert run.returncode == 1
    assert "no-such-compiler" in only_error(run.stderr)


def test_a_nan_gives_one_message(frtune):
    case = write_channel(ADAPTIVE + 'case.time["dt_min"] = 0.05; case.constants.mu = 50')
    run = frtune("solve", case, "--device", "cpu", ranks=2, status=1)
    assert "quad element" in only_error(run.stderr)


def test_two_ranks_take_all_the_cores(frtune, monkeypatch):
    cores = len(os.sched_getaffinity(0))
    if cores < 4:
        pytest.skip("needs four cores")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    arguments = ("solve", write_channel(ADAPTIVE), "--device", "cpu")
    assert frtune.json(*arguments, ranks=2)["threads"] == frtune.json(*arguments)["threads"] // 2
