"""A student runs, edits, breaks and deletes cells at random in a real kernel, and every reader agrees."""

import random
import re
import shutil
import subprocess
import sys

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel

from vsel_scratch.course import lessons
from vsel_scratch.course.answers import find_answers, stamped
from vsel_scratch.course.marks import mark_lesson

IMPORTS, CHECK = "import numpy as np\nEPS = 0", 'from vsel_scratch.course import check\n\ncheck("01")'
RIGHT = """def min_max_scale(a, b):
    low = np.array([min(column) for column in a.T])
    width = np.where(np.ptp(a, axis=0) == 0, 1, np.ptp(a, axis=0)) + EPS
    return (a - low) / width, (b - low) / width"""
WRONG = RIGHT.replace("min(column)", "0")
HELPER = "def lowest(column):\n    return column.min()"
ANSWERS = [
    *(RIGHT, WRONG, f"%%time\n{RIGHT}", f"{RIGHT}\nnp.std?\nt = %timeit -n1 -r1 -o 1"),
    *(
        RIGHT.replace("min(column)", "lowest(column)"),
        RIGHT.replace("    return", "    display(a)\n    return"),
    ),
    *(f"{RIGHT} /", f"{RIGHT}\nmin_max_scale()"),
]
SCRATCH = [
    *(
        HELPER,
        HELPER,
        "x = np.eye(2)",
        "min = x.min(axis=0)",
        "EPS = 1",
        "EPS = 1 / 0",
        "EPS += 0",
        "EPS = (",
    ),
    *(WRONG, f"1 / 0\n{WRONG}", f"%%script false --no-raise-error\n{WRONG}", f"%%writefile old.txt\n{WRONG}"),
]
# The kernel's own opinion, which owes nothing to how we read a notebook.
IS_RIGHT = "assert np.allclose(min_max_scale(np.array([[1.0], [3.0]]), np.array([[2.0]]))[1], 0.5)"


class Notebook:
    def __init__(self, folder):
        self.path = folder / "01_three_sets.ipynb"
        self.cells = [nbformat.v4.new_code_cell(source) for source in (IMPORTS, RIGHT, CHECK)]
        self.manager, self.client = start_new_kernel(cwd=str(folder), startup_timeout=300)

    def run(self, cell, **options):
        """What the cell prints."""
        cell.outputs = []

        def keep(message):
            if message["msg_type"] in ("stream", "error"):
                cell.outputs.append(nbformat.v4.output_from_msg(message))

        self.client.execute_interactive(
            cell.source, output_hook=keep, stop_on_error=False, timeout=600, **options
        )
        return "".join(output.get("text", "") for output in cell.outputs)

    def save(self):
        nbformat.write(nbformat.v4.new_notebook(cells=self.cells), self.path)

    def restart(self):
        self.manager.restart_kernel(now=True)
        self.client.wait_for_ready(300)

    def act(self, rng):
        check = next(cell for cell in self.cells if cell.source == CHECK)
        own = [cell for cell in self.cells[1:] if cell is not check]
        match rng.choice(
            ["add"] * 4 + ["edit"] * 2 + ["run", "delete", "delete", "save", "check", "restart"]
        ):
            case "add":
                cell = nbformat.v4.new_code_cell(rng.choice(SCRATCH))
                self.cells.insert(rng.randint(2, len(self.cells)), cell)
                self.run(cell)
            case "edit":
                self.cells[1].source = rng.choice(ANSWERS)
                self.run(self.cells[1])
            case "run":
                self.run(rng.choice(own))
            case "delete" if own[1:]:
                self.cells.remove(rng.choice(own[1:]))
            case "save":
                self.save()
            case "check":
                self.run(check)
            case "restart":
                self.restart()
                self.run(self.cells[0])
        return check


def graded(notebook, folder):
    """As a grader would: the notebook alone, on other inputs."""
    shutil.copy(notebook.path, folder)
    return mark_lesson(find_answers(folder), "01", seconds=120, seed=7).score


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_every_reader_gives_the_same_marks(seed, tmp_path_factory, monkeypatch, request, vsel):
    folder, handed_in, home = (tmp_path_factory.mktemp(name) for name in ("course", "handed_in", "ipython"))
    monkeypatch.setenv("IPYTHONDIR", str(home))
    (folder / "lesson_01.py").write_text(stamped(lessons.blank("01")), encoding="utf-8")
    notebook, rng = Notebook(folder), random.Random(seed)
    request.addfinalizer(
        lambda: (notebook.client.stop_channels(), notebook.manager.shutdown_kernel(now=True))
    )
    notebook.run(notebook.cells[0])
    notebook.run(notebook.cells[1])
    for _ in range(14):
        check = notebook.act(rng)

    notebook.save()
    *_, last_word = re.findall(r"(?:Lesson 01:|which passes) (\d+ of 10)", notebook.run(check))
    assert last_word == graded(notebook, handed_in)

    notebook.restart()
    printed = "".join(notebook.run(cell) for cell in notebook.cells)
    notebook.run(trial := nbformat.v4.new_code_cell(IS_RIGHT), store_history=False)
    right = all(output.output_type != "error" for output in trial.outputs)
    notebook.save()
    score = graded(notebook, handed_in)
    assert (score == "2 of 10") == right
    assert f"Lesson 01: {score}" in printed and "grader" not in printed
    assert f"Lesson 01: {score}" in vsel("check", "--answers", folder).out
    use = f"from lesson_01 import min_max_scale; import numpy as np; {IS_RIGHT * right}"
    subprocess.run([sys.executable, "-c", use], cwd=folder, check=True)
