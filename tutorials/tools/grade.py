"""Grade a learning platform's export, or a folder with a subfolder for each student.

    python tutorials/tools/grade.py SUBMISSIONS --class-list class.csv --lessons 06,07

It writes grades.csv, and beside it gradebook.csv and feedback/. A student's code runs in a process of its
own, under limits, and cannot reach its verdict. But it runs with your rights: this is no sandbox.
"""

import argparse
import multiprocessing
import secrets
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tutorials.tools.grading.exports import Submission, sort_export
from tutorials.tools.grading.gradebook import (
    FEEDBACK,
    GRADEBOOK,
    Results,
    write_feedback,
    write_gradebook,
    write_grades,
)
from tutorials.tools.grading.marking import Work, look_through, mark
from tutorials.tools.grading.roster import Person, identify, read_class_list
from vsel_scratch.cli.arguments import at_least, names, positive_number
from vsel_scratch.course.lessons import LESSONS, lesson_name
from vsel_scratch.errors import InputError
from vsel_scratch.study.workers import available_cores
from vsel_scratch.windows import use_utf8_streams

OPTIONAL = ("14",)  # graded, but part of the mean only if --lessons names it


def gather(submissions: Sequence[Submission], people: Sequence[Person], lessons: Sequence[str]) -> list[Work]:
    """The work of everyone on the list, in its order, and then that of anyone else."""
    theirs: dict[Person, Submission] = {}
    strangers = []
    for submission in submissions:
        person = identify(people, submission.name, submission.number)
        if person and person not in theirs:
            theirs[person] = submission
        else:
            strangers.append(submission)
    works = [
        look_through(p, theirs[p], lessons) if p in theirs else Work(p, notes=["Nothing was found."])
        for p in people
    ]
    namesakes = Counter([*(person.label for person in people), *(stranger.name for stranger in strangers)])
    for submission in strangers:
        name, number = submission.name, submission.number
        label = f"{name} {number or '(2)'}" if namesakes[name] > 1 else name
        works.append(look_through(Person(name, number, label=label), submission, lessons))
        if people:
            works[-1].notes.insert(
                0, "This submission matches nobody else on the class list, or more than one person."
            )
    return works


def grade(
    works: Sequence[Work], lessons: Sequence[str], seconds: float, seed: int, keys: Path | None
) -> Results:
    pool = ProcessPoolExecutor(available_cores(), multiprocessing.get_context("spawn"))
    try:
        pending = [
            [pool.submit(mark, work, lesson, seconds, seed, keys) for lesson in lessons] for work in works
        ]
        results = []
        for work, futures in zip(works, pending, strict=True):
            results.append((work, marks := [future.result() for future in futures]))
            for each in marks:
                say(
                    f"{work.person.label}, lesson {each.lesson}: {each.passed} of {each.total}, {each.status}"
                )
            for note in work.notes:
                say(f"{work.person.label}: {note}")
        return results
    finally:
        pool.shutdown(cancel_futures=True)


def require_writable(out: Path) -> None:
    """Find out now, and not after an hour's grading."""
    if out.name.casefold() in (GRADEBOOK, FEEDBACK):
        raise InputError(f"{out.name} is written beside --out; choose another name")
    try:
        (out.parent / FEEDBACK).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out.parent).close()
        for path in (out, out.with_name(GRADEBOOK)):
            if path.exists():
                path.open("a").close()
    except OSError as error:
        raise InputError(
            f"cannot write {error.filename}: {error.strerror}. Is it open in another program?"
        ) from None


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def run(args: argparse.Namespace) -> None:
    lessons = list(dict.fromkeys(map(lesson_name, args.lessons or LESSONS)))
    counted = [lesson for lesson in lessons if args.lessons or lesson not in OPTIONAL]
    keys = args.capstones / "keys" if args.capstones else None
    if keys and not keys.is_dir():
        raise InputError(f"{args.capstones} has no keys; name the folder that `make capstones` wrote")
    if args.class_list:
        people = read_class_list(args.class_list)
    else:
        people = [Person(key.name, label=key.name) for key in sorted(keys.glob("[!.]*"))] if keys else []
    seed = secrets.randbelow(10**12) + 1 if args.seed is None else args.seed
    with tempfile.TemporaryDirectory(prefix="vsel-", ignore_cleanup_errors=True) as scratch:
        submissions, strays = sort_export(args.submissions, Path(scratch))
        require_writable(args.out)
        results = grade(gather(submissions, people, lessons), lessons, args.seconds, seed, keys)
    write_grades(args.out, results)
    write_gradebook(args.out.with_name(GRADEBOOK), results, counted)
    write_feedback(args.out.with_name(FEEDBACK), results, counted)
    for stray in strays:
        say(f"warning: {stray} was not graded, as its name does not say whose it is")
    print(
        f"Wrote {args.out}, and beside it {GRADEBOOK} and {FEEDBACK}/. To repeat these inputs: --seed {seed}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Grade submissions into grades.csv, gradebook.csv and feedback/."
    )
    parser.add_argument("submissions", type=Path, help="a platform's export, or a subfolder for each student")
    parser.add_argument("--out", type=Path, default=Path("grades.csv"), help="(grades.csv)")
    parser.add_argument("--lessons", type=names, metavar="01,02", help="(all)")
    parser.add_argument("--seconds", type=positive_number, default=120, help="the limit for one check (120)")
    parser.add_argument("--class-list", type=Path, metavar="FILE", help="so that everyone gets a row")
    parser.add_argument("--capstones", type=Path, metavar="FOLDER", help="what `make capstones` wrote")
    parser.add_argument("--seed", type=at_least(0), help="of the checks' inputs (a new one; practice uses 0)")
    use_utf8_streams()
    try:
        run(parser.parse_args())
    except (InputError, OSError) as error:
        parser.exit(2, f"{parser.prog}: error: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130, "Interrupted. No grades were written.\n")


if __name__ == "__main__":
    main()
