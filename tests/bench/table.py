"""The rows that the benchmarks report, as a Markdown table."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

HEADER = "| What | Measured | Figure | Spread | Target | Met |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Row:
    what: str
    # The times or sizes behind the figure.
    measured: str
    # One for each repeat.
    figures: Sequence[float]
    least: float = -math.inf
    most: float = math.inf
    unit: str = "\N{MULTIPLICATION SIGN}"

    def figure(self) -> float:
        return statistics.median(self.figures)

    def is_met(self) -> bool:
        return self.least <= self.figure() <= self.most

    def __str__(self) -> str:
        spread = f"{min(self.figures):.3g} to {max(self.figures):.3g}" if self.figures[1:] else ""
        target = f"≥ {self.least:g}" if math.isfinite(self.least) else f"≤ {self.most:g}"
        if math.isfinite(self.least) and math.isfinite(self.most):
            target = f"{self.least:g} to {self.most:g}"
        verdict = [target, "yes" if self.is_met() else "**no**"]
        if math.isinf(self.least) and math.isinf(self.most):
            verdict = ["", ""]
        cells = [self.what, self.measured, f"{self.figure():.3g}{self.unit}", spread, *verdict]
        return f"| {' | '.join(cells)} |"


def ratios(above: Sequence[float], below: Sequence[float]) -> list[float]:
    return [a / b for a, b in zip(above, below, strict=True)]


def duration(seconds: Sequence[float]) -> str:
    """Of the median."""
    median = statistics.median(seconds)
    for scale, unit in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")):
        if median >= 0.9995 * scale:
            return f"{median / scale:.3g} {unit}"
    return f"{median * 1e9:.3g} ns"


def versus(first: Sequence[float], second: Sequence[float]) -> str:
    return f"{duration(first)} against {duration(second)}"
