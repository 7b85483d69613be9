"""A database of each format version that has been released stays usable."""

import lzma
from pathlib import Path

import pytest

FIXTURES = sorted((Path(__file__).parent / "fixtures").glob("version-*.db.xz"))


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name)
def old(request, scratch):
    """Kernels of a cpu and of a GPU, and one case's plans and run."""
    (scratch / "frtune.db").write_bytes(lzma.decompress(request.param.read_bytes()))


def test_the_present_version_has_a_fixture(frtune):
    (frtune.folder / "empty.db").write_bytes(lzma.decompress(FIXTURES[0].read_bytes()))
    version = frtune.json("db", "export", "--db", "empty.db")["version"]
    assert f"version-{version}.db.xz" in [path.name for path in FIXTURES]


def test_it_is_read(frtune, old):
    [record] = frtune.json("db", "show", "hex-p3-m0")["records"]
    assert (record["device"], record["n"], len(record["history"])) == ("cuda", 419584, 13)
    assert record["variant"] == "mapping=column,form=lines,width=1,parts=8"
    assert "__global__" in frtune("db", "export", "hex-p3-m0").stdout
    runs = frtune.json("db", "list", "box.lua")["runs"]
    assert [(run["plan"], run["winner"], run["solved"]) for run in runs] == [
        ("fused", True, False),
        ("chain", False, False),
        ("fused", False, True),
    ]
    assert "NVIDIA H200" in frtune("report", "--text").stdout


def test_it_is_merged_without_loss(frtune, old):
    def contents(path):
        document = frtune.json("db", "export", "--db", path)
        for run in document["runs"]:
            for row in (run, *run["kernels"]):
                row.update(id=0, run=0)
        for record in document["records"]:
            for row in (record, *record["history"]):
                row.update(id=0, record=0)
        return document

    frtune("db", "merge", "frtune.db", "--db", "new.db")
    assert contents("new.db") == contents("frtune.db")


def test_it_takes_new_trials(frtune, old):
    before = len(frtune.json("db", "list")["records"])
    frtune("tune", "quad-p1-m0", "--device", "cpu", "--n", 100, "--budget", 1)
    assert len(frtune.json("db", "list")["records"]) == before + 1
