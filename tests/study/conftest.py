import time

import pytest


@pytest.fixture
def wait_for():
    def wait(condition):
        deadline = time.monotonic() + 120  # only so that a failure ends
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)

    return wait


@pytest.fixture
def study(vsel, no_figures):
    """Run a small study into a folder; later flags override the earlier ones."""

    def run(out, *flags):
        grid = ["--datasets", "haberman,hayes_roth", "--ratios", "1", "--folds", "3", "--epochs", "60"]
        return vsel("replicate", *grid, "--jobs", "1", "--out", out, *flags)

    return run
