"""The paper's six claims, each judged by a stated rule, and the advice that the results support."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from vsel_scratch.statistics.comparisons import Mean, holm
from vsel_scratch.statistics.gap import ALPHA
from vsel_scratch.study import paper
from vsel_scratch.study.paper import label
from vsel_scratch.study.plan import PAPER_LOSSES
from vsel_scratch.study.results import Results
from vsel_scratch.study.selections import PATIENCES
from vsel_scratch.study.summaries import CHOICE, MARGIN, accepted, gain, is_loss, per_dataset

HELD, NOT_HELD, UNDECIDED = "held", "not held", "undecided"
MIN_DATASETS = 5
SLOPE_MARGIN = 2.0  # points of acceptance for a tenfold r
ALPHAS = (0.01, 0.05, 0.1, 0.2)
NEAR_POSTHOC = 0.5  # points of test accuracy

Finding = tuple[str, str]  # a verdict, and its evidence


@dataclass(frozen=True)
class Claim:
    claim: str
    rule: str
    verdict: str
    evidence: str


class _TooLittle(Exception):
    """These results cannot speak to a claim."""


def judge_claims(results: Results) -> list[Claim]:
    claims = []
    for claim, rule, judge in _CLAIMS:
        try:
            _mean(results.distinct(results.p_values).groupby("dataset").size())
            claims.append(Claim(claim, rule, *judge(results)))
        except _TooLittle as error:
            claims.append(Claim(claim, rule, UNDECIDED, str(error)))
    return claims


def show(mean: Mean) -> str:
    """A mean in points, with its 95% interval."""
    low, high = mean.interval()
    return f"{mean.mean:+.1f} points" + (f" ({low:+.1f} to {high:+.1f})" if mean.n > 1 else "")


def _mean(values: pd.Series, having: str = "") -> Mean:
    if len(values) < MIN_DATASETS:
        raise _TooLittle(f"This needs at least {MIN_DATASETS} datasets{having}; there are {len(values)}.")
    return Mean.of(values.round(10))


def _signs(means: Sequence[Mean]) -> list[int]:
    """+1 or -1 for each mean that differs from 0 after Holm's correction, and 0 for the others."""
    adjusted = holm([mean.p_value for mean in means])
    return [int(np.sign(mean.mean)) * bool(p < ALPHA) for mean, p in zip(means, adjusted, strict=True)]


def _all_positive(signs: Sequence[int]) -> str:
    return NOT_HELD if min(signs) < 0 else HELD if min(signs) > 0 else UNDECIDED


def _tally(signs: Sequence[int]) -> str:
    """Why a claim can be undecided although its intervals, which are not corrected, all exclude 0."""
    return (
        f"After Holm’s correction, {signs.count(1)} of the {len(signs)} tests are significant for the claim "
        f"and {signs.count(-1)} against."
    )


def _equivalent(means: Sequence[Mean], margin: float) -> str:
    if all(mean.p_equivalent(margin) < ALPHA for mean in means):
        return HELD
    differs = any(sign and abs(mean.mean) > margin for sign, mean in zip(_signs(means), means, strict=True))
    return NOT_HELD if differs else UNDECIDED


def _accuracy_is_worst(results: Results) -> Finding:
    leads = {
        (criterion, rule): gain(
            results, {"criterion": criterion, "rule": rule}, {"criterion": "accuracy", "rule": rule}
        )
        for rule in paper.RULES
        for criterion in PAPER_LOSSES
    }
    by_rule = {rule: sum(leads[c, rule] for c in PAPER_LOSSES) / len(PAPER_LOSSES) for rule in paper.RULES}
    early = (by_rule["patience10"] + by_rule["patience50"]) / 2 - by_rule["posthoc"]
    signs = _signs([*map(_mean, leads.values()), _mean(early)])
    leads_shown = "; ".join(f"{label(rule)}: {show(_mean(lead))}" for rule, lead in by_rule.items())
    unproven = [
        f"{label(c)}, {label(rule)}" for (c, rule), sign in zip(leads, signs, strict=False) if sign < 1
    ]
    return _all_positive(signs), (
        f"The losses’ mean lead over accuracy. {leads_shown}. {_tally(signs)}"
        + (f" No lead is shown for: {'; '.join(unproven)}." if unproven else "")
    )


