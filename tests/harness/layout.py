"""Where the tests find things, and the environment that every program under test runs in."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("FRTUNE_BUILD", "build")
PROGRAM = BUILD / "frtune"
SHARED = ROOT.parent / "shared"

# One cache of compiled kernels and calibrations, for every test and every build folder.
CACHE = ROOT / "build" / "cache"

# Where .ci/run puts Open MPI 5 and a second PAPI, from conda-forge.
CONDA = ROOT / "build" / "conda"

# Set apart from frtune's own exit statuses, so that no test takes a finding for an expected error.
SANITIZER_STATUS = 99
TIME_LIMIT = 300


def is_sanitized():
    return b"__asan_init" in PROGRAM.read_bytes()


def choose_compiler(is_quick):
    """A compiler that the user has named serves for all."""
    quick = str(Path(__file__).with_name("quick-cc"))
    if is_quick:
        os.environ.setdefault("FRTUNE_CC", quick)
    elif os.environ.get("FRTUNE_CC") == quick:
        del os.environ["FRTUNE_CC"]


def set_environment():
    suppressions = Path(__file__).with_name("leaks.supp")
    for name in ("FRTUNE_DB", "FRTUNE_CACHE"):
        os.environ.pop(name, None)
    os.environ.update(
        FRTUNE_PROGRAM=str(PROGRAM),
        XDG_CACHE_HOME=str(CACHE),
        OMPI_ALLOW_RUN_AS_ROOT="1",
        OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
        OMPI_MCA_rmaps_base_oversubscribe="1",
        OMPI_MCA_mpi_yield_when_idle="1",
        OMPI_MCA_odls_base_sigkill_timeout="0",  # or mpirun lingers for 2 s after each error
    )
    defaults = {
        # Tests share the cores, so an idle thread must not spin.
        "OMP_WAIT_POLICY": "passive",
        # Open MPI takes longer to look for a cluster's networks than most tests take to run.
        "OMPI_MCA_pml": "ob1",
        "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:protect_shadow_gap=0:"
        "allocator_may_return_null=1:intercept_tls_get_addr=0",
        "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
        "LSAN_OPTIONS": f"suppressions={suppressions}:print_suppressions=0",
    }
    for name, value in defaults.items():
        os.environ.setdefault(name, value)
    CACHE.mkdir(parents=True, exist_ok=True)
