"""Published runs must stay replayable, and a run that was cut short must never pass for a whole one."""

import hashlib
import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest

from vsel_scratch import InputError, load_dataset, score_rule
from vsel_scratch.analysis import balance, shortened
from vsel_scratch.analysis.results import PUBLISHED, Results, read_csv, write_csv
from vsel_scratch.kernel.jit import FUSED
from vsel_scratch.study import job, runner
from vsel_scratch.study.orchestration import run_study
from vsel_scratch.study.plan import Plan, RunKey, Settings
from vsel_scratch.study.records import unpack_run
from vsel_scratch.study.store import Store

SCRIPTS = Path(__file__).parents[2] / "data"
publish = runpy.run_path(str(SCRIPTS / "publish.py"))["publish"]
unpublished = runpy.run_path(str(SCRIPTS / "train_missing.py"))["unpublished"]
SHORT = ["--preset", "patience", "--epochs", 400, "--folds", 10, "--no-fit-stop"]


@pytest.mark.skipif(not FUSED, reason="this processor has no fused multiply-add")
def test_one_cell_from_its_file_to_selections_csv(study, tmp_path):
    """Heart Disease has numbers, levels and a rare class. If this fails, the published runs have changed."""
    study(tmp_path, "--datasets", "heart_disease", "--folds", 10, "--epochs", 300)
    digests = "".join(Results.load(tmp_path).runs["digest"]).encode()
    assert hashlib.sha256((tmp_path / "selections.csv").read_bytes()).hexdigest()[:16] == "59714fcbf7e71c5a"
    assert hashlib.sha256(digests).hexdigest()[:16] == "15027dd7c13a58f3"


@pytest.mark.skipif(not FUSED, reason="this processor has no fused multiply-add")
def test_every_published_run_is_replayable_and_the_example_replays():
    results = Results.load(PUBLISHED)
    assert set(results.runs["kernel"]) == {"fma"} and results.runs["digest"].notna().all()
    assert results.table1["checksum"].notna().all()
    key = RunKey(**results.about["example"])
    outcome = job.train_slice(load_dataset(key.dataset), key, results.settings, None, float("inf"))
    trajectory = unpack_run(outcome.data).trajectory
    assert [trajectory.digest()] == list(results.runs.merge(pd.DataFrame([key]))["digest"])
    assert results.example["ce"].to_numpy() == pytest.approx(trajectory.curves.ce, rel=1e-6)


def test_the_published_runs_hold_the_whole_balanced_set():
    """The README says so."""
    text = balance.describe_balanced_set(Results.load(PUBLISHED))
    assert text == "The balanced set is all 52 tables at every r up to 1.2: 312 cells, all of them done."


def test_a_shortened_run_keeps_what_the_whole_run_keeps(study, tmp_path):
    study(tmp_path / "short", *SHORT)
    study(tmp_path / "whole", *SHORT[2:], "--losses", "ce")
    short = read_csv(tmp_path / "short/patience10.csv")
    whole = read_csv(tmp_path / "whole/selections.csv").query("rule == 'patience10'").reset_index(drop=True)
    assert list(short) == [*whole, "best_until_halt"]
    unknown = ["best_test_accuracy", "epochs_run"]
    pd.testing.assert_frame_equal(short[list(whole)].drop(columns=unknown), whole.drop(columns=unknown))
    assert short["best_test_accuracy"].isna().all()
    assert (short["epochs_run"] == short.groupby(["dataset", "fold"])["halt_epoch"].transform("max")).all()
    assert (short["epochs_run"] < 400).any()
    assert (short["best_until_halt"] <= whole["best_test_accuracy"] + 1e-9).all()
    bound = shortened.acceptance_bound(Results.load(tmp_path / "short")).set_index("criterion")
    gaps = short.assign(gap=short["best_until_halt"] > short["test_accuracy"])
    gaps = gaps.groupby(["criterion", "dataset"])["gap"].sum()
    assert bound["count_at_most"].to_dict() == (gaps <= 4).groupby("criterion").sum().to_dict()


def test_checkpoints_do_not_move_the_halt(study, tmp_path, monkeypatch):
    study(tmp_path / "calm", *SHORT, "--datasets", "haberman", "--folds", 2)
    monkeypatch.setattr(runner, "CHECKPOINT_SECONDS", 0)
    study(tmp_path / "paused", *SHORT, "--datasets", "haberman", "--folds", 2)
    assert (tmp_path / "calm/runs.csv").read_bytes() == (tmp_path / "paused/runs.csv").read_bytes()


