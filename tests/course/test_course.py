"""Tests of the course's graders and tools. They work in temporary folders, never on a student's answers."""

import ast
import csv
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import jupytext
import pytest

ROOT = Path(__file__).parents[2]
TUTORIALS = ROOT / "tutorials"
LESSONS = sorted(TUTORIALS.glob("[0-9][0-9]_*.py"))
write_stubs = runpy.run_path(str(TUTORIALS / "tools" / "stubs.py"))["write_stubs"]

# Typical mistakes: (lesson, the solution's text, the mistake, a phrase of each hint that it must draw).
MISTAKES = [
    [
        ("01", "validation_share * len(rest)", "validation_share * n", "of the rows left"),
        (
            "02",
            "logits - logits.max(axis=1, keepdims=True)\n",
            "logits - logits.max()\n",
            "each row's own maximum",
        ),
        ("03", "(f(w + nudge) - f(w - nudge)) / (2 * step)", "(f(w + nudge) - f(w)) / step", "both sides"),
        ("04", "2 * epsilon * p_y * (1 - p_y)", "2 * epsilon * (1 - p_y)", "keep the factor p_y"),
        ("05", "/ len(batch)", "/ batch_size", "batch's own length"),
        ("06", "np.nanmean(x[train], axis=0)", "np.nanmean(x, axis=0)", "Test rows change your result"),
        ("07", 'shuffled[np.argsort(y[shuffled], kind="stable")]', "shuffled", "Sort by class"),
        (
            "08",
            "np.isin(groups, names[: round(test_share * len(names))])",
            "np.arange(200) < 50",
            "on both sides",
        ),
        ("09", "weights.copy()", "weights", "Keep a copy"),
        ("10", "[p.min() - 1, *np.unique(p)]", "np.unique(p)", "below all of p"),
        ("11", "(m * (m - 1))", "m**2", "distance to itself"),
        ("08", "np.sort(times)[-n_test]", "times[-n_test]", "not in time order"),
        ("09", "    return int(np.diff", "    int(np.diff", "least_patience returned None"),
        (
            "10",
            "[(rest[train], rest[held]) for train, held in stratified_kfold(y[rest], inner_k)]",
            "((rest[train], rest[held]) for train, held in stratified_kfold(y[rest], inner_k))",
            "only once",
        ),
        ("12", ">= gaps.sum()", "> gaps.sum()", "or equal"),
        ("capstone", '"nurse_calls", ', "", "not known on the day", "more than these data can honestly give"),
    ],
    [
        (
            "01",
            "x_train.min(axis=0), np",
            "np.vstack([x_train, x_other]).min(axis=0), np",
            "from x_train alone",
        ),
        ("02", "(1 - a**2)", "(a > 0)", "tanh's derivative"),
        ("03", "1e-6 * size", "1e-6", "relative error"),
        (
            "04",
            "p * (2 * error - (2 * error * p).sum(axis=1, keepdims=True))",
            "2 * error",
            "through the softmax",
        ),
        ("05", "> logits[i, guess]", ">= logits[i, guess]", "only a larger one"),
        ("06", "train[y[train] == k]", "np.flatnonzero(y == k)", "from outside train"),
        ("07", "1 / (k - 1)", "1 / k", "k - 1 train"),
        ("08", "np.flatnonzero(times >= start)", "np.argsort(times)[-n_test:]", "equal stamps"),
        ("09", ".max(initial=1)", ".max(initial=1) + 1", "longest distance"),
        ("10", "(rest[train], rest[held])", "(train, held)", "back into rows"),
        ("11", "(widths + 1) * widths", "widths * widths", "(inputs + 1) * outputs"),
        ("12", "second[epoch]", "second.max()", "that same epoch"),
        (
            "capstone",
            'group_holdout(clinic["readmitted"], clinic["patient"]',
            'stratified_holdout(clinic["readmitted"]',
            "new patients",
        ),
        ("capstone", '"nurse_calls", ', '"nurse_calls", "risk_score", ', "not guilty for being strong"),
        (
            "capstone",
            "    procedure =",
            "    x = vs.Imputer.fit(x).transform(x)\n    procedure =",
            "Test rows reach",
        ),
    ],
]


# Right answers in another style: (lesson, the solution's text, the other way).
OTHER_WAYS = [
    ("09", "    return best, kept", "    weights[:] = kept\n    return best, weights"),
    ("capstone", "hidden=8, select=5", "hidden=32, select=30"),  # the colleague's own model, repaired
]


def edited_solutions(folder, edits):
    answers = Path(shutil.copytree(TUTORIALS / "solutions", folder / "answers"))
    for lesson, old, new, *_ in edits:
        path = answers / f"lesson_{lesson}.py"
        assert old in path.read_text(), (lesson, old)
        path.write_text(path.read_text().replace(old, new, 1))
    return answers


