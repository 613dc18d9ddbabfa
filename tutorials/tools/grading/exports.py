"""Sort what a learning platform exports into a folder for each student.

    Ada Lovelace_4711_assignsubmission_file/lesson_01.py    Moodle, in folders
    Ada Lovelace_4711_assignsubmission_file_lesson_01.py    Moodle, flat
    lovelaceada_LATE_4711_98765_lesson_01.py                Canvas
    ada/lesson_01.py, ada.zip                               sorted by hand

The export may be a zip or a folder, and any file in it may be a zip.
"""

import re
import shutil
import zipfile
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from tutorials.tools.grading.roster import file_name
from vsel_scratch.course.answers import NO_ANSWERS_IN, files_of, lesson_in_name
from vsel_scratch.errors import InputError

MOODLE = re.compile(r"(?P<name>.+?)_(?P<number>\d+)_assignsubmission_(?:file|onlinetext)_?(?P<file>.*)")
CANVAS = re.compile(r"(?P<name>[^_]+?|\D+?)(?:_(?P<late>(?i:late)))?_(?P<number>\d+)_\d+_(?P<file>.+)")
READ = (".py", ".ipynb", ".zip")  # of any other file, only the name is wanted
MOST_BYTES, DEEPEST_ZIP = 2**31, 3


@dataclass
class Submission:
    name: str
    number: str  # the platform's
    folder: Path  # a scratch copy, with its zips unpacked
    late: bool = False
    not_understood: dict[Path, str] = field(default_factory=dict)


def sort_export(export: Path, scratch: Path) -> tuple[list[Submission], list[str]]:
    """The submissions, copied below `scratch`, and the names of the files that belong to nobody."""
    submissions: dict[tuple[str, str], Submission] = {}
    strays = []
    for entry, owner in _entries(export, scratch / "export"):
        match = MOODLE.fullmatch(entry.name) or (CANVAS.fullmatch(entry.name) if entry.is_file() else None)
        if match and not owner:
            name, number, inside = match["name"], match["number"], match["file"]
        elif owner:
            name, number, inside = owner, "", entry.name
        elif entry.is_dir() or _is_zip(entry):
            name, number, inside = (entry.name, "", "") if entry.is_dir() else (entry.stem, "", entry.name)
        else:
            strays.append(entry.name)
            continue
        submission = submissions.setdefault(
            (name, number), Submission(name, number, scratch / str(len(submissions)))
        )
        submission.late |= bool(match and match.groupdict().get("late"))
        submission.folder.mkdir(parents=True, exist_ok=True)
        for path in files_of(entry) if entry.is_dir() else [entry]:
            _copy(path, submission.folder / inside / path.relative_to(entry), submission)
    if not submissions:
        raise InputError(f"{export} holds no submissions; give each student a subfolder or a zip")
    for submission in submissions.values():
        _unpack_inner_zips(submission)
        _restore_helpers_names(submission.folder)
    return list(submissions.values()), strays


def _entries(export: Path, scratch: Path) -> list[tuple[Path, str]]:
    """What the export holds, each with its owner's name if the whole export is one student's."""
    if not export.exists():
        raise InputError(f"there is no {export}")
    if export.is_dir():
        entries = _visible(export)
    elif _is_zip(export):
        try:
            _unzip(export, scratch)
        except InputError as error:
            raise InputError(f"{export}: {error}") from error
        entries = _visible(scratch)
        if len(entries) == 1 and entries[0].is_dir() and not MOODLE.fullmatch(entries[0].name):
            entries = _visible(entries[0])  # a folder was zipped, and not its contents
    else:
        entries = [export]
    on_platform = any(MOODLE.fullmatch(entry.name) or CANVAS.fullmatch(entry.name) for entry in entries)
    loose = [entry for entry in entries if entry.is_file() and entry.suffix.lower() in (".py", ".ipynb")]
    others = [entry for entry in entries if _is_zip(entry) or entry.is_dir()]
    # Beside the students' own folders or zips, a loose answer is a stray.
    is_class = on_platform or any(
        _is_zip(other) or any(map(lesson_in_name, files_of(other))) for other in others
    )
    alone = not is_class and any(map(lesson_in_name, loose))
    return [(entry, export.resolve().stem if alone else "") for entry in entries]


def _visible(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("[!._]*")) if path.name not in NO_ANSWERS_IN]


def _is_zip(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() == ".zip"


def _copy(source: Path, target: Path, submission: Submission) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    while target.exists():
        target = target.with_stem(f"{target.stem} (1)")
    try:
        shutil.copyfile(source, target) if source.suffix.lower() in READ else target.touch()
    except OSError as error:
        submission.not_understood[target] = f"it cannot be read ({error.strerror})"


def _unzip(path: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with zipfile.ZipFile(path) as archive:
            room = MOST_BYTES
            for member in archive.infolist():
                # Some Windows tools write backslashes. No name can lead out of the folder.
                parts = [
                    part
                    for part in PurePosixPath(member.filename.replace("\\", "/")).parts
                    if part.strip("./")
                ]
                if not parts or any(part.startswith(".") or part in NO_ANSWERS_IN for part in parts):
                    continue
                target = folder.joinpath(*(file_name(part, longest=250) for part in parts))
                is_folder = member.filename.endswith(("/", "\\"))
                (target if is_folder else target.parent).mkdir(parents=True, exist_ok=True)
                if not is_folder:
                    wanted = target.suffix.lower() in READ
                    if (room := room - wanted * member.file_size) < 0:
                        raise ValueError(f"it unpacks to more than {MOST_BYTES >> 30} GB")
                    target.write_bytes(archive.read(member) if wanted else b"")
    except Exception as error:  # a damaged or locked archive can raise almost anything
        raise InputError(f"it cannot be unzipped ({error})") from error


def _unpack_inner_zips(submission: Submission) -> None:
    for _ in range(DEEPEST_ZIP):
        for path in filter(_is_zip, files_of(submission.folder)):
            if path not in submission.not_understood:
                packed = path.rename(submission.folder / ".packed")
                try:
                    _unzip(
                        packed, path
                    )  # a folder of the zip's name, so that paths read as they were handed in
                except InputError as error:
                    submission.not_understood[path] = str(error)
                packed.unlink()


def _restore_helpers_names(folder: Path) -> None:
    """A second upload of helper.py becomes helper-1.py or `helper (1).py`, which `import helper` would miss."""
    copies = [(re.fullmatch(r"(\w+)(?:-| ?\()(\d+)\)?\.py", path.name), path) for path in files_of(folder)]
    for _, name, path in sorted(((int(m[2]), m[1], path) for m, path in copies if m), reverse=True):
        if not lesson_in_name(path) and not path.with_name(f"{name}.py").exists():
            path.rename(path.with_name(f"{name}.py"))
