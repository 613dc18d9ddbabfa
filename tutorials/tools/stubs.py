"""Write an exercise file for each solution: the same file, with every function's body taken out.

    python tutorials/tools/stubs.py

A file that exists is a student's work, and is never touched. To start again, delete it.
"""

import ast
from pathlib import Path

TUTORIALS = Path(__file__).resolve().parents[1]
BLANKS = "blanks"  # in a student copy, this folder of stubs stands in for the solutions


def make_stub(solution: str) -> str:
    lines = solution.splitlines()
    functions = [node for node in ast.parse(solution).body if isinstance(node, ast.FunctionDef)]
    for function in reversed(functions):
        docstring = function.body[0]
        lines[docstring.end_lineno : function.end_lineno] = [
            f'    raise NotImplementedError("{function.name}")'
        ]
    return "\n".join(lines) + "\n"


def write_stubs(folder: Path) -> list[Path]:
    """Returns the files that were new."""
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for solution in sorted(
        [*TUTORIALS.glob("solutions/lesson_*.py"), *TUTORIALS.glob(f"{BLANKS}/lesson_*.py")]
    ):
        if not (stub := folder / solution.name).exists():
            stub.write_text(make_stub(solution.read_text(encoding="utf-8")), encoding="utf-8")
            written.append(stub)
    return written


if __name__ == "__main__":
    for new in write_stubs(TUTORIALS / "exercises"):
        print(f"Wrote tutorials/exercises/{new.name}")
