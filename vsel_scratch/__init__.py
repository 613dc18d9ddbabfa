"""Learn, check and use honest model selection.

The public names load on first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_EXPORTS = {
    "errors": ["DataWarning", "InputError"],
    "datasets.catalog": ["load_dataset"],
    "datasets.table": ["Table"],
    "network.gradcheck": ["gradient_error"],
    "network.losses": ["closs", "closs_onehot", "cross_entropy", "poly1"],
    "network.mlp": ["MLP", "backprop"],
    "network.sgd": ["sgd_epoch"],
    "protocol.preprocessing": ["OneHotEncoder", "Scaler"],
    "protocol.splits": ["stratified_holdout", "stratified_kfold"],
    "protocol.stopping": ["select_epoch"],
    "statistics.gap": ["gap_test"],
    "statistics.separability": ["gdv"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
