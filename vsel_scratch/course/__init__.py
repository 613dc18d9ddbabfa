"""The course's machinery: the students' folder, and the checks of their answers.

lessons     which lessons there are, and where their files are
blanks      a solution with its answers taken out
folder      what `vsel course` writes
steps       a student's statements, with the names that each binds and reads
cells       the answers among those, cut out of a notebook
answers     finding each lesson's answers among a student's files
history     the notebook as a running kernel has it
student     calling the answers in a guarded process, which runs `worker`
verdicts    running a lesson's checks on them
marks       one lesson's marks, for practice and for grading alike
practice    `check` in a notebook, and `vsel check`
pieces      the package's stand-ins for the pieces of the student's library
"""

from vsel_scratch.course.practice import check, when_ready

__all__ = ["check", "when_ready"]
