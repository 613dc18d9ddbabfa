"""What students must not see: the personal capstones, the checks that only grading runs, the lecture and the quiz."""
