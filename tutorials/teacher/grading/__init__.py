"""The parts of `grade.py`, from a class list and an export to the marks that a platform imports."""