def check(answers, *options):
    command = [sys.executable, "-B", "-m", "pytest", TUTORIALS / "checks", f"--answers={answers}", *options]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def tool(name, *arguments):
    command = [sys.executable, TUTORIALS / "tools" / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_every_solution_passes():
    assert re.fullmatch(r"\d+ passed in .*", check(TUTORIALS / "solutions").splitlines()[-1])


def test_other_right_answers_pass(tmp_path):
    output = check(edited_solutions(tmp_path, OTHER_WAYS), "-k", "test_09 or test_capstone")
    assert re.fullmatch(r"8 passed, \d+ deselected in .*", output.splitlines()[-1])


def test_every_check_fails_on_the_stubs(tmp_path):
    write_stubs(tmp_path)
    output = check(tmp_path)
    failed = re.fullmatch(r"(\d+) failed in .*", output.splitlines()[-1])
    assert output.count("Not written yet") == int(failed[1])


@pytest.mark.parametrize("mistakes", MISTAKES)
def test_a_typical_mistake_draws_its_hint(mistakes, tmp_path):
    output = check(edited_solutions(tmp_path, mistakes))
    assert [hint for _, _, _, *hints in mistakes for hint in hints if hint not in output] == []


def test_rebuilding_leaves_a_students_work_alone(tmp_path):
    assert len(write_stubs(tmp_path)) == 13
    (tmp_path / "lesson_01.py").write_text("mine")
    (tmp_path / "lesson_02.py").unlink()
    assert write_stubs(tmp_path) == [tmp_path / "lesson_02.py"]
    assert (tmp_path / "lesson_01.py").read_text() == "mine"


def test_the_student_copy_has_no_solutions(tmp_path):
    assert tool("student_copy.py", tmp_path).returncode == 0
    assert not [
        path
        for name in ("solutions", "teaching.md", "build_course.py", "test_course.py")
        for path in tmp_path.rglob(name)
    ]
    exercises = [path.read_text() for path in tmp_path.glob("tutorials/exercises/*.py")]
    assert len(exercises) == 13 and not any("\n    return " in text for text in exercises)
    (first := tmp_path / "tutorials" / "exercises" / "lesson_01.py").unlink()
    subprocess.run([sys.executable, tmp_path / "tutorials" / "tools" / "stubs.py"], check=True)
    assert first.read_text() in exercises
    assert "not empty" in tool("student_copy.py", tmp_path).stderr


def test_bad_submissions_do_not_stop_the_others(tmp_path):
    solution = (TUTORIALS / "solutions" / "lesson_12.py").read_text()
    submissions = {
        "=formula": solution.replace("second[epoch]", "0"),
        "broken": "def luck(:",
        "crashing": "import os\nos._exit(0)",
        "endless": "while True:\n    print('.')",
        "good": solution,
        "late": None,
    }
    for name, text in submissions.items():
        (folder := tmp_path / "in" / name / "exercises").mkdir(parents=True)
        if text:
            (folder / "lesson_12.py").write_text(text)
    tool("grade.py", tmp_path / "in", "--lessons", "12", "--seconds", "15", "--out", tmp_path / "grades.csv")
    with (tmp_path / "grades.csv").open(encoding="utf-8-sig") as file:
        assert [(row["student"], row["passed"], row["status"]) for row in csv.DictReader(file)] == [
            ("'=formula", "2", "graded"),
            ("broken", "0", "graded"),
            ("crashing", "0", "crashed"),
            ("endless", "0", "timed out"),
            ("good", "3", "graded"),
            ("late", "0", "missing"),
        ]


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)
def test_a_lesson_opens_as_a_notebook_and_needs_only_core_packages(lesson):
    notebook = jupytext.read(lesson)
    assert notebook.metadata.kernelspec.name == "python3"  # or JupyterLab would ask for a kernel
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    for part in (
        "minutes.**",
        "Predict before you run",
        "<details>",
        f"make check LESSON={lesson.name[:2]}",
        "## Summary",
    ):
        assert part in prose
    imports = [
        node
        for node in ast.walk(ast.parse(lesson.read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    packages = {(getattr(node, "module", None) or node.names[0].name).split(".")[0] for node in imports}
    assert packages - sys.stdlib_module_names <= {
        "matplotlib",
        "numba",
        "numpy",
        "pandas",
        "pictures",
        "scipy",
        "vsel_scratch",
    }


def test_every_link_in_the_lessons_and_docs_leads_somewhere():
    assert len(LESSONS) == 12
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"), *TUTORIALS.glob("*.py")):
        for target in re.findall(r"\]\(([\w./-]+\.(?:py|md|png))[#)]", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
