"""Chooses the pictures of a model, fetches what they show, and lays them out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any, get_args

import matplotlib as mpl
import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from emfold import _panels
from emfold._columns import Array, Column
from emfold._dataset import Dataset, Input
from emfold._errors import InputError
from emfold._model import Model, PlotKind
from emfold._nodes import leaves, outline
from emfold._panels import Panel
from emfold._scores import Scores
from emfold._sources import Source, of_columns
from emfold._summary import names_of
from emfold.v1 import fit_pb2

_PANELS_ACROSS = 3
_PANEL_INCHES = (4.2, 3.0)
_USUAL_COLUMNS = 12
_USUAL_PAIRED_COLUMNS = 4
_USUAL_TRACES = 2
_MOST_POINTS = 4000
_MOST_STEPS = 500
# Every row of a larger dataset would take too long to fetch, unless that was asked for.
_MOST_ROWS_UNASKED = 500_000
_MOST_IN_LEGEND = 20


class _Figure(Figure):
    def _repr_html_(self) -> str | None:
        """A notebook that shows it as a cell's result would otherwise show it again."""
        pyplot.close(self)
        return None


class _Pictures:
    """Each method gives the panels of one kind, or raises InputError to say why there are none."""

    def __init__(
        self, model: Model, data: Any, columns: list[str], weights: Any, options: Mapping[str, Any]
    ) -> None:
        self._model, self._data, self._columns = model, data, columns
        self._weights, self._options = weights, options
        self.has_chosen_columns = bool(columns)

    def columns(self) -> list[Panel]:
        histograms = self._model.histograms(
            self._data, columns=self._columns, weights=self._weights, **self._options
        )
        shown = histograms.columns[: len(self._columns) or _USUAL_COLUMNS]
        return [partial(_panels.histogram, each) for each in shown]

    def pairs(self) -> list[Panel]:
        names = self._numeric_columns()[: len(self._columns) or _USUAL_PAIRED_COLUMNS]
        rows = self._rows(names)
        if len(names) < 2 or (rows.shape().is_grouped and self._model.root.family != "hmm"):
            raise InputError("pairs need two columns of numbers, and a component for each row")
        scores = self._score(rows if rows.shape().is_grouped else _thinned(rows), names)
        cells, components = scores.kept(), scores.joined("component", np.int64)
        shown = _spread_out(len(components))
        return [
            partial(
                _panels.pair,
                self._model.root,
                {name: _numbers(cells[name])[shown] for name in pair},
                components[shown],
            )
            for pair in combinations(names, 2)
        ]

    def transitions(self) -> list[Panel]:
        root = self._model.root
        if root.family == "hmm":
            return [partial(_panels.transitions, root.transitions, root.labels, "transitions")]
        chains = [
            (name, child)
            for name, child in zip(names_of(root), root.children or [root], strict=False)
            if "transitions" in child.parameters
        ]
        if not chains:
            raise InputError(
                "transitions belong to an hmm or a markov chain, or to a mixture of them"
            )
        return [
            partial(_panels.transitions, child.transitions, child.labels or child.categories, name)
            for name, child in chains[:_USUAL_COLUMNS]
        ]

    def states(self) -> list[Panel]:
        """Of the first sequence."""
        if self._model.root.family != "hmm":
            raise InputError("only a top-level hmm has states")
        rows = self._rows([])
        names = (
            (self._columns or self._model.columns[:_USUAL_TRACES])
            if rows.shape().is_grouped
            else []
        )
        order = rows.options.order_by
        scores = self._score(
            _first_sequence(rows), list(dict.fromkeys([*names, *filter(None, [order])]))
        )
        cells, ids, states = scores.kept(), scores.ids(), scores.joined("component", np.int64)
        steps = np.flatnonzero(ids == ids[0]) if len(ids) else np.arange(len(states))
        if order:
            steps = steps[_in_order(cells[order].cells[steps])]
        steps = steps[:_MOST_STEPS]
        title = f"states along {scores.parts[0].id_column} {ids[0]}" if len(ids) else "states"
        traces = {name: cells[name].cells[steps] for name in names} or {"state": states[steps]}
        return [
            partial(_panels.trace, title, name, values, states[steps])
            for name, values in traces.items()
        ]

    def convergence(self) -> list[Panel]:
        if not len(self._model.history.get("passes", ())):
            raise InputError("only a model that came from a fit has its convergence")
        result = self._model.result
        had_counts = isinstance(result, fit_pb2.FitResult) and bool(result.candidates)
        chosen = self._model.log_likelihood if had_counts else None
        return [
            partial(_panels.log_likelihoods, self._model.history, chosen),
            partial(_panels.gains, self._model.history),
        ]

    def selection(self) -> list[Panel]:
        if not isinstance(result := self._model.result, fit_pb2.FitResult) or not result.candidates:
            raise InputError(
                "only a fit over a range of counts, such as mixture(1..6, ...), has a selection"
            )
        return [partial(_panels.selection, result.candidates)]

    def _numeric_columns(self) -> list[str]:
        of_labels = {
            column
            for leaf in leaves(self._model.root)
            if leaf.categories or leaf.family == "bernoulli"
            for column in leaf.columns
        }
        return [
            column for column in self._columns or self._model.columns if column not in of_labels
        ]

    def _rows(self, keep: list[str]) -> Input:
        if self._data is None:
            raise InputError("this picture needs the data")
        return self._model._input(self._data, self._options, keep=keep)

    def _score(self, rows: Input, keep: list[str]) -> Scores:
        return self._model._stored.score_rows(rows, {}, self._model.n_components, keep)


