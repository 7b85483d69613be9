"""frtune predict."""

import pytest

GPU = """return {
  name = "Round GPU", backend = "cuda",
  memory = { copy = 1e12 }, L2 = { copy = 4e12, capacity = 40e6 },
  f64 = { fma = 1e13 }, launch = 4e-6, bus = { pinned = 5e10, pageable = 1e10 },
}"""


@pytest.fixture
def gpu(scratch):
    (scratch / "gpu.lua").write_text(GPU)
    return ("--ceilings", "gpu.lua")


def only(items):
    (item,) = items
    return item


def test_a_table_of_ceilings_gives_time_bound_and_transfers(frtune, gpu, scratch):
    result = frtune.json("predict", "hex-p3-m0", *gpu, "--n", 10_000_000)
    kernel, offload = only(result["kernels"]), only(result["offload"])
    assert kernel["bytes"] == 10_000_000 * 8 * (64 + 96)
    assert kernel["seconds"] == pytest.approx(kernel["bytes"] / 1e12, rel=0.01)
    assert (kernel["bound"], kernel["basis"], kernel["low_seconds"]) == ("memory", "ceilings", None)
    assert offload["pinned_seconds"] == pytest.approx(kernel["seconds"] + kernel["bytes"] / 5e10)
    assert not (scratch / "frtune.db").exists()


@pytest.mark.parametrize(
    ("operator", "n", "bound"),
    [("hex-p3-m0", 1, "launch"), ("hex-p3-m0", 20_000, "L2"), ("tet-p6-m132", 10**6, "fma")],
)
def test_the_bound_moves_with_size_and_operator(frtune, gpu, operator, n, bound):
    assert only(frtune.json("predict", operator, *gpu, "--n", n)["kernels"])["bound"] == bound


def test_a_variant_has_an_occupancy(frtune, gpu):
    kernel = only(frtune.json("predict", "hex-p3-m0", *gpu, "--variant", "width=1")["kernels"])
    assert 0 < kernel["occupancy"] <= 1
    assert "hex-p3-m0" in frtune.refuses("predict", "hex-p3-m0", *gpu, "--variant", "mapping=other")


def test_the_example_table_is_read(frtune, root):
    run = frtune("predict", "tet-p3-m0", "--ceilings", root / "examples/ceilings/a100.lua")
    assert "A model of A100" in run.stdout and "modelled" in run.stdout


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("memory", "memroy", "did you mean 'memory'"),
        ("copy = 1e12", "read = 1e12", "memory needs copy"),
        ("copy = 1e12", "copy = '1e12'", "memory: copy must be a number"),
        ("copy = 1e12", "copy = 0/0", "memory: copy must be a number"),
        (", capacity = 40e6", "", "L2 needs capacity"),
        ("{ fma = 1e13 }", "1e13", "f64 must be a table"),
        ("f64", "f32", "no f64 peak"),
        ('"cuda"', '"hip"', "backend is cpu, cuda or opencl"),
        ("launch =", "launch = =", "gpu.lua:4"),
        ("return", "local unused =", "must return a table"),
    ],
)
def test_a_bad_table_is_refused(frtune, gpu, scratch, old, new, message):
    (scratch / "gpu.lua").write_text(GPU.replace(old, new))
    error = frtune.refuses("predict", "hex-p1-m0", *gpu)
    assert "gpu.lua" in error and message in error


def test_a_device_of_a_database_scales_its_own_measurement(frtune):
    tuned = frtune.json("tune", "quad-p1-m0", "--device", "cpu", "--budget", 1, "--n", 100_000)
    hardware = ("--hardware", tuned["hardware"][:5].lower())
    same, larger, other = (
        only(frtune.json("predict", name, *hardware, "--n", n)["kernels"])
        for name, n in (("quad-p1-m0", 100_000), ("quad-p1-m0", 10**7), ("quad-p2-m0", 100_000))
    )
    assert same["seconds"] == pytest.approx(only(tuned["kernels"])["seconds"])
    assert larger["basis"] == "its own trials" and larger["seconds"] > 10 * same["seconds"]
    assert other["basis"] == "other kernels' trials"
    assert tuned["hardware"] in frtune.refuses("predict", "quad-p1-m0", "--hardware", "nothing")