def _losses_are_alike(results: Results) -> Finding:
    means = {
        (loss, rule, first, second): _mean(
            gain(results, *({"loss": loss, "rule": rule, "criterion": c} for c in (first, second))),
            f" trained with {label(loss)}",
        )
        for loss in results.losses
        for rule in paper.RULES
        for first, second in combinations(PAPER_LOSSES, 2)
    }
    alike = sum(mean.p_equivalent(MARGIN) < ALPHA for mean in means.values())
    (loss, rule, first, second), widest = max(means.items(), key=lambda item: abs(item[1].mean))
    return _equivalent(list(means.values()), MARGIN), (
        f"{alike} of {len(means)} pairs are shown to be equivalent. The largest difference is {label(first)} "
        f"minus {label(second)}, under {label(loss)} training and {label(rule)}: {show(widest)}."
    )


def _every_rule_falls_short(results: Results) -> Finding:
    tests = results.distinct(results.p_values)
    rates = {
        choice: _mean(per_dataset(group, accepted(group)), f" trained with {label(choice[0])}")
        for choice, group in tests.groupby(CHOICE)
    }
    (loss, criterion, rule), highest = max(rates.items(), key=lambda item: item[1].mean)
    shortfalls = [Mean(50 - rate.mean, rate.error, rate.n) for rate in rates.values()]
    low, high = np.clip(highest.interval(), 0, 100)
    return _all_positive(_signs(shortfalls)), (
        f"The highest acceptance of the {len(rates)} is {highest.mean:.0f}% ({low:.0f} to {high:.0f}), for "
        f"{label(criterion)} with {label(rule)} under {label(loss)} training. Part of the shortfall is luck."
    )


def _ratio_does_not_matter(results: Results) -> Finding:
    tests = results.distinct(results.p_values)
    rates = accepted(tests).groupby([tests["dataset"], tests["ratio"]]).mean()
    slopes = [
        np.polyfit(np.log10(ratios), rate, 1)[0]
        for _, rate in rates.groupby(level="dataset")
        if (ratios := rate.index.get_level_values("ratio")).max() >= 10 * ratios.min()
    ]
    slope = _mean(pd.Series(slopes), " whose ratios span a factor of 10")
    return _equivalent([slope], SLOPE_MARGIN), (
        f"A tenfold r changes acceptance by {show(slope)}, over {slope.n} datasets."
    )


def _closs_raises_acceptance(results: Results) -> Finding:
    if not set(PAPER_LOSSES) <= set(results.losses):
        raise _TooLittle("This needs training with all three losses.")
    tests = results.distinct(results.p_values)

    def leads(values: pd.Series) -> list[Mean]:
        by_loss = values.groupby([tests["dataset"], tests["ratio"], tests["loss"]]).mean().unstack()
        return [
            _mean((by_loss["closs"] - by_loss[other]).dropna().groupby(level="dataset").mean())
            for other in ("ce", "poly1")
        ]

    over_ce, over_poly1 = leads(accepted(tests))
    signs = _signs([over_ce, over_poly1])
    return _all_positive(signs), (
        f"Acceptance under C-Loss training differs from CE’s by {show(over_ce)} and from Poly-1’s by "
        f"{show(over_poly1)}. {_tally(signs)} Its test accuracy differs from CE’s by "
        f"{show(leads(100 * tests['test_accuracy'])[0])}: acceptance does not measure how good a network is."
    )


def _order_holds_at_every_alpha(results: Results) -> Finding:
    tests = results.distinct(results.p_values)
    by_loss, by_accuracy = tests[is_loss(tests["criterion"])], tests[~is_loss(tests["criterion"])]
    leads = [
        _mean(per_dataset(by_loss, accepted(tests, alpha)) - per_dataset(by_accuracy, accepted(tests, alpha)))
        for alpha in ALPHAS
    ]
    shown = "; ".join(f"α = {alpha}: {show(lead)}" for alpha, lead in zip(ALPHAS, leads, strict=True))
    signs = _signs(leads)
    return _all_positive(signs), f"The losses’ lead in acceptance over accuracy. {shown}. {_tally(signs)}"


