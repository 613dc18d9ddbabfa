"""Can each claim's rule pass and fail, and do the intervals cover? Prints a table for docs/method.md.

A simulated study draws 51 datasets, with replacement, from the published ones, so each contrast keeps its
real spread and skew. The contrasts are then shifted:

    true   each is `size` standard deviations above 0; or, where the claim says "near 0", each is 0
    false  one of them is that far below 0; or `1 + 2 size` times the margin
    edge   one is exactly 0, or exactly the margin. "Held" is then an error, and should stay under 5%

Losses that are truly alike would not differ from table to table as C-Loss does from the others, so for
claim 2 every pair gets the spread of CE minus Poly-1 under CE training.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from vsel_scratch.analysis.claims import HELD, NOT_HELD, TESTS, Test
from vsel_scratch.analysis.results import PUBLISHED, Results
from vsel_scratch.statistics.comparisons import Mean, SkewedMean

STUDIES, DATASETS = 500, 51
WITH_A_SLOPE = 35


def simulate(test: Test, table: pd.DataFrame, datasets: int, size: float) -> np.ndarray:
    rng, rows = np.random.default_rng(0), []
    noise, effect = (table - table.mean()).to_numpy(), size * table.std().to_numpy()
    spoilable = [i for i, name in enumerate(table) if not (test.ours and test.ours in name)]
    for _ in range(STUDIES):
        drawn, one = rng.choice(noise, datasets).T, rng.choice(spoilable)
        means = [SkewedMean.of(column) for column in drawn]
        true = 0 * effect if test.margin else effect
        false, edge = true.copy(), true.copy()
        false[one], edge[one] = (
            ((1 + 2 * size) * test.margin, test.margin) if test.margin else (-effect[one], 0)
        )
        verdicts = [
            test.verdict(
                {name: replace(m, mean=m.mean + by) for name, m, by in zip(table, means, shifts, strict=True)}
            )
            for shifts in (true, false, edge)
        ]
        intervals = np.array([(Mean(m.mean, m.error, m.n).interval(), m.interval()) for m in means])
        covered = (intervals[..., 0] <= 0) & (intervals[..., 1] >= 0)
        rows.append([*np.equal(verdicts, [HELD, NOT_HELD, HELD]), *covered.mean(axis=0)])
    return np.mean(rows, axis=0)


def main() -> None:
    results = Results.load(PUBLISHED)
    print(
        "| Claim | Size | Held when true | Not held when false | Held on the boundary "
        "| Student's coverage | Our coverage |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for number, test in enumerate(TESTS, start=1):
        table = pd.DataFrame(test.contrasts(results)).dropna()
        if number == 2:
            rules = {name: name.rpartition(", ")[2] for name in table}
            table = pd.DataFrame(
                {n: table[f"CE minus Poly-1, trained with CE, {r}"] for n, r in rules.items()}
            )
        for size in (0.5, 1):
            shares = simulate(
                test, table.loc[:, table.std() > 0], WITH_A_SLOPE if number == 4 else DATASETS, size
            )
            print(f"| {number} | {size} |", " | ".join(f"{share:.0%}" for share in shares), "|")


if __name__ == "__main__":
    main()
