"""What can be shown of a model that has kept no summary, from its own attributes alone.

Such a model was built from a document, was pickled without a summary, or came from a service that
could not give one. A service has no record of its fit, and there may be no service at all.
"""

from collections.abc import Mapping
from itertools import islice
from operator import attrgetter
from typing import Any

import numpy as np

from emfold._columns import Array
from emfold._criteria import best_first
from emfold._nodes import Node, flatten, outline
from emfold._summary import PARTIAL_TABLE, Paragraph, Table
from emfold.v1 import fit_pb2, job_pb2
from emfold.v1.summary_pb2 import Section

Result = fit_pb2.FitResult | job_pb2.UpdateResult | None

_MAX_ROWS = 48
_MAX_VALUES = 12
_VARIANTS_SHOWN = 6


def of_result(result: Result) -> Paragraph:
    if not isinstance(result, fit_pb2.FitResult):
        return Paragraph([])
    ending = "converged" if result.converged else "stopped"
    return Paragraph(
        [
            f"{result.rows:.12g} rows, log-likelihood {result.log_likelihood:.10g}, "
            f"BIC {result.bic:.10g}, {result.free_parameters} free parameters",
            f"{ending} at iteration {result.iterations}; "
            f"{result.starts_at_best} of {result.starts} starts reached this value",
        ]
    )


def of_model(root: Node, result: Result) -> list[Paragraph | Table]:
    """A row for each parameter, with its first values."""
    parameters = flatten(root)
    rows = [
        [name, "  ".join(f"{value:.5g}" for value in np.ravel(values)[:_MAX_VALUES])]
        for name, values in islice(parameters.items(), _MAX_ROWS)
    ]
    blocks: list[Paragraph | Table] = [
        Paragraph([outline(root), *of_result(result).lines]),
        Table(["parameter", "values"], rows, label_columns=2),
    ]
    if len(parameters) > _MAX_ROWS or any(np.size(v) > _MAX_VALUES for v in parameters.values()):
        blocks.append(PARTIAL_TABLE)
    return blocks


def plots_of_fit(history: Mapping[str, Array], result: Result) -> list[Section]:
    """The sections "convergence" and "selection", where they apply."""
    fit = result if isinstance(result, fit_pb2.FitResult) else None
    sections = []
    if len(passes := history.get("passes", np.empty(0))):
        across, values, gains = "passes over the data", history["log_likelihood"], history["gain"]
        is_finite, is_gain = np.isfinite(values), np.isfinite(gains) & (gains > 0)
        line = _line(passes[is_finite], values[is_finite])
        if fit and fit.candidates and not fit.HasField("validation_log_likelihood"):
            level = {"x": [passes[0], passes[-1]], "y": 2 * [fit.log_likelihood]}
            line.append(level | {"name": "the chosen model"})
        blocks = [_chart("Log-likelihood", across, line)]
        if is_gain.any():
            line = _line(passes[is_gain], gains[is_gain])
            blocks.append(_chart("Gain of each step", across, line, scale="SCALE_LOG"))
        sections.append(Section(kind="convergence", blocks=blocks))
    if fit and any(each.counts for each in fit.candidates):
        variants = list(dict.fromkeys(each.variant for each in best_first(fit)))[:_VARIANTS_SHOWN]
        shown = [
            each
            for each in sorted(fit.candidates, key=lambda each: list(each.counts))
            if each.counts and each.variant in variants and (each.chosen or not each.collapsed)
        ]
        is_auto = all(each.HasField("behind") for each in shown)
        score = attrgetter("behind" if is_auto else "bic")
        series = [
            {"x": [each.counts[0]], "y": [score(each)], "mark": "MARK_RINGS"}
            for each in shown
            if each.chosen
        ]
        # With several ranges, each choice of the later ones has a line, as has each variant.
        for colour, key in enumerate(sorted({(c.variant, *c.counts[1:]) for c in shown})):
            own = [c for c in shown if (c.variant, *c.counts[1:]) == key]
            curve, dots = _line([c.counts[0] for c in own], map(score, own), colour)
            series[-1:-1] = [curve | {"name": key[0]}, dots]
        title = "Score behind the chosen model" if is_auto else "BIC (lower is better)"
        chart = _chart(title, "number of components", series)
        chart["chart"]["is_wide"] = len(variants) > 1
        sections.append(Section(kind="selection", blocks=[chart]))
    return sections


def _line(x: Any, y: Any, colour: int = 0) -> list[dict[str, Any]]:
    line = {"x": list(x), "y": list(y), "colour": colour}
    return [line, line | {"mark": "MARK_DOTS"}]


def _chart(title: str, across: str, series: list[dict[str, Any]], **y: str) -> dict[str, Any]:
    x = {"title": across, "scale": "SCALE_WHOLE"}
    return {"chart": {"title": title, "x": x, "y": y, "series": series}}
