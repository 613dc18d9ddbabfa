"""Compare `Classifier` with scikit-learn's classifiers, all at their defaults, on the same folds.

    python tests/benchmarks/classifiers.py DATA_DIR

It takes the half of the small tables that did not settle our defaults; see defaults.py.
"""

import sys
import time
import warnings
from pathlib import Path

import pandas as pd
from defaults import encoded, half
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

import vsel_scratch as vs
from vsel_scratch.statistics.comparisons import Mean
from vsel_scratch.training.run import compile_kernel

FOLDS, OURS = 5, "`vs.Classifier`"
PEERS = {
    "`MLPClassifier`": MLPClassifier(random_state=0),
    "`MLPClassifier(early_stopping=True)`": MLPClassifier(early_stopping=True, random_state=0),
    "`RandomForestClassifier`": RandomForestClassifier(random_state=0),
    "`HistGradientBoostingClassifier`": HistGradientBoostingClassifier(random_state=0),
}


def measure(model, table):
    started = time.process_time()
    scores = vs.cross_validate(model, table.features, table.labels, folds=FOLDS).scores
    return 100 * scores["accuracy"].mean, scores["log_loss"].mean, time.process_time() - started


def main(folder):
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    compile_kernel()
    rows = []
    for slug, table in half(Path(folder), 1).items():
        models = {OURS: vs.Classifier()} | {name: encoded(table, peer) for name, peer in PEERS.items()}
        rows += [(slug, name, *measure(model, table)) for name, model in models.items()]
        print(*rows[-len(models) :], sep="\n", file=sys.stderr)
    results = pd.DataFrame(rows, columns=["table", "model", "accuracy", "loss", "seconds"])
    results = results.pivot(index="table", columns="model")
    print(
        "| Model | Accuracy, % | Minus ours, with its 95% interval | Log loss | Median log loss | CPU seconds |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    for name in (OURS, *PEERS):
        accuracy, loss, seconds = (results[measure][name] for measure in ("accuracy", "loss", "seconds"))
        lead = Mean.of(accuracy - results["accuracy"][OURS])
        difference = (
            "" if name == OURS else "{:+.1f} ({:+.1f} to {:+.1f})".format(lead.mean, *lead.interval())
        )
        cells = f"{accuracy.mean():.1f}", difference, f"{loss.mean():.3f}", f"{loss.median():.3f}"
        print(f"| {name} | {' | '.join(cells)} | {seconds.sum():.0f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
