"""Lays out the pictures that the service chooses for a model, and fetches the rows they show."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from emfold import _panels, _plain_summary
from emfold._columns import Array, Column
from emfold._dataset import Dataset, Input
from emfold._errors import InputError, UnavailableError
from emfold._model import Model
from emfold._nodes import outline
from emfold._panels import Panel
from emfold._scores import Scores
from emfold._sources import Source, of_columns
from emfold.v1.summary_pb2 import Chart, Section, Summary

_PANELS_ACROSS = 3
_PANEL_INCHES = (4.2, 3.0)
_USUAL_COLUMNS = 12
_MAX_POINTS = 4000
_MAX_STEPS = 500
# Every row of a larger dataset would take too long to fetch, unless that was asked for.
_MAX_ROWS_UNASKED = 500_000
_MAX_IN_LEGEND = 20


class _Figure(Figure):
    def _repr_html_(self) -> str | None:
        """A notebook that shows it as a cell's result would otherwise show it again."""
        pyplot.close(self)
        return None


class _Pictures:
    """Turns the service's sections into panels, or raises InputError to say why there are none."""

    def __init__(
        self,
        model: Model,
        data: Any,
        kinds: Sequence[str] | None,
        columns: list[str],
        weights: Any,
        options: Mapping[str, Any],
    ) -> None:
        self._model, self._data, self._columns = model, data, columns
        self._weights, self._options = weights, options
        self.summary = _summary_for(model, data, kinds, columns)
        # The histograms come from a call of their own, because they depend on the data.
        histograms = Section(kind="columns", has_legend=True)
        self.sections = {each.kind: each for each in (histograms, *self.summary.sections)}

    def of_kinds(self, kinds: Sequence[str]) -> dict[str, list[Panel]]:
        for kind in set(kinds) - set(self.sections):
            raise InputError(f"kind must be among {', '.join(self.sections)}, not {kind!r}")
        return {kind: self._panels(self.sections[kind]) for kind in kinds}

    def all_that_apply(self) -> dict[str, list[Panel]]:
        is_large = isinstance(self._data, Dataset) and self._data.rows > _MAX_ROWS_UNASKED
        panels = {}
        for kind, section in self.sections.items():
            try:
                panels[kind] = [] if is_large and _rows_in(section) else self._panels(section)
            except InputError:
                # Data that does not suit the model is the caller's to know of.
                if kind == "columns" and (self._data is not None or self._columns):
                    raise
        return panels

    def _panels(self, section: Section) -> list[Panel]:
        if section.kind == "columns":
            return self._histograms()
        if not section.blocks:
            raise InputError(section.why_empty)
        charts = [block.chart for block in section.blocks if block.HasField("chart")]
        if _rows_in(section) == Chart.ROWS_SCATTER:
            return self._scatters(charts)
        if _rows_in(section) == Chart.ROWS_TRACE:
            return self._traces([chart.y.title for chart in charts])
        heatmaps = [block.heatmap for block in section.blocks if block.HasField("heatmap")]
        return [
            *(partial(_panels.chart, each) for each in charts),
            *(partial(_panels.heatmap, each) for each in heatmaps),
        ]

    def _histograms(self) -> list[Panel]:
        histograms = self._model.histograms(
            self._data, columns=self._columns, weights=self._weights, **self._options
        )
        shown = histograms.columns[: len(self._columns) or _USUAL_COLUMNS]
        return [partial(_panels.histogram, each) for each in shown]

    def _scatters(self, charts: Sequence[Chart]) -> list[Panel]:
        names = list(dict.fromkeys(axis.title for each in charts for axis in (each.x, each.y)))
        rows = self._rows(names)
        if rows.shape().is_grouped and not self.summary.has_states:
            raise InputError("pairs need a component for each row, and not one for each group")
        scores = self._score(rows if rows.shape().is_grouped else _thinned(rows), names)
        kept, components = scores.kept(), scores.joined("component", np.int64)
        shown = _spread_out(len(components))
        cells = {name: _numbers(kept[name])[shown] for name in names}
        return [
            partial(
                _panels.scatter, each, cells[each.x.title], cells[each.y.title], components[shown]
            )
            for each in charts
        ]

    def _traces(self, columns: list[str]) -> list[Panel]:
        """Of the first sequence."""
        rows = self._rows([])
        names = columns if rows.shape().is_grouped else []
        order = rows.options.order_by
        scores = self._score(
            _first_sequence(rows), list(dict.fromkeys([*names, *filter(None, [order])]))
        )
        cells, ids, states = scores.kept(), scores.ids(), scores.joined("component", np.int64)
        steps = np.flatnonzero(ids == ids[0]) if len(ids) else np.arange(len(states))
        if order:
            steps = steps[_in_order(cells[order].cells[steps])]
        steps = steps[:_MAX_STEPS]
        title = f"states along {scores.parts[0].id_column} {ids[0]}" if len(ids) else "states"
        traces = {name: cells[name].cells[steps] for name in names} or {"state": states[steps]}
        return [
            partial(_panels.trace, title, name, values, states[steps])
            for name, values in traces.items()
        ]

    def _rows(self, keep: list[str]) -> Input:
        if self._data is None:
            raise InputError("this picture needs the data")
        return self._model._input(self._data, self._options, keep=keep)

    def _score(self, rows: Input, keep: list[str]) -> Scores:
        return self._model._stored.score_rows(rows, {}, self._model.n_components, keep)


