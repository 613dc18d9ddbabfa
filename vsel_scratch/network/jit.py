"""How this package compiles: Numba's options, and a disk cache that cannot go stale."""

import atexit
import hashlib
import inspect
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import event

# Sums may be reordered and fused, which lets LLVM use vector instructions. `nnan` and `ninf` are
# left out: with them the compiler may assume that no NaN exists, and divergence would go unseen.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}


def helper(function: Callable[..., Any]) -> Any:
    """Compile a function that only compiled code calls, and that allocates nothing.

    Without Numba's runtime (`_nrt`), taking a slice updates no reference count.
    """
    return numba.njit(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)


def jit(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, on first use, and cache it on disk with its helpers."""
    # Numba notices edits to the function's own file only. The cache file is named after the
    # function, so a digest of the whole folder in that name makes any edit count.
    sources = sorted(Path(inspect.getfile(function)).parent.glob("*.py"))
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources))
    function.__qualname__ += f"_{digest.hexdigest()[:12]}"
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    try:
        compiled.enable_caching()
    except RuntimeError:
        # A read-only install. A temporary folder still spares worker processes their own compile.
        with suppress(OSError, RuntimeError):
            folder = tempfile.mkdtemp(prefix="vsel-numba-")
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            os.environ["NUMBA_CACHE_DIR"] = folder
            numba.config.CACHE_DIR = folder  # type: ignore[attr-defined]
            compiled.enable_caching()
    return compiled


class _Announcer(event.Listener):
    said = False

    def on_start(self, _: event.Event) -> None:
        if not self.said:
            self.said = True
            print("Compiling the training kernel; later runs load it from the cache...", file=sys.stderr)

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def announce_compiling() -> Iterator[None]:
    """Say so on stderr if anything in this block has to be compiled."""
    with event.install_listener("numba:compile", _Announcer()):
        yield