_POSITIVE = "Held if all are significantly above 0; not held if one is significantly below."
_CLAIMS: list[tuple[str, str, Callable[[Results], Finding]]] = [
    (
        "Validation accuracy is the worst criterion, most of all under early stopping",
        "Each loss’s lead over accuracy in test accuracy, under each rule, and the mean lead under early "
        f"stopping minus that post hoc. {_POSITIVE}",
        _accuracy_is_worst,
    ),
    (
        "The three losses are about equally good criteria, whatever the training loss",
        f"Each pair’s difference in test accuracy, under each training loss and rule. Held if all are shown to "
        f"lie within ±{MARGIN:g} point; not held if one is significant and larger than that.",
        _losses_are_alike,
    ),
    (
        "Every rule usually falls short of test-optimal",
        f"50% minus the acceptance of each entry of Table 2. {_POSITIVE}",
        _every_rule_falls_short,
    ),
    (
        "Acceptance does not depend on the parameter-to-sample ratio r",
        f"Each dataset’s slope of acceptance on log r. Held if shown to lie within ±{SLOPE_MARGIN:g} points for "
        "a tenfold r; not held if significant and larger than that.",
        _ratio_does_not_matter,
    ),
    (
        "Training with C-Loss raises acceptance",
        f"Acceptance under C-Loss training minus that under CE, and under Poly-1. {_POSITIVE}",
        _closs_raises_acceptance,
    ),
    (
        "The ordering of the criteria holds at every significance level α",
        f"The losses’ mean acceptance minus accuracy’s, at α = {', '.join(map(str, ALPHAS))}. {_POSITIVE}",
        _order_holds_at_every_alpha,
    ),
]


def advise(results: Results, regret: pd.DataFrame) -> list[str]:
    """What to monitor, with what patience, and what that gains, under the first training loss."""
    loss = results.losses[0]
    table = regret[regret["loss"] == loss].set_index(["criterion", "rule"])

    def lead(first: tuple[str, str], second: tuple[str, str]) -> str:
        choices: list[Mapping[str, str]] = [
            dict(zip(CHOICE, (loss, *c), strict=True)) for c in (first, second)
        ]
        return show(Mean.of(gain(results, *choices)))

    accuracy = table["test_accuracy"]
    best = max(
        ("ce", "accuracy"), key=lambda criterion: sum(accuracy[criterion, rule] for rule in paper.RULES)
    )
    other = "accuracy" if best == "ce" else "ce"
    names = {"ce": "cross-entropy", "accuracy": "accuracy"}
    enough = accuracy[best, "posthoc"] - NEAR_POSTHOC
    rule = next((f"patience{t}" for t in PATIENCES if accuracy[best, f"patience{t}"] >= enough), "posthoc")
    spent, all_epochs = (table["epochs_spent"][best, name] for name in (rule, "posthoc"))
    return [
        f"Monitor validation {names[best]} rather than {names[other]}. With a patience of 10 that gains "
        f"{lead((best, 'patience10'), (other, 'patience10'))} of test accuracy, and post hoc "
        f"{lead((best, 'posthoc'), (other, 'posthoc'))}.",
        f"Train to the cap and choose afterwards: no patience tried came within {NEAR_POSTHOC} points of that."
        if rule == "posthoc"
        else f"Use a patience of {rule.removeprefix('patience')} or more, the shortest tried that comes within "
        f"{NEAR_POSTHOC} points of choosing post hoc. It differs from that by "
        f"{lead((best, rule), (best, 'posthoc'))}, and spends {spent:,.0f} epochs instead of {all_epochs:,.0f}.",
        f"Keep the best epoch’s weights. Against keeping the last epoch of a full run, this choice gains "
        f"{lead((best, rule), ('none', 'last'))}.",
    ]
