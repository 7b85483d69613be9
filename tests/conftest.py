"""The fixtures that all tests share. pytest builds nothing: see make/test.mk."""

import subprocess

import cmocka_cases
import layout
import pytest
from command import Frtune


def pytest_configure():
    layout.set_environment()


def pytest_collect_file(file_path, parent):
    if file_path.match("test_*.c"):
        return cmocka_cases.Program.from_parent(parent, path=file_path)
    return None


def pytest_runtest_setup(item):
    if item.get_closest_marker("unsanitized") and layout.is_sanitized():
        pytest.skip("runs in the plain build only")
    runs_flows = item.path.parent.name in ("solver", "parallel")
    layout.choose_compiler(is_quick=runs_flows and not item.get_closest_marker("optimised"))


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput") or not reporter.stats:
        return
    passed, failed, errors, skipped = (
        len(reporter.stats.get(outcome, [])) for outcome in ("passed", "failed", "error", "skipped")
    )
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")


@pytest.fixture(scope="session")
def root():
    """The top of the source tree."""
    return layout.ROOT


@pytest.fixture(scope="session")
def build():
    """The build folder under test."""
    return layout.BUILD


@pytest.fixture(scope="session")
def shared():
    """The reference operators, cases and spaces, where they lie beside the source tree."""
    if not (layout.SHARED / "operators").is_dir():
        pytest.skip("needs the reference data in ../shared")
    return layout.SHARED


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """An empty folder, which is also the current one."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def frtune(scratch):
    """The program, run in the scratch folder."""
    return Frtune(scratch)


@pytest.fixture(scope="module")
def module_frtune(tmp_path_factory):
    """The program, run in one folder for a whole file: for set-up that several tests share."""
    return Frtune(tmp_path_factory.mktemp("module"))


@pytest.fixture(scope="session")
def backends():
    """The back ends that have a device here."""
    devices = Frtune(layout.CACHE).json("devices")["devices"]
    return {device["backend"] for device in devices}


@pytest.fixture(scope="session")
def need_device(backends):
    """A function that skips the test unless the named back end has a device."""

    def need(backend):
        if backend not in backends:
            pytest.skip(f"needs a {backend} device")
        return backend

    return need


@pytest.fixture(params=["cpu", "opencl", "cuda"])
def device(request, need_device):
    """Runs the test once for each back end."""
    return need_device(request.param)


@pytest.fixture(params=["cpu", "cuda"])
def native_device(request, need_device):
    """Likewise without OpenCL, which is slow to compile: for tests of what the host arranges."""
    return need_device(request.param)


@pytest.fixture(scope="session")
def file_shim(tmp_path_factory):
    """The environment of a program whose file system is that of solver/bare_files.c."""
    library = tmp_path_factory.mktemp("shim") / "bare_files.so"
    source = layout.ROOT / "tests/solver/bare_files.c"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source], check=True)
    return {"LD_PRELOAD": str(library)}