def _spread_out(count: int) -> Array:
    """Some positions, in an order that draws no component over the others."""
    return np.random.default_rng(0).choice(count, min(count, _MOST_POINTS), replace=False)


def _some_rows(rows: Input, choose: Any) -> Input:
    source = rows.rows
    if (
        not isinstance(source, Source)
        or source.columns is None
        or any(column.lengths is not None for column in source.columns.values())
    ):
        return rows
    chosen = choose(source.columns)
    columns = {name: Column(column.cells[chosen]) for name, column in source.columns.items()}
    return replace(rows, rows=of_columns(columns, source.options, source.origin))


def _thinned(rows: Input) -> Input:
    return _some_rows(rows, lambda columns: _spread_out(len(next(iter(columns.values())))))


def _first_sequence(rows: Input) -> Input:
    key = rows.options.group_by
    return _some_rows(
        rows,
        lambda columns: (
            columns[key].cells == columns[key].cells[0] if key in columns else slice(None)
        ),
    )


def _numbers(column: Column) -> Array:
    if column.cells.dtype == object:
        raise InputError("pairs need columns of numbers")
    return column.cells.astype(float)


def _in_order(keys: Array) -> Array:
    if keys.dtype == object and not all(
        (key[:4].isdigit() and key[4:5] == "-") or key[2:3] == ":" for key in keys
    ):
        raise InputError(
            "to draw states along these dates, give them as ISO 8601 or as a frame's datetimes"
        )
    return np.argsort(keys, kind="stable")


def _gather(pictures: _Pictures, kinds: Sequence[str] | None, data: Any) -> dict[str, list[Panel]]:
    known = get_args(PlotKind)
    if kinds is not None:
        for kind in set(kinds) - set(known):
            raise InputError(f"kind must be among {', '.join(known)}, not {kind!r}")
        return {kind: getattr(pictures, kind)() for kind in kinds}
    is_large = isinstance(data, Dataset) and data.rows > _MOST_ROWS_UNASKED
    panels = {}
    for kind in known:
        try:
            panels[kind] = (
                [] if is_large and kind in ("pairs", "states") else getattr(pictures, kind)()
            )
        except InputError:
            # Data that does not suit the model is the caller's to know of.
            if kind == "columns" and (data is not None or pictures.has_chosen_columns):
                raise
    return panels


def plot(
    model: Model,
    data: Any,
    kinds: Sequence[str] | None,
    columns: list[str],
    weights: Any,
    options: Mapping[str, Any],
) -> Figure:
    panels = _gather(_Pictures(model, data, columns, weights, options), kinds, data)
    wide = panels.pop("states", [])
    small = [panel for some in panels.values() for panel in some]
    if not small and not wide:
        raise InputError("there is nothing to draw of this model alone; pass the data")
    across = _PANELS_ACROSS if wide else 2 if len(small) == 4 else min(len(small), _PANELS_ACROSS)
    down = len(wide) + math.ceil(len(small) / across)
    # Labels from the data may hold dollar signs.
    with mpl.rc_context({"text.parse_math": False}):
        size = (across * _PANEL_INCHES[0], down * _PANEL_INCHES[1] + 0.7)
        figure = pyplot.figure(figsize=size, layout="constrained", FigureClass=_Figure)
        grid = figure.add_gridspec(down, across)
        for row, panel in enumerate(wide):
            panel(figure.add_subplot(grid[row, :]))
        for place, panel in enumerate(small):
            panel(figure.add_subplot(grid[len(wide) + place // across, place % across]))
        for axes in figure.axes:
            axes.spines[["top", "right"]].set_visible(False)
        figure.suptitle(
            _panels.short(outline(model.root), 42 * across),
            fontfamily="monospace",
            fontsize="medium",
        )
        names = names_of(model.root)
        if 1 < len(names) <= _MOST_IN_LEGEND and (
            wide or panels.get("columns") or panels.get("pairs")
        ):
            patches = [Patch(color=_panels.colour_of(k)) for k in range(len(names))]
            figure.legend(
                patches,
                [_panels.short(name) for name in names],
                loc="outside lower center",
                ncols=3 * across - 1,
                frameon=False,
            )
    return figure
