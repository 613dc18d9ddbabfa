"""Argument parsing and printing. Heavy imports wait until a command runs."""
