import shutil
import time

import pytest

import vsel_scratch as vs


@pytest.fixture
def wait_for():
    def wait(condition):
        deadline = time.monotonic() + 120  # only so that a failure ends
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)

    return wait


@pytest.fixture(autouse=True)
def no_timing(monkeypatch):
    """The estimate times the kernel on several shapes, which takes longer than a small study."""
    monkeypatch.setattr("vsel_scratch.study.estimate._seconds_per_work", lambda *_: 1e-10)


@pytest.fixture
def study(vsel, no_figures):
    """Run a small study into a folder; later flags override the earlier ones."""

    def run(out, *flags):
        grid = ["--datasets", "haberman,hayes_roth", "--ratios", "1", "--folds", "3", "--epochs", "60"]
        return vsel("replicate", *grid, "--jobs", "1", "--out", out, *flags)

    return run


@pytest.fixture(scope="session")
def _small_study(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("vsel_scratch.replication.write_report", lambda *_: {})
        out = tmp_path_factory.mktemp("small_study")
        return vs.replicate(datasets=["haberman", "hayes_roth"], ratios=1, folds=3, epochs=60, out=out).out


@pytest.fixture
def small_study(_small_study, tmp_path):
    """A copy of the folder that `study` makes when it is given no flags."""
    return shutil.copytree(_small_study, tmp_path / "reference")
