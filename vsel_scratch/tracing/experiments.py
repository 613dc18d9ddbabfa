"""Prove a leak, as lesson 6 does: alter the test rows, run again, and see what changes besides them.

Altered features must not change what a model is trained on. Altered labels must change neither that nor the
predictions that are scored.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from vsel_scratch.tracing.alterations import FAR, LABELS, NEAR, SCORED_LABELS, Alteration
from vsel_scratch.tracing.blame import COLUMNS, TEST_SIDE, TRAINING_SIDE, blame_for, causes_in
from vsel_scratch.tracing.findings import Finding
from vsel_scratch.tracing.observed import transformer_leak
from vsel_scratch.tracing.record import ROWS, Event, Fit, Record, Scoring, Source, Step, ancestry, share_in
from vsel_scratch.tracing.splits import NEARLY_ALL, Evaluation, lies_outside, targets_of

VOCABULARY = re.compile(r"factorize|get_dummies|\.codes|Categorical|category|\.unique\(")
NEIGHBOURS = re.compile(r"\b(shift|diff|pct_change|rolling|ewm|expanding|cum(sum|max|min|count))\(")
FILLS_FROM_NEIGHBOURS = re.compile(r"[fb]fill|interpolate|\bpad\b")


@dataclass
class Outcome:
    findings: list[Finding] = field(default_factory=list)
    changed: set = field(default_factory=set)  # the keys of the steps whose training rows changed
    unchanged: set[Evaluation] = field(default_factory=set)  # altered features left their training rows alone
    untested: list[str] = field(default_factory=list)  # why an experiment proved nothing


def by_test_set(final: list[Evaluation]) -> list[list[Evaluation]]:
    """Evaluations that one experiment can judge together. Of a loop over splits, the last stands for all."""
    groups: list[list[Evaluation]] = []
    for each in sorted(final, key=lambda each: (each.is_cross_validation, -each.event.time)):
        if group := next((group for group in groups if _is_judged_by(each, group[0])), None):
            group.append(each)
        elif not any(each.event.key[:2] == other.event.key[:2] for group in groups for other in group):
            groups.append([each])
    return groups


def _is_judged_by(evaluation: Evaluation, leader: Evaluation) -> bool:
    if evaluation.is_cross_validation:  # each of its rows is a test row in some fold
        return share_in(leader.test, evaluation.fit.rows) >= NEARLY_ALL
    return share_in(leader.test, evaluation.test) >= NEARLY_ALL and not share_in(
        leader.test, evaluation.train
    )


def experiment(
    group: list[Evaluation],
    evaluations: list[Evaluation],
    sources: Iterable[Source],
    run: Callable[[Alteration], Record],
) -> Outcome:
    """Three runs or more: a control, one with altered features, and one with altered labels."""
    leader, outcome = group[0], Outcome()
    inputs = [step for each in group for step in (*each.fit.inputs, each.input)]
    operations = frozenset(step.key.operation for step in ancestry(inputs))
    plan = Alteration(leader.train, leader.test, frozenset(targets_of(leader.fit, sources)), operations)
    control = run(plan)
    repeated = [each for each in group if _same(each.fit, control.fits.get(each.fit.key))]
    if not repeated:
        outcome.untested.append("The training rows differ from run to run, even with every seed fixed.")
        return outcome
    group = sorted(repeated, key=lambda each: (each.is_cross_validation, each.event.time))

    # The second alteration of each pair disturbs less, and is made only if the first broke the program.
    for pair in ((FAR, NEAR), (LABELS, SCORED_LABELS)[not plan.targets :]):
        for what in pair:
            comparison = Comparison(replace(plan, what=what), control, run(replace(plan, what=what)))
            judged = [comparison.judge(each, outcome) for each in group]
            if what in (LABELS, SCORED_LABELS):
                outcome.findings += comparison.test_reuse(group, evaluations)
            if all(judged):
                break
        if not any(judged):
            part = "features" if pair[0] == FAR else "labels"
            outcome.untested.append(f"With the test rows' {part} altered, {comparison.trouble}.")
    return outcome


def _same(fit: Fit, other: Fit | None) -> bool:
    return other is not None and fit.fingerprint == other.fingerprint


@dataclass
class Comparison:
    """An altered run beside its control."""

    plan: Alteration
    control: Record
    altered: Record

    @property
    def new_failures(self) -> dict[int, str]:
        return {i: error for i, error in self.altered.failures.items() if i not in self.control.failures}

    @property
    def trouble(self) -> str:
        if self.altered.unfinished is not None:
            return "time ran out"
        return next(
            (f"the code failed ({error})" for error in self.new_failures.values()), "the split changed"
        )

    def judge(self, evaluation: Evaluation, outcome: Outcome) -> bool:
        """Add what reached this model's input to `outcome`. False if the run cannot show that nothing did."""
        before, after = self.control.fits[evaluation.fit.key], self.altered.fits.get(evaluation.fit.key)
        if after is None or self._broke(before.inputs):
            return False
        if not evaluation.is_cross_validation and share_in(after.rows, self.plan.altered):
            return False
        blame = blame_for(after.inputs, self.control, self.plan.test, TRAINING_SIDE)
        # A selector looks at every column, also at those that it then leaves out.
        selectors = [
            step.transformer for step in blame if step.transformer and step.transformer.learns == "columns"
        ]
        culprits = causes_in(blame[step] for fit in (after, *selectors) for step in fit.inputs)
        for step, what in sorted(culprits, key=lambda pair: pair[0].time):
            if what != ROWS:
                outcome.findings.append(self._finding(step, what == COLUMNS, evaluation))
        if any(what == ROWS for _, what in culprits):
            return False
        if self.plan.what not in (FAR, NEAR):
            return True
        prediction = self.altered.predictions.get(evaluation.event.key)
        tested = prediction.input.rows if prediction else after.rows
        if (prediction or evaluation.is_cross_validation) and share_in(self.plan.altered, tested) < 0.5:
            return bool(culprits)  # a filter removed the altered rows
        outcome.changed |= {step.key for step in blame if blame[step]}
        if not culprits:
            outcome.unchanged.add(evaluation)
            if prediction and not self._broke([evaluation.input]):
                outcome.findings += self._test_refit(prediction.input, evaluation)
        return True

    def _broke(self, inputs: list[Step]) -> bool:
        """Whether the alteration made a statement fail before it had done its part for these tables."""
        failures = self.new_failures
        return bool(failures) and any(
            step.key.statement in failures and step.key.turn <= 0 and step.key not in self.altered.steps
            for step in ancestry(inputs)
        )

    def _finding(self, step: Step, columns: bool, evaluation: Evaluation) -> Finding:
        labels, fit = self.plan.what == LABELS, step.transformer
        evidence = (
            f"Altering the {'labels of the ' * labels}{len(self.plan.test):,} test rows changed "
            f"{'which columns' if columns else 'what'} {evaluation.model} was trained on."
        )
        if (fit and fit.learns == "vocabulary") or (not fit and VOCABULARY.search(step.place.code)):
            return Finding.at(
                (fit or step).place, "vocabulary", f"{evidence} Only the codes of levels differ."
            )
        if fit and share_in(self.plan.test, fit.rows):
            return transformer_leak(fit, evaluation, evidence)
        if NEIGHBOURS.search(step.place.code):
            repair = "That is sound if the split is by time, and a leak if it is at random. See lesson 8."
            return Finding.at(
                step.place, "neighbours", f"This takes values from nearby rows. {evidence}", repair
            )
        if step.name == "fit_resample":
            return Finding.at(step.place, "resampling", evidence)
        # In an array, a choice of columns shows as other values in their place.
        chooses = columns or (step.name == "getitem" and not step.columns and len(step.inputs) == 1)
        return Finding.at(
            step.place,
            "selection" if chooses else "preprocessing",
            evidence,
            small=not labels and not chooses,
        )

    def _test_refit(self, table: Step, evaluation: Evaluation) -> Iterator[Finding]:
        for step, what in causes_in([blame_for([table], self.control, self.plan.test, TEST_SIDE)[table]]):
            place = (step.transformer or step).place
            harmless = any(
                each.search(place.code) for each in (VOCABULARY, NEIGHBOURS, FILLS_FROM_NEIGHBOURS)
            )
            harmless |= step.transformer is not None and step.transformer.learns == "vocabulary"
            if what is None and not harmless and not share_in(step.rows, evaluation.train):
                evidence = f"Altering some test rows changed how the others reach {evaluation.model}."
                repair = "Prepare the test rows with the training rows' statistics. See lesson 6."
                yield Finding.at(place, "test_refit", evidence, repair, small=True)

    def test_reuse(self, group: list[Evaluation], evaluations: list[Evaluation]) -> Iterator[Finding]:
        """What the test labels chose, if it was then reported on them, and on no fresh rows."""
        uses: list[Event] = [each for e in group for each in e.scorings]
        for fit in self.control.fits.values():
            searches = fit.fold is not None and share_in(self.plan.test, fit.rows) > 0.5
            uses += [fit] * (searches or share_in(self.plan.test, fit.other_rows) > 0.5)
        uses += [
            s
            for e in evaluations
            if e not in group and share_in(e.test, self.plan.test) > 0.1
            for s in e.scorings
        ]
        uses.sort(key=lambda each: each.time)
        fresh = max(
            (e.last_time for e in evaluations if e.scorings and e.is_held_out and lies_outside(e, group[0])),
            default=-1,
        )

        for scoring in self._changed_scorings(group):
            earlier = [each for each in uses if each.time < scoring.time]
            fit = scoring.prediction.fit
            culprit = fit if fit in earlier and fit.fold is None else _chooser(earlier)
            if culprit and fresh < culprit.time:
                evidence = (
                    f"Altering the labels of the {len(self.plan.test):,} test rows changed the predictions of "
                    f"{fit.name} that are reported on them ({scoring.place}). So these labels chose the model."
                )
                yield Finding.at(culprit.place, "test_reuse", evidence)
                return
        yield from (finding for time, finding in self._best_scores(group) if fresh < time)

    def _changed_scorings(self, group: list[Evaluation]) -> Iterator[Scoring]:
        """Those that scored another model or other predictions, though no model's training rows changed."""
        first, control, altered = (
            _by_statement(each)
            for each in ([s for e in group for s in e.scorings], self.control.scorings, self.altered.scorings)
        )
        for where, scorings in first.items():
            keys = {each.key for each in scorings}
            seen = [
                Counter((s.prediction.fit.key, s.fingerprint) for s in run[where] if s.key in keys)
                for run in (first, control, altered)
            ]
            fits = [(self.control.fits.get(key), self.altered.fits.get(key)) for key, _ in seen[2]]
            same_input = all(
                a and b and (a.fingerprint == b.fingerprint or self._other_split(b)) for a, b in fits
            )
            retuned = any(a and b and (a.settings != b.settings or self._other_split(b)) for a, b in fits)
            repeats = seen[0] == seen[1] and len(control[where]) == len(altered[where])
            if repeats and same_input and (seen[2] != seen[1] or retuned):
                yield scorings[-1]

    def _other_split(self, fit: Fit) -> bool:
        """Whether the program asked for another split, as when it picks the luckiest seed."""
        keys = {step.key._replace(part=0) for step in ancestry(fit.inputs)} & self.control.splits.keys()
        return any(
            self.control.splits[key][0] != self.altered.splits[key][0]
            for key in keys & self.altered.splits.keys()
        )

    def _best_scores(self, group: list[Evaluation]) -> Iterator[tuple[int, Finding]]:
        """The best of several test scores, taken by `max` or its like, or kept by a loop."""
        own = {each.key: each for evaluation in group for each in evaluation.scorings}
        for choice in self.control.choices.values():
            scorings = [own[each.key] for each in choice.scorings if each.key in own]
            models = {(each.prediction.fit, each.fingerprint) for each in scorings}
            twin = self.altered.choices.get(choice.key)
            compares = choice.name in ("gt", "ge", "lt", "le")
            if (
                len(models) < (2 if compares else len(choice.scores) / 2)
                or len(models) < 2
                or (compares and not choice.key.turn)
            ):
                continue
            if twin is None or twin.scores == choice.scores:
                continue
            evidence = f"The best of several scores on the {len(self.plan.test):,} test rows is taken ({choice.place})."
            finding = Finding.at(_chooser(scorings).place, "test_reuse", evidence)  # type: ignore[union-attr]
            if len({fit.name for fit, _ in models}) > 1:
                finding = finding.as_note(
                    "best_model", "The winner is only named, but its score is a little too high."
                )
            yield choice.time, finding


def _by_statement(scorings: Iterable[Scoring]) -> dict[tuple, list[Scoring]]:
    found = defaultdict(list)
    for each in scorings:
        found[each.key[:2]].append(each)
    return found


def _chooser(uses: list) -> Event | None:
    """Of the uses of test labels before a choice, the last that ran in a loop or was a search, or else the last."""
    turns = Counter(each.key.operation for each in uses)
    likely = [each for each in uses if isinstance(each, Fit) or turns[each.key.operation] > 1]
    return (likely or uses or [None])[-1]
