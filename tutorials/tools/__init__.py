"""The tools around the course: grading, the site, and the copy that students get."""
