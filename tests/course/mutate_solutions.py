"""Break every solution in small ways, and see that its checks notice. Run by `make course-mutants`.

    python tests/course/mutate_solutions.py [LESSON ...] [--only FUNCTION] [--seeds N] [--hints]

A mutant must fail with a hint of the check's own, or by raising an error. One that passes must be listed in
survivors/LESSON.txt as `its line here  # why it is a right answer too`. The solution itself must pass under every seed.
"""

import argparse
import ast
import copy
import sys
from functools import partial
from pathlib import Path

from vsel_scratch.course import lessons
from vsel_scratch.course.student import Student
from vsel_scratch.course.verdicts import MISSHAPEN, check_files, with_checks

OPERATORS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div],
    ast.Div: [ast.Mult],
    ast.FloorDiv: [ast.Mult],
    ast.Mod: [ast.FloorDiv],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
}
PAIRS = (
    "min:max argmin:argmax minimum:maximum mean:sum any:all std:var nanmean:nanmedian ceil:floor train:test"
)
SWAPS = {a: b for pair in PAIRS.split() for a, b in (pair.split(":"), pair.split(":")[::-1])}
DROPPED_CALLS = {"abs", "sqrt", "sort", "sorted", "unique", "permutation", "exp", "log", "sign"}


def changed(node, **fields):
    other = copy.copy(node)
    vars(other).update(fields)
    return other


def variations(node, defaults):
    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op):
            yield from (changed(node, op=other()) for other in OPERATORS.get(type(op), []))
            if isinstance(node, ast.BinOp) and not isinstance(op, ast.MatMult):
                yield node.left
        case ast.Compare(ops=[op]):
            yield from (changed(node, ops=[other()]) for other in OPERATORS.get(type(op), []))
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield ast.Constant(value + 1 if isinstance(value, int) else 2 * value or 1.0)
            if value == 1:
                yield ast.Constant(0)
        case ast.Name(id=name, ctx=ast.Load()):
            if name in SWAPS:
                yield changed(node, id=SWAPS[name])
            if name in defaults:  # an argument that is ignored
                yield defaults[name]
        case ast.Attribute(attr=name) if name in SWAPS:
            yield changed(node, attr=SWAPS[name])
        case ast.Subscript(value=whole, slice=ast.Name(id="train" | "rest"), ctx=ast.Load()):
            yield whole  # all rows, where the training rows were meant
        case ast.Call(func=function, args=args, keywords=keywords):
            name = getattr(function, "attr", getattr(function, "id", ""))
            if name == "copy":
                yield function.value
            if name in DROPPED_CALLS and args:
                yield args[0]
            yield from (changed(node, keywords=[k for k in keywords if k is not gone]) for gone in keywords)
        case ast.IfExp(body=body, orelse=orelse):
            yield from (body, orelse)
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if isinstance(node, ast.AugAssign | ast.If | ast.Break | ast.Continue | ast.Expr) and not is_docstring:
        yield ast.Pass()


def places(parent):
    """Each node below `parent`, with a function that puts another in its place."""
    for name, value in ast.iter_fields(parent):
        if name in ("annotation", "returns", "decorator_list") or isinstance(value, ast.arguments):
            continue
        for i, child in enumerate(value if isinstance(value, list) else [value]):
            if isinstance(child, ast.AST):
                holder, key = (value, i) if isinstance(value, list) else (vars(parent), name)
                yield child, lambda new, holder=holder, key=key: holder.__setitem__(key, new)
                yield from places(child)


def mutants(source, names):
    """(function, a line that describes the change, the changed module) for each mutant of the named functions."""
    tree = ast.parse(source)
    for function in tree.body:
        if isinstance(function, ast.FunctionDef) and (function.name in names or function.name[0] == "_"):
            arguments = [argument.arg for argument in function.args.args]
            defaults = dict(zip(arguments[::-1], function.args.defaults[::-1], strict=False))
            defaults |= {"seed": ast.Constant(0)}
            before = ast.unparse(function).splitlines()
            for node, put in list(places(function)):
                for other in variations(node, defaults):
                    put(other)
                    after, mutant = ast.unparse(function).splitlines(), ast.unparse(tree)
                    put(node)
                    if after != before:
                        old, new = next((a, b) for a, b in zip(before, after, strict=False) if a != b)
                        change = f"without `{old.strip()}`" if isinstance(other, ast.Pass) else new.strip()
                        yield function.name, f"{function.name}: {change}", mutant


def examine(lesson, args, checks):
    """Prints what is wrong, and returns how many things are."""
    source = (lessons.TUTORIALS / "solutions" / lessons.module_file(lesson)).read_text(encoding="utf-8")
    listed = Path(__file__).parent / "survivors" / f"{lesson}.txt"
    lines = listed.read_text(encoding="utf-8").splitlines() if listed.exists() else []
    excused, survivors, faults, count = {line.rpartition("  # ")[0] for line in lines}, set(), [], 0
    with Student(120) as student:
        student.load(lesson, {lesson: source})
        for seed in range(args.seeds):
            verdicts = list(checks.run(student, seed))
            faults += [f"SOLUTION FAILS seed {seed}, {v.check}: {v.hint}" for v in verdicts if not v.passed]
    with Student(args.seconds) as student:
        for name, change, mutant in [] if faults else mutants(source, lessons.exercises(lesson)):
            if args.only and name not in args.only:
                continue
            count += 1
            student.load(lesson, {lesson: mutant})
            only = [v.check for v in verdicts if name in v.exercises or name[0] == "_"]
            hint = next((v.hint for v in checks.run(student, only=only) if not v.passed), None)
            if not hint:
                survivors.add(change)
            elif hint.startswith(MISSHAPEN):
                faults.append(f"NO HINT {change}\n    {hint[len(MISSHAPEN) :]}")
            elif args.hints:
                print(f"{change}\n    {hint.splitlines()[0]}")
    faults += [f"SURVIVES {change}" for change in sorted(survivors - excused)]
    faults += [f"LISTED, BUT DOES NOT SURVIVE {change}" for change in excused - survivors if not args.only]
    print(
        *faults,
        f"Lesson {lesson}: {count} mutants, {len(survivors & excused)} right too",
        sep="\n",
        flush=True,
    )
    return len(faults)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="*", type=lessons.lesson_name, default=list(lessons.LESSONS))
    parser.add_argument("--only", action="append", metavar="FUNCTION")
    parser.add_argument("--seeds", type=int, default=20, help="how many the solution must pass under (20)")
    parser.add_argument("--seconds", type=float, default=30, help="the limit for one check of a mutant (30)")
    parser.add_argument("--hints", action="store_true", help="show each mutant's hint")
    options = parser.parse_args()
    teachers = lessons.TUTORIALS / "teacher" / "checks"
    faults = [
        with_checks(check_files(each, teachers), partial(examine, each, options)) for each in options.lessons
    ]
    sys.exit(1 if any(faults) else 0)
