"""Criteria and rules that the paper lacks, beside its own. Writes data/results/further.csv.gz.

    python data/further_criteria.py STUDY_FOLDER

It trains with CE at r = 1, by the full protocol, on the embedded tables of under 4,000 rows.
"""

import sys

from vsel_scratch.analysis.results import PUBLISHED, write_csv
from vsel_scratch.datasets.catalog import embedded_slugs, read_catalog
from vsel_scratch.replication import replicate, report_study

RULES = ("smoothed10", "smoothed50", "growing10", "growing50")


def main() -> None:
    catalog = read_catalog()
    slugs = [slug for slug in embedded_slugs() if (catalog[slug].rows_complete or 0) < 4000]
    criteria = ["brier", "refinement"]
    done = replicate(
        preset="paper", datasets=slugs, ratios=[1], losses=["ce"], criteria=criteria, out=sys.argv[1]
    )
    assert done is not None  # it was no dry run
    results = report_study(done.out, rules=RULES).results
    shown = ("patience10", "patience50", "posthoc", *RULES)
    rules = results.rules[
        results.rules["criterion"].isin(results.criteria) & results.rules["rule"].isin(shown)
    ]
    write_csv(rules, PUBLISHED / "further.csv.gz")


if __name__ == "__main__":
    main()
