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
    "datasets.reading": ["read_table"],
    "datasets.user_table": ["load_user_table"],
    "leakage.audit": ["audit"],
    "leakage.leak_test": ["LeakError", "UnseededError", "assert_no_leak"],
    "network.gradcheck": ["gradient_error"],
    "network.losses": ["closs", "closs_onehot", "cross_entropy", "poly1"],
    "network.mlp": ["MLP", "backprop"],
    "network.sgd": ["sgd_epoch"],
    "protocol.evaluation": ["cross_validate"],
    "protocol.metrics": ["accuracy", "balanced_accuracy", "f1", "log_loss", "roc_auc"],
    "protocol.model": ["Model"],
    "protocol.preprocessing": ["OneHotEncoder", "Scaler"],
    "protocol.procedure": ["Procedure", "Search"],
    "protocol.sealed": ["SealBroken", "SealedTest"],
    "protocol.splits": ["stratified_holdout", "stratified_kfold"],
    "protocol.splitter": ["Splitter"],
    "protocol.steps": ["PCA", "FeatureSelector", "Imputer", "OutlierLimits", "oversample"],
    "protocol.stopping": ["gl_rule", "patience_rule", "pq_rule", "select", "select_epoch", "up_rule"],
    "protocol.structured_splits": ["group_holdout", "group_kfold", "time_holdout", "time_splits"],
    "protocol.training": ["SGD", "Run", "train_with_patience"],
    "statistics.comparisons": ["holm", "nadeau_bengio"],
    "statistics.gap": ["gap_test"],
    "statistics.separability": ["gdv"],
    "study.selections": ["score_rule"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
