"""Make a capstone for each student of a class, and the teacher's key to it.

    python tutorials/teacher/capstones.py CLASS_LIST --secret TEXT --out capstones

Give each student their folder of OUT/handouts, and keep OUT/keys to yourself. Run it again after a late
enrolment: it adds what is missing, and changes nothing that is there.
"""

import argparse
import hmac
import os
import sys
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from tutorials.teacher.capstone_kit.costs import best_column, measure
from tutorials.teacher.capstone_kit.design import draw_design
from tutorials.teacher.capstone_kit.handout import NOTEBOOK, notebook_text
from tutorials.teacher.capstone_kit.key import KEY, TABLE, key_page, key_text, model_answer, read_key
from tutorials.teacher.capstone_kit.simulation import simulate
from tutorials.tools.grading.roster import Person, read_class_list
from vsel_scratch.errors import InputError
from vsel_scratch.files import atomic_write


def identity(person: Person) -> str:
    """What a variant depends on. Not the label, which changes when a namesake enrols."""
    number = person.id.lstrip("0")  # a spreadsheet may drop these
    return unicodedata.normalize("NFC", number or person.email or person.name).casefold()


def digest(secret: str, text: str) -> str:
    return hmac.new(secret.encode(), text.encode(), "sha256").hexdigest()


def fingerprint(secret: str) -> str:
    return digest(secret, "")[:16]


def refuse_conflicts(people: Sequence[Person], secret: str, keys: Path) -> None:
    """Nothing is written unless every key, old or new, would belong to one person and this secret."""
    first: dict[str, Person] = {}
    for person in people:
        if (other := first.setdefault(identity(person), person)) is not person:
            raise InputError(
                f"{other.name} and {person.name} are both {identity(person)!r} in the class list, "
                "so they would get the same capstone; give each their own id"
            )
    wanted = {keys / person.label / KEY: identity(person) for person in people}
    for path in sorted({*keys.glob(f"*/{KEY}"), *filter(Path.exists, wanted)}):
        key = read_key(path)
        if key["secret"] != fingerprint(secret):
            raise InputError(f"{path} was made with another secret; give that one, or another --out")
        if key["person"] != wanted.get(path, key["person"]):
            raise InputError(
                f"{path} was made for {key['person']!r}, and this class list says {wanted[path]!r}; "
                "use the same ids as before, or delete that folder and hand out the new capstone"
            )


def make_key(person: Person, secret: str, folder: Path, seeds: int) -> None:
    rng = np.random.default_rng(int(digest(secret, identity(person)), 16))
    design = draw_design(rng)
    table, ceiling = simulate(design, rng)
    write(folder / TABLE, table.to_csv(index=False, lineterminator="\n"))
    table = pd.read_csv(folder / TABLE)  # as the student will have it
    scores, baseline = measure(design, table, seeds), best_column(design, table, seeds)
    write(folder / "key.md", key_page(f"The key for {person.name}", design, scores, baseline))
    write(folder / "model_answer.py", model_answer(design))
    # This comes last, so a folder that has it is whole.
    whose = {"person": identity(person), "secret": fingerprint(secret)}
    write(folder / KEY, key_text(design, ceiling, **whose, scores=scores))


def make_capstone(person: Person, secret: str, out: Path, seeds: int) -> bool:
    """Returns whether it is new. The handout is made from the key, so the two cannot disagree."""
    keys, handout = out / "keys" / person.label, out / "handouts" / person.label
    if new := not (keys / KEY).exists():
        make_key(person, secret, keys, seeds)
    if new or not (handout / TABLE).exists():
        write(handout / TABLE, (keys / TABLE).read_text(encoding="utf-8"))
    if new or not (handout / NOTEBOOK).exists():
        write(handout / NOTEBOOK, notebook_text(read_key(keys / KEY)["design"], person.name))
    return new


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as file:
        file.write(text.encode())


def make_class(class_list: Path, secret: str, out: Path, seeds: int) -> None:
    if not secret.strip():
        raise InputError("give a secret, with --secret TEXT or in the environment variable VSEL_SECRET")
    if seeds < 2:
        raise InputError(f"a spread needs at least 2 seeds; got {seeds}")
    if not class_list.is_file():
        raise InputError(f"there is no file {class_list}")
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file; name a folder")
    people = read_class_list(class_list)
    refuse_conflicts(people, secret, out / "keys")
    for person in people:
        print("made" if make_capstone(person, secret, out, seeds) else "kept", person.label, flush=True)
    listed = [out / "keys" / person.label for person in people]
    for path in sorted((out / "keys").glob(f"*/{KEY}")):
        if not any(map(path.parent.samefile, listed)):
            print(
                f"warning: {path.parent} belongs to nobody on this list, and is left alone", file=sys.stderr
            )
    print(f"Give each student their folder of {out / 'handouts'}. Keep {out / 'keys'} to yourself.")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("class_list", type=Path, help="a .txt with a name a line, or a platform's table")
    parser.add_argument("--secret", default=os.environ.get("VSEL_SECRET", ""), help="or set VSEL_SECRET")
    parser.add_argument("--out", type=Path, default=Path("capstones"), help="the folder to fill (capstones)")
    parser.add_argument("--seeds", type=int, default=10, help="over how many each cost is measured (10)")
    args = parser.parse_args(argv)
    try:
        make_class(args.class_list, args.secret, args.out, args.seeds)
    except (InputError, OSError) as error:
        print(f"capstones: error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.exit(main())