def test_a_shortened_run_never_passes_for_a_whole_one(study, vsel, tmp_path):
    short, whole = tmp_path / "short", tmp_path / "whole"
    study(short, "--preset", "patience")
    assert not (short / "selections.csv").exists() and Results.load(short).p_values.empty
    assert "patience 10, not None" in study(short).err
    assert "cut short" in vsel("report", short, "--rule", "patience50").err
    assert "whole runs" in study(whole, "--preset", "patience", "--extras").err
    with pytest.raises(InputError, match="cut short"):
        score_rule(short, "posthoc")
    study(whole)
    shutil.copytree(short / "runs", whole / "runs", dirs_exist_ok=True)
    assert "belongs to another study or run, with patience 10" in vsel("report", whole, "--jobs", 1).err


def test_a_checkpoint_knows_its_settings(study, tmp_path):
    study(tmp_path, "--hours", 1e-9)
    key = RunKey("haberman", 1.0, "ce", 1)
    outcome = job.train_slice(load_dataset("haberman"), key, Settings(epochs=60, folds=2), None, 0)
    Store(tmp_path).save(key, outcome.data, finished=outcome.finished)
    assert "with folds 2" in study(tmp_path).err
    (tmp_path / "store.json").unlink()
    assert "no store.json" in study(tmp_path).err


def test_whole_cells_of_any_store_join_the_published_ones(study, tmp_path):
    to, grid = tmp_path / "published", ["--epochs", 15, "--folds", 2]
    study(tmp_path / "both", *grid)
    study(tmp_path / "a", *grid, "--datasets", "hayes_roth")
    study(tmp_path / "b", *grid, "--datasets", "haberman")
    study(tmp_path / "b", *grid, "--datasets", "haberman", "--ratios", 5, "--losses", "ce")  # not whole
    study(tmp_path / "short", *grid, "--preset", "patience")
    for name in ("a", "short", "b", "a"):
        publish(tmp_path / name, {"commit": name}, to)
    joined, expected = Results.load(to), Results.load(tmp_path / "both")
    for name in ("table1", "p_values", "rules"):
        pd.testing.assert_frame_equal(getattr(joined, name), getattr(expected, name))
    pd.testing.assert_frame_equal(
        *map(read_csv, (to / "selections.csv.gz", tmp_path / "both/selections.csv"))
    )
    assert (joined.about["runs"], len(joined.patience10), len(joined.about["sources"])) == (12, 16, 3)
    study(tmp_path / "other", *grid, "--rate", 0.1)
    with pytest.raises(InputError, match=r"rate=0\.1"):
        publish(tmp_path / "other", {}, to)


@pytest.mark.parametrize(("patience", "left"), [(None, {"cut", "new"}), (10, {"whole", "new"})])
def test_only_unpublished_runs_are_trained(tmp_path, patience, left):
    kinds = {"whole": "main", "cut": "patience10"}
    runs = pd.DataFrame(RunKey(name, 1.0, "ce", fold, kinds[name]) for name in kinds for fold in (1, 2))
    plan = Plan(ratios=(1.0,), losses=("ce",), settings=Settings(epochs=2, folds=2, patience=patience))
    tables = dict.fromkeys([*kinds, "new"], load_dataset("hayes_roth"))
    assert run_study(plan, tables, tmp_path, wanted=unpublished(plan, runs)).unfinished == 0
    assert {key.dataset for key in Store(tmp_path).runs()} == left


@pytest.mark.parametrize(
    ("spoil", "status", "said"),
    [("", 0, "6 of 6 whole"), ("digest", 1, "5 of 6 whole"), ("checksum", 2, "this copy differs")],
)
def test_verify(study, vsel, tmp_path, monkeypatch, spoil, status, said):
    study(tmp_path, "--datasets", "haberman", "--folds", 2)
    results = Results.load(tmp_path)
    if spoil:
        name = "runs" if spoil == "digest" else "table1"
        getattr(results, name).loc[0, spoil] = "0"
        write_csv(getattr(results, name), tmp_path / f"{name}.csv")
    monkeypatch.setattr("vsel_scratch.analysis.results.PUBLISHED", tmp_path)
    result = vsel("verify", "--datasets", "haberman", "--jobs", 3)
    assert result.status == status and said in result.out + result.err
