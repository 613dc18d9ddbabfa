"""A reader's stopping rule, on their own study and on the published runs."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import vsel_scratch as vs
from vsel_scratch.analysis import bench
from vsel_scratch.analysis.own_rules import rules_by_name, with_own_rules
from vsel_scratch.analysis.results import PUBLISHED, Results, read_csv
from vsel_scratch.analysis.rule_comparison import compare_rules
from vsel_scratch.kernel.jit import FUSED
from vsel_scratch.report import tex

RULES = """
def seven(scores, train_loss):
    return 7

def never(scores, train_loss):
    return None

def best(scores, train_loss):
    return scores.argmin() + 1

def broken(scores, train_loss):
    return scores[10**6]
"""


def fifty(scores, train_loss):
    """Patience 50, written afresh."""
    epochs = np.arange(1, len(scores) + 1)
    is_record = scores < np.minimum.accumulate(np.r_[np.inf, scores[:-1]])
    late = epochs[epochs - np.maximum.accumulate(epochs * is_record) >= 50]
    return late[0] if len(late) else None


def rows_of(table, rule):
    return table[table["rule"] == rule].drop(columns="rule").reset_index(drop=True)


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "mine.py").write_text(RULES)
    return lambda *names: [part for name in names for part in ("--rule", f"{tmp_path}/mine.py:{name}")]


def test_a_rule_gets_all_that_ours_get_without_training(vsel, small_study, mine, few_figures, monkeypatch):
    monkeypatch.setattr(vs.Run, "advance", None)
    before = (small_study / "selections.csv").read_bytes()
    result = vsel("report", small_study, *mine("seven", "never"), "--rule", "patience3", "--jobs", 1)
    assert result.status == 0 and re.search(r"CE +own_never +60 .* 6 of 6\n", result.out)
    assert before == (small_study / "selections.csv").read_bytes()
    results = Results.load(small_study)
    for table in (results.rules.query("criterion in @results.criteria"), results.p_values):
        pd.testing.assert_frame_equal(rows_of(table, "own_never"), rows_of(table, "posthoc"))
        assert (
            set(rows_of(table, "own_seven")["halt_epoch"]) == {7} and len(rows_of(table, "patience3")) == 24
        )
    compared = pd.read_csv(small_study / "rule_comparison.csv").set_index(["loss", "criterion", "rule"])
    means = results.rules.query("loss == 'ce' and criterion == 'ce'").groupby("rule").mean(numeric_only=True)
    row, gain = compared.loc["ce", "ce", "own_seven"], means.loc["own_seven"] - means.loc["patience50"]
    assert row["accuracy_vs_patience50"] == pytest.approx(100 * gain["test_accuracy"], abs=1e-5) != 0
    assert (row["epochs_vs_patience50"], row["not_halted"]) == (pytest.approx(gain["halt_epoch"]), 0)
    assert "own_seven</td>" in (small_study / "report.html").read_text(encoding="utf-8")
    assert r"own\_seven" in (small_study / "rule_comparison.tex").read_text()
    assert (small_study / "figures/rule_comparison.png").read_bytes().startswith(b"\x89PNG")
    assert len(results.of_the_paper().p_values) == 6 * 12  # so no verdict moves


def test_a_later_report_leaves_no_file_of_an_earlier_rule(small_study, no_figures):
    vs.report_study(small_study, rules={"a": vs.patience_rule(2), "b": vs.patience_rule(3)})
    assert set(pd.read_csv(small_study / "own_selections.csv")["rule"]) == {"own_a", "own_b"}
    vs.report_study(small_study)
    assert not (small_study / "own_selections.csv").exists()


def test_score_rule_takes_any_criterion_and_refuses_to_look_ahead(small_study):
    assert set(vs.score_rule(small_study, lambda scores, train_loss: 7)["halt_epoch"]) == {7}
    assert set(vs.score_rule(small_study, "posthoc", lambda curves: np.arange(len(curves)))["epoch"]) == {1}
    with pytest.raises(vs.InputError, match="looks ahead"):
        vs.score_rule(small_study, lambda scores, train_loss: scores.argmin() + 1, "accuracy")


@pytest.mark.parametrize("published", [False, True])
@pytest.mark.parametrize(
    ("name", "cause"),
    [("best", "best: the rule looks ahead"), ("broken", "raised IndexError"), ("sevn", "nearest is 'seven'")],
)
def test_a_bad_rule_exits_2_with_nothing_trained_or_written(
    vsel, small_study, mine, tmp_path, monkeypatch, published, name, cause
):
    monkeypatch.setattr(vs.Run, "advance", None)
    source = "--published" if published else small_study
    result = vsel("report", source, *mine(name), "--jobs", 1, "--out", tmp_path / "out")
    assert result.status == 2 and cause in result.err and not (tmp_path / "out").exists()


@pytest.mark.parametrize("rules", [lambda scores, train_loss: 1, [vs.patience_rule(2), vs.patience_rule(3)]])
def test_each_rule_needs_a_name_of_its_own(rules):
    with pytest.raises(vs.InputError, match="name of its own"):
        rules_by_name(rules)


@pytest.fixture(scope="module")
def published():
    return Results.load(PUBLISHED), read_csv(PUBLISHED / "selections.csv.gz")


def test_every_table_of_the_bench_has_its_published_runs(published):
    folds = published[1].query("ratio == 1 and loss == 'ce'").groupby("dataset")["fold"].nunique()
    assert [folds.get(name) for name in bench.embedded_slugs()] == [10] * 24


@pytest.mark.skipif(not FUSED, reason="this processor has no fused multiply-add")
def test_patience_50_written_afresh_equals_the_published_selections(published, monkeypatch):
    results, selections = published
    monkeypatch.setattr(bench, "embedded_slugs", lambda: ("statlog_heart",))

    def score(*rules):
        return with_own_rules(results, bench.score_on_published(results, selections, rules_by_name(rules), 1))

    def needs_30_epochs(scores, train_loss):
        return 30 if scores[29] >= 0 else None

    assert set(score(needs_30_epochs).own_selections["halt_epoch"]) == {30}
    scored = score(fifty)  # it goes on from the first rule's checkpoints
    cell = "dataset == 'statlog_heart' and ratio == 1 and loss == 'ce'"
    theirs = rows_of(selections.query(cell), "patience50")
    pd.testing.assert_frame_equal(rows_of(scored.own_selections, "own_fifty"), theirs, rtol=1e-9, atol=0)
    tests = scored.p_values.query(cell)
    pd.testing.assert_frame_equal(rows_of(tests, "own_fifty"), rows_of(tests, "patience50"), rtol=1e-6)
    compared = rows_of(compare_rules(scored), "own_fifty")
    assert len(compared) == 4 and not compared[["accuracy_vs_patience50", "epochs_vs_patience50"]].any(
        axis=None
    )

    monkeypatch.setattr(vs.Run, "advance", None)  # the cache now has all that these rules need
    assert score(fifty, "patience10").own_selections["rule"].value_counts().tolist() == [40, 40]
    selections = selections.assign(test_accuracy=selections["test_accuracy"] + 0.01)
    with pytest.raises(vs.InputError, match="differs from the published run"):
        score(fifty)


def test_latex_gets_text_as_text():
    assert (
        tex.escape("a_b 5% α ±1 -2.0 é 生 \\x{}")
        == r"a\_b 5\% $\alpha$ $\pm$1 $-$2.0 e ? \textbackslash{}x\{\}"
    )


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_the_tex_files_compile_alone_and_inside_a_document(few_figures, tmp_path):
    vs.report_published(out=tmp_path)
    names = [path.name for path in tmp_path.glob("*.tex")]
    inputs = "".join(rf"\input{{{name}}}" for name in names)
    (tmp_path / "all.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{inputs}The end\end{{document}}"
    )
    assert {"table2.tex", "claims.tex", "rule_comparison.tex"} <= set(names)
    for name in (*names, "all.tex"):
        subprocess.run(
            ["pdflatex", "-halt-on-error", name], cwd=tmp_path, check=True, stdin=subprocess.DEVNULL
        )
        assert (tmp_path / name).with_suffix(".pdf").exists()
