"""The layer over MPI, with a launcher and without."""

import pytest
from command import Frtune
from layout import BUILD


class Collectives(Frtune):
    path = BUILD / "tests/parallel/collectives"


@pytest.mark.parametrize("ranks", [None, 3])
def test_every_operation(scratch, ranks):
    assert int(Collectives(scratch)(ranks=ranks).stdout) == (ranks or 1)


def test_mpi_is_not_started_without_a_launcher(scratch):
    """Open MPI would refuse to start with this setting."""
    assert int(Collectives(scratch)(env={"OMPI_MCA_pml": "no-such-layer"}).stdout) == 1
