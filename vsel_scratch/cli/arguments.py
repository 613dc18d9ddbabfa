"""Argument types that the commands share."""

import argparse
import math
from collections.abc import Callable


def names(text: str) -> tuple[str, ...]:
    """A comma-separated list, without blanks or repeats."""
    return tuple(dict.fromkeys(name.strip() for name in text.split(",") if name.strip()))


def numbers(text: str) -> tuple[float, ...]:
    try:
        return tuple(dict.fromkeys(map(float, names(text))))
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected numbers with commas between them; got {text!r}") from None


def at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"expected a whole number, at least {least}; got {text!r}")
        return int(text)

    return whole_number


def positive_number(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"expected a number above 0; got {text!r}")
    return float(text)