def _summary_for(
    model: Model, data: Any, kinds: Sequence[str] | None, columns: list[str]
) -> Summary:
    """The model's own sections, and a service's only if those are not enough."""
    kept = model._kept_plots
    own = kept or Summary(
        title=outline(model.root), sections=_plain_summary.plots_of_fit(model.history, model.result)
    )
    ready = {each.kind: each for each in own.sections if each.blocks and not _rows_in(each)}
    is_enough = data is None if kinds is None else set(kinds) <= {"columns", *ready}
    if kept is not None and (data is None or is_enough):
        return kept
    try:
        summary = model._summarise(data, view="VIEW_PLOTS", columns=columns)
    except UnavailableError:
        if is_enough and ready:
            return own
        raise
    # Only the model still knows how its fit went.
    sections = {each.kind: each for each in summary.sections} | ready
    merged = Summary(sections=sections.values())
    summary.ClearField("sections")
    merged.MergeFrom(summary)
    return merged


def _rows_in(section: Section) -> int:
    """What its charts show of the data, which is the same for all of them."""
    return max((block.chart.rows for block in section.blocks), default=Chart.ROWS_UNSPECIFIED)


def _is_wide(section: Section) -> bool:
    return _rows_in(section) == Chart.ROWS_TRACE or any(b.chart.is_wide for b in section.blocks)


def _spread_out(count: int) -> Array:
    """Some positions, in an order that draws no component over the others."""
    return np.random.default_rng(0).choice(count, min(count, _MAX_POINTS), replace=False)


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


def plot(
    model: Model,
    data: Any,
    kinds: Sequence[str] | None,
    columns: list[str],
    weights: Any,
    options: Mapping[str, Any],
) -> Figure:
    pictures = _Pictures(model, data, kinds, columns, weights, options)
    wide: list[Panel] = []
    small: list[Panel] = []
    has_legend = False
    for kind, panels in (
        pictures.all_that_apply() if kinds is None else pictures.of_kinds(kinds)
    ).items():
        section = pictures.sections[kind]
        (wide if _is_wide(section) else small).extend(panels)
        has_legend |= section.has_legend and bool(panels)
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
            _panels.short(pictures.summary.title, 42 * across),
            fontfamily="monospace",
            fontsize="medium",
        )
        names = pictures.summary.components
        if 1 < len(names) <= _MAX_IN_LEGEND and has_legend:
            patches = [Patch(color=_panels.colour_of(k)) for k in range(len(names))]
            figure.legend(
                patches,
                [_panels.short(name) for name in names],
                loc="outside lower center",
                ncols=3 * across - 1,
                frameon=False,
            )
    return figure