def test_a_case_scales_to_a_cluster(frtune, gpu, root):
    case = ("predict", root / "examples/vortex.lua", *gpu, "--n", 10**7, "--nodes", "1,4,16")
    result = frtune.json(*case)
    assert result["stage_seconds"] == pytest.approx(sum(k["seconds"] for k in result["kernels"]))
    assert result["gdof_per_s"] == pytest.approx(result["dofs"] / result["stage_seconds"] / 1e9)
    one, four, sixteen = result["nodes"]
    assert one["halo_bytes"] == 0 and one["efficiency"] == pytest.approx(1)
    assert four["halo_bytes"] > sixteen["halo_bytes"] > 0
    assert 0.9 < four["efficiency"] < 1.01

    slow = frtune.json(*case, "--bandwidth", 1e6)["nodes"][1]
    assert slow["seconds"] > slow["halo_bytes"] / 1e6 > 10 * four["seconds"]
    assert "--nodes" in frtune.refuses(*case[:-1], "4,,8")


CASE = """return {
  mesh = { box = "quad", cells = { 16, 4 }, high = { 4, 1 }, periodic = "xy" }, order = 2, %s,
  constants = { gamma = 1.4%s }, time = { scheme = "rk4", dt = 1e-3, tend = 1e-3 },
  initial = function() return { rho = 1, u = 1, v = 0, p = 1 } end,
}"""
EULER = ('system = "euler"', "")
VISCOUS = ('system = "navier-stokes", ldg_beta = 0.5', ", mu = 1e-3, Pr = 0.7")
CENTRAL = ('system = "navier-stokes", ldg_beta = 0', ", mu = 1e-3, Pr = 0.7")


@pytest.mark.parametrize(
    ("physics", "plan", "messages", "states"),
    [
        (EULER, "fused-single", 1, 1),
        (EULER, "fused-mixed", 2, 1),
        (VISCOUS, "fused", 2, 1),
        (CENTRAL, "fused", 2, 2),
        (VISCOUS, "chain", 2, 2),
    ],
)
def test_a_ranks_messages_and_bytes_are_its_plans(frtune, gpu, physics, plan, messages, states):
    """Each half of the box has 8 faces of 3 points on the other, with 4 variables."""
    (frtune.folder / "case.lua").write_text(CASE % physics)
    result = frtune.json("predict", "case.lua", *gpu, "--plan", plan, "--nodes", 2)
    rank = only(result["nodes"])
    assert (rank["messages"], rank["halo_bytes"]) == (messages, states * 8 * 3 * 4 * 8)


@pytest.mark.parametrize(
    ("units", "precision", "plan"),
    [(8, "f64", "fused-relayed"), (100, "f64", "fused-single"), (8, "f32", "fused-single")],
)
def test_hexahedra_that_fill_the_card_are_relayed_untuned(frtune, scratch, units, precision, plan):
    card = f"capability = 90, units = {units}, f32 = {{ fma = 2e13 }}, launch"
    (scratch / "gpu.lua").write_text(GPU.replace("launch", card))
    box = '"hex", cells = { 20, 20, 20 }, periodic = "xyz"'
    case = CASE.replace('"quad", cells = { 16, 4 }, high = { 4, 1 }, periodic = "xy"', box)
    (scratch / "case.lua").write_text(case.replace("v = 0", "v = 0, w = 0") % EULER)
    result = frtune.json("predict", "case.lua", "--ceilings", "gpu.lua", "--precision", precision)
    assert result["plan"] == plan


def test_a_fused_kernel_is_predicted_from_its_schedule_with_no_driver(frtune, root):
    table = ("--ceilings", root / "examples/ceilings/a100.lua")
    result = frtune.json("predict", root / "examples/taylor-green.lua", *table, "--n", 10**5)
    assert result["step_seconds"] == pytest.approx(5 * result["stage_seconds"])
    assert "shared" in result["kernels"][0]["resources"]
    for kernel in result["kernels"]:
        needs = kernel["resources"]
        assert needs[kernel["bound"]] == max(needs.values()) == kernel["floor_seconds"]
        assert kernel["graph_floor_seconds"] <= kernel["floor_seconds"] < kernel["seconds"]


def test_a_kernel_full_of_exponentials_is_bound_by_them(frtune, gpu, root, scratch):
    (scratch / "gpu.lua").write_text(GPU.replace("fma = 1e13", "fma = 1e13, exp = 1e11"))
    script = root / "tests/peers/limits/kernels.lua"
    kernels = frtune.json("predict", script, *gpu, "--n", 10**6)["kernels"]
    kernel = only(k for k in kernels if k["name"] == "exponentials")
    assert (kernel["bound"], kernel["floor_seconds"]) == ("special", pytest.approx(8 * 16e6 / 1e11))


def test_options_that_would_do_nothing_are_refused(frtune, gpu):
    assert "--nodes" in frtune.refuses("predict", "hex-p1-m0", "--latency", 1e-6)
    assert "--hardware" in frtune.refuses("predict", "hex-p1-m0", *gpu, "--hardware", "x")
    assert "TARGET" in frtune.refuses("predict")
