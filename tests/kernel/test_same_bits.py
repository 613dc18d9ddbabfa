import json
import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from vsel_scratch import MLP, Scaler
from vsel_scratch.kernel.jit import FUSED, NATIVE_LANES

DIGEST = "ac13e6f2f0d5b080"  # it may change only together with `epoch.NAME`
X86 = platform.machine().lower() in ("x86_64", "amd64")
fused = pytest.mark.skipif(not FUSED, reason="this processor has no fused multiply-add")
avx2 = pytest.mark.skipif(not (X86 and FUSED and NATIVE_LANES >= 8), reason="it runs AVX2 code")


def probe(*arguments, **variables):
    command = [sys.executable, Path(__file__).with_name("probe.py"), *arguments]
    return json.loads(subprocess.check_output(command, env=os.environ | variables))


@pytest.fixture(scope="module")
def host():
    return probe()


@pytest.fixture(scope="module")
def others(tmp_path_factory):
    """The same runs, compiled for other processors."""
    haswell = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    with ThreadPoolExecutor(2) as pool:
        return {
            4: pool.submit(probe, **haswell | {"NUMBA_CPU_FEATURES": "+avx2,+fma,+prefer-128-bit"}),
            8: pool.submit(probe, **haswell),
            # AVX-512's blocks run anywhere, if slowly. They must stay out of the real cache.
            16: pool.submit(probe, "16", NUMBA_CACHE_DIR=str(tmp_path_factory.mktemp("cache"))),
            "unfused": pool.submit(probe, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES=""),
        }


@fused
def test_this_processor_computes_the_bits_that_ours_did(host):
    assert (host["kernel"], host["digest"]) == ("fma", DIGEST)


@pytest.mark.slow  # it compiles the kernel for other processors
@avx2
@pytest.mark.parametrize("lanes", [4, 8, 16])
def test_the_width_of_the_vectors_changes_no_bit(host, others, lanes):
    assert others[lanes].result() == host | {"lanes": lanes}


@pytest.mark.slow  # it compiles the kernel for other processors
@avx2
def test_without_fused_multiply_add_it_works_and_says_so(host, others):
    unfused = others["unfused"].result()
    assert unfused["kernel"] == "no-fma" and unfused["digest"] != DIGEST
    assert unfused["losses"] == pytest.approx(host["losses"], rel=1e-5)


def test_the_scaler_adds_row_after_row_however_the_array_is_laid_out():
    x = np.random.default_rng(0).normal(size=(500, 3))
    total = 0.0
    for value in x[:, 0].tolist():
        total += value
    scalers = [Scaler.fit(copy) for copy in (x, np.asfortranarray(x), x[:, :1].copy())]
    assert {scaler.mean[0] for scaler in scalers} == {total / 500}
    assert len({scaler.scale[0] for scaler in scalers}) == 1


def test_initial_weights_round_twice_as_python_does():
    limit, draws = 1 / np.sqrt(3), np.random.default_rng(7).random(300).tolist()
    assert MLP.random((3, 100, 2), seed=7).weights[0].ravel().tolist() == [
        2 * limit * u - limit for u in draws
    ]
