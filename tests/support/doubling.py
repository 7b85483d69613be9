"""A script with a small C kernel, y = 2 x, whose variants a test can make misbehave."""

import contextlib
import json
import os
import shutil
import time
from pathlib import Path

import layout

SCRIPT = """
local frt = require "frtune"
return frt.source(%(name)s) {
  language = "c",
  entry = "twice",
  code = [==[
    int usleep(unsigned);
    %(top)s
    void twice(double *y, double *x, long long n)
    {
        long long end = n;
        %(before)s
        for (long long i = 0; i < end; i++)
            y[i] = 2 * x[i];
        %(after)s
    }
  ]==],
  n = 3000,
  check_n = 101,
  arguments = function(n)
    return { frt.arg.output("y", n), frt.arg.input("x", n), frt.arg.i64("n", n) }
  end,
  reference = function(a)
    for i = 1, a.n do a.y[i] = 2 * a.x[i] end
  end,
  flops = function(n) return n end,
  space = { frt.choice("kind", { %(kinds)s }) },
  %(more)s
}
"""


def write(folder, kinds=(0, 1), top="", before="", after="", more="", name="twice"):
    """Writes twice.lua. The C text in `top`, `before` and `after` sees the parameter `kind`."""
    values = {"top": top, "before": before, "after": after, "more": more}
    kinds = ", ".join(map(str, kinds))
    path = Path(folder) / "twice.lua"
    path.write_text(SCRIPT % {**values, "kinds": kinds, "name": json.dumps(name)})
    return path


def arguments(*options, strategy="exhaustive"):
    return ("tune", "twice.lua", "--device", "cpu", "--strategy", strategy, *options)


def tune(frtune, *options, strategy="exhaustive", **settings):
    """The kernel's entry in the result."""
    [kernel] = frtune.json(*arguments(*options, strategy=strategy), **settings)["kernels"]
    return kernel


def trials(frtune, *options):
    """The only record's trials, by their kind."""
    [record] = frtune.json("db", "show", *options)["records"]
    return {int(trial["variant"].split("=")[1]): trial for trial in record["history"]}


def private_cache(frtune):
    """An environment whose cache has the calibration, and no kernels."""
    frtune("tune", "quad-p1-m0", "--device", "cpu", "--n", 64, "--budget", 1, "--db", "warm.db")
    cache = frtune.folder / "cache"
    ignored = shutil.ignore_patterns("kernels-*", "locks", "*.tmp")
    shutil.copytree(layout.CACHE / "frtune", cache, ignore=ignored)
    return {"FRTUNE_CACHE": str(cache)}


def processes_in(folder):
    """The names of the other processes that work in this folder, by their ids."""
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if int(entry.name) != os.getpid() and (entry / "cwd").readlink() == folder.resolve():
                found[int(entry.name)] = (entry / "comm").read_text().strip()
    return found


def wait_for(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.002)
