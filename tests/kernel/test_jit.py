import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow  # each test compiles in fresh processes

MAIN = """
from helpers import value
from vsel_scratch.kernel.jit import announce_compiling, jit

@jit
def answer():
    return value()

with announce_compiling():
    print(answer())
"""
HELPER = "from vsel_scratch.kernel.jit import helper\n\n@helper\ndef value():\n    return {}\n"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "main.py").write_text(MAIN)

    def run(value, **variables):
        (tmp_path / "helpers.py").write_text(HELPER.format(value))
        environment = {key: text for key, text in os.environ.items() if key != "NUMBA_CACHE_DIR"} | variables
        done = subprocess.run(
            [sys.executable, "-B", tmp_path / "main.py"],
            capture_output=True,
            text=True,
            env=environment,
            check=True,
        )
        return int(done.stdout), "Compiling" in done.stderr

    return run


def test_the_cache_is_used_until_a_helper_in_another_file_changes(run):
    assert [run(1), run(1), run(2)] == [(1, True), (1, False), (2, True)]


def test_it_runs_with_nowhere_to_keep_a_cache(run, tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.write_text("a file stops even root from making this folder")
    assert run(3, XDG_CACHE_HOME=str(blocked), HOME=str(blocked)) == (3, True)
