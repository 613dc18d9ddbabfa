"""BLAS's matrix product for compiled code. Unlike `np.dot`, it can add to its output and takes slices."""

from typing import Any

import numpy as np
from llvmlite import binding
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic
from threadpoolctl import ThreadpoolController

from vsel_scratch.arrays import Floats
from vsel_scratch.network.jit import helper

# Cached code finds SciPy's sgemm by this name, since its address differs in every process.
binding.add_symbol("vsel_sgemm", get_cython_function_address("scipy.linalg.cython_blas", "sgemm"))
_sgemm = types.ExternalFunction("vsel_sgemm", types.void(*[types.voidptr] * 13))
_AS_IS, _TRANSPOSED = ord("N"), ord("T")
_POOLS = ThreadpoolController()


def one_blas_thread() -> Any:
    """Limit NumPy's and SciPy's BLAS to one thread: for a `with` block, or else for good."""
    return _POOLS.limit(limits=1, user_api="blas")


def aligned_zeros(*shape: int) -> Floats:
    """float32 zeros that start on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape))
    block = np.zeros(size + 16, np.float32)
    skip = -block.ctypes.data % 64 // 4
    return block[skip : skip + size].reshape(shape)


@intrinsic
def _ref(_: Any, value: Any) -> Any:
    """The address of a copy of `value` on the stack: Fortran takes even its scalars by reference."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(cgutils.alloca_once_value(builder, arguments[0]), cgutils.voidptr_t)

    return types.voidptr(value), generate


@helper
def gemm(c: Floats, beta: float, alpha: float, a: Floats, b: Floats) -> None:
    """c = beta c + alpha a @ b, in place. a and b may be slices or transposes of wider arrays."""
    # Fortran sees each row-major matrix as its transpose, so it is asked for cᵀ = bᵀ aᵀ.
    _sgemm(
        _ref(np.uint8(_AS_IS if b.strides[1] == 4 else _TRANSPOSED)),
        _ref(np.uint8(_AS_IS if a.strides[1] == 4 else _TRANSPOSED)),
        _ref(np.int32(c.shape[1])),
        _ref(np.int32(c.shape[0])),
        _ref(np.int32(a.shape[1])),
        _ref(np.float32(alpha)),
        b.ctypes,
        _ref(np.int32(max(b.strides) // 4)),
        a.ctypes,
        _ref(np.int32(max(a.strides) // 4)),
        _ref(np.float32(beta)),
        c.ctypes,
        _ref(np.int32(c.strides[0] // 4)),
    )
