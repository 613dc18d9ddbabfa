"""What an audit reports."""

from collections.abc import Iterable
from dataclasses import dataclass

WARNING, NOTE = "warning", "note"


@dataclass(frozen=True)
class Cost:
    """Accuracy with the leak and without it, and the difference with its 95% interval, as fractions."""

    with_leak: float
    without_leak: float
    mean: float
    low: float
    high: float
    method: str

    def __str__(self) -> str:
        return (
            f"{100 * self.mean:+.1f} points of accuracy ({100 * self.low:+.1f} to {100 * self.high:+.1f}): "
            f"{self.with_leak:.1%} against {self.without_leak:.1%}, {self.method}"
        )


@dataclass(frozen=True)
class Finding:
    kind: str  # duplicate, identifier, target, group, time, order or overlap
    severity: str
    columns: list[str]
    evidence: str
    repair: str
    cost: Cost | None = None


def quoted(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))
