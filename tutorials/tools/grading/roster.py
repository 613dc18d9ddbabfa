"""A class list, and which of its people a submission's name means."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vsel_scratch.errors import InputError
from vsel_scratch.reading.layout import read_cells

HEADERS = {
    "name": ("name", "full name", "student", "student name"),
    "first": ("first name", "firstname", "given name"),
    "last": ("last name", "lastname", "surname", "family name"),
    "id": ("id", "identifier", "id number", "student id"),
    "email": ("email", "email address", "e-mail"),
}
NOT_STUDENTS = ("points possible", "student, test")  # rows of a Canvas gradebook


@dataclass(frozen=True)
class Person:
    name: str
    id: str = ""
    email: str = ""
    label: str = ""  # unique in the class, and fit to name a file


def read_class_list(path: Path) -> list[Person]:
    """A .txt file with a name on each line, or a table with a header, as Moodle and Canvas export them."""
    rows = (
        [{"name": line} for line in _text(path).splitlines()]
        if path.suffix.lower() == ".txt"
        else _rows(path)
    )
    people = []
    for row in rows:
        name = " ".join((row.get("name") or f"{row.get('first', '')} {row.get('last', '')}").split())
        name = unicodedata.normalize("NFC", name)
        if name and name.lower() not in NOT_STUDENTS:
            people.append(Person(name, row.get("id", "").strip(), row.get("email", "").strip()))
    if not people:
        raise InputError(f"{path} names nobody")
    namesakes = Counter(file_name(person.name).casefold() for person in people)
    for i, person in enumerate(people):
        shared = namesakes[file_name(person.name).casefold()] > 1
        people[i] = replace(person, label=file_name(f"{person.name} {(person.id or person.email) * shared}"))
    for label, count in Counter(person.label.casefold() for person in people).items():
        if count > 1:
            raise InputError(f"{path} has {count} people called {label!r}; give them an id or an email each")
    return people


def identify(people: Sequence[Person], name: str, number: str = "") -> Person | None:
    """The one person whom a submission's name, and the platform's number if it has one, can mean."""
    named = [person for person in people if {_letters(name), _letters(name + number)} & _spellings(person)]
    if len(named) == 1:
        return named[0]
    # Platforms number in several ways, so a number alone settles nothing but namesakes.
    numbered = [person for person in named if number and re.sub(r"\D", "", person.id) == number]
    return numbered[0] if len(numbered) == 1 else None


def file_name(text: str, longest: int = 100) -> str:
    """The text without what Windows forbids in a file's name."""
    return " ".join(re.sub(r'[<>:"/\\|?*\x00-\x1f]', " ", text).split()).strip(". ")[:longest] or "unnamed"


def _spellings(person: Person) -> set[str]:
    """Ada King Lovelace is also "Lovelace, Ada King" and kinglovelaceada, and so are her id and her email."""
    words = person.name.replace(",", " ").split()
    turned = ("".join(words[i:] + words[:i]) for i in range(len(words)))
    others = person.label, person.id, person.email, person.email.partition("@")[0]
    return {_letters(text) for text in (*turned, *others)} - {""}


def _letters(text: str) -> str:
    """Without accents, which platforms drop from a file's name. Unicode does not count a stroke as one."""
    plain = unicodedata.normalize("NFKD", text.casefold()).translate(str.maketrans("łøđı", "lodi"))
    return "".join(filter(str.isalnum, plain))


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def _rows(path: Path) -> list[dict[str, str]]:
    try:
        table = read_cells(
            path, [header for headers in HEADERS.values() for header in headers], every_row=True
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    table = table.rename(columns=lambda header: header.strip().lower())
    columns = {role: next((h for h in headers if h in table), None) for role, headers in HEADERS.items()}
    if not columns["name"] and not columns["last"]:
        raise InputError(f"{path} needs a column called Name, or First name and Last name")
    return [{role: row[header] for role, header in columns.items() if header} for _, row in table.iterrows()]
