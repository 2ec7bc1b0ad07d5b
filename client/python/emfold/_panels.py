"""Draws each kind of picture in summary.proto on one pair of axes."""

from collections.abc import Callable, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogFormatter, MaxNLocator, PercentFormatter

from emfold._columns import Array
from emfold._summary import printable
from emfold.v1 import histogram_pb2, summary_pb2
from emfold.v1.summary_pb2 import Chart

Panel = Callable[[Axes], None]

_MAX_ANNOTATED_SIDE = 8
_MAX_NAMED_TICKS = 30
# About as many as fit along a small panel.
_LETTERS_ACROSS = 40
_LETTERS_OF_TICK = 21
_LETTERS_OF_TITLE = 31
# The height that the labels of a vertical axis share.
_POINTS_DOWN = 140
_SLANTED: dict[str, Any] = {
    "rotation": 45,
    "ha": "right",
    "rotation_mode": "anchor",
    "size": "small",
}
_MARKS: dict[int, dict[str, Any]] = {
    Chart.Series.MARK_DOTS: {"linestyle": "", "marker": "o", "markersize": 4},
    Chart.Series.MARK_FAINT_DOTS: {"linestyle": "", "marker": ".", "alpha": 0.3},
    Chart.Series.MARK_RINGS: {
        "linestyle": "",
        "marker": "o",
        "markersize": 12,
        "fillstyle": "none",
    },
}


def short(text: str, limit: int = 24) -> str:
    text = printable(text)
    return text if len(text) <= limit else text[: limit - 1] + "\N{HORIZONTAL ELLIPSIS}"


def colour_of(component: int) -> Any:
    """An impossible row is black."""
    if component < 10:
        return mpl.colormaps["tab10"](component) if component >= 0 else (0, 0, 0, 1)
    return mpl.colormaps["turbo"](component * 0.382 % 1)


def _abridged(name: str, limit: int = _LETTERS_OF_TICK) -> str:
    """It loses its middle, because the answers to one item differ only at their ends."""
    name, half = printable(name), (limit - 1) // 2
    if len(name) <= limit:
        return name
    return name[:half] + "\N{HORIZONTAL ELLIPSIS}" + name[-half:]


def _name_ticks(axis: Any, names: Sequence[str], **style: Any) -> None:
    texts = [_abridged(name) for name in names]
    axis.set_ticks(range(len(names)), texts, parse_math=False, **style)


def histogram(column: histogram_pb2.Histogram, axes: Axes) -> None:
    shares = np.array([part.shares for part in column.parts], dtype=float)
    fitted = np.array([part.fitted for part in column.parts], dtype=float)
    axes.set_title(_abridged(column.column, _LETTERS_OF_TITLE))
    if column.categories:
        _labels(column.categories, shares, fitted, axes)
        return
    edges = np.array(column.edges)
    width = edges[1] - edges[0]
    tops = shares.cumsum(axis=0) / width
    for k, top in enumerate(tops):
        axes.stairs(
            top,
            edges,
            baseline=tops[k - 1] if k else 0,
            fill=True,
            color=colour_of(k),
            alpha=0.4,
            linewidth=0,
        )
    highest = tops[-1].max()
    if fitted.size:
        for k, curve in enumerate(fitted if len(fitted) > 1 else ()):
            axes.plot(column.points, curve / width, color=colour_of(k), linewidth=1.2)
        axes.plot(column.points, fitted.sum(axis=0) / width, color="black", linewidth=1.4)
        # A density may have no bound.
        highest = np.clip(fitted.sum(axis=0).max() / width, highest, 1.5 * highest)
    axes.set(xlim=(edges[0], edges[-1]), ylim=(0, 1.05 * highest or 1), ylabel="density")
    if outside := sum(part.share_below + part.share_above for part in column.parts):
        axes.set_xlabel(f"{100 * outside:.2g}% of the cells lie further out", fontsize="small")


def _labels(labels: Sequence[str], shares: Array, fitted: Array, axes: Axes) -> None:
    places = np.arange(len(labels))
    for k, (own, end) in enumerate(zip(shares, shares.cumsum(axis=0), strict=True)):
        axes.barh(places, own, left=end - own, color=colour_of(k), alpha=0.7)
    if fitted.size:
        axes.vlines(fitted.sum(axis=0), places - 0.4, places + 0.4, color="black")
    _name_ticks(axes.yaxis, labels, fontsize="x-small" if len(labels) > 12 else None)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    axes.set_xlim(0, 1.05 * max(shares.sum(axis=0).max(), fitted.sum(axis=0).max(initial=0)) or 1)
    axes.invert_yaxis()


def _in_pairs(ends: Array) -> Array:
    """A NaN breaks the line after every second point."""
    return np.insert(ends, np.arange(2, len(ends), 2), np.nan)


def _style_of_ticks(content: Chart, is_x: bool) -> dict[str, Any]:
    """Labels that would overlap are slanted along the bottom, and made smaller up the side."""
    if not is_x:
        return {"fontsize": min(mpl.rcParams["font.size"], _POINTS_DOWN / len(content.y.labels))}
    letters = max(len(_abridged(label)) for label in content.x.labels) * len(content.x.labels)
    return _SLANTED if letters > _LETTERS_ACROSS * (3 if content.is_wide else 1) else {}


def chart(content: Chart, axes: Axes) -> None:
    letters_of_name = 2 * _LETTERS_ACROSS if content.is_wide else _LETTERS_OF_TITLE
    for series in content.series:
        colour = colour_of(series.colour) if series.HasField("colour") else "black"
        x, y, label = np.array(series.x), np.array(series.y), short(series.name, letters_of_name)
        if series.mark == Chart.Series.MARK_AREA:
            axes.fill(x, y, color=colour, label=label, alpha=0.4, linewidth=0)
        elif series.mark == Chart.Series.MARK_SEGMENTS:
            axes.plot(_in_pairs(x), _in_pairs(y), color=colour, label=label)
        else:
            axes.plot(x, y, color=colour, label=label, **_MARKS.get(series.mark, {}))
    if any(series.name for series in content.series):
        axes.legend(fontsize="small", frameon=False)
    axes.set_title(_abridged(content.title, _LETTERS_OF_TITLE))
    # An offset would show -5764.57 as -0.07, with the rest in a corner.
    axes.ticklabel_format(useOffset=False)
    for name, given, axis in (("x", content.x, axes.xaxis), ("y", content.y, axes.yaxis)):
        axis.set_label_text(_abridged(given.title, _LETTERS_OF_TITLE))
        if given.scale == Chart.Axis.SCALE_LOG:
            axes.set(**{f"{name}scale": "log"})
            # The usual formatter writes mathematics, which these figures do not typeset.
            axis.set_major_formatter(LogFormatter())
            axis.set_minor_formatter(LogFormatter())
        if given.scale == Chart.Axis.SCALE_WHOLE:
            axis.set_major_locator(MaxNLocator(6, integer=True))
        if given.scale == Chart.Axis.SCALE_PERCENT:
            axis.set_major_formatter(PercentFormatter(1))
        if given.labels:
            _name_ticks(axis, given.labels, **_style_of_ticks(content, is_x=name == "x"))
        if given.limits:
            axes.set(**{f"{name}lim": tuple(given.limits)})


def scatter(content: Chart, x: Array, y: Array, components: Array, axes: Axes) -> None:
    """A chart over the rows, each in the colour of its likeliest component."""
    colours = [colour_of(k) for k in components.tolist()]
    axes.scatter(x, y, c=colours, s=np.clip(6000 / len(x), 3, 16), alpha=0.55, linewidths=0)
    chart(content, axes)


def heatmap(content: summary_pb2.Heatmap, axes: Axes) -> None:
    names, count = content.labels, len(content.labels)
    matrix = np.reshape(content.values, (count, count))
    image = axes.imshow(matrix, cmap="Blues", vmin=0, vmax=1)
    axes.set(title=short(content.title, 40), xlabel="to", ylabel="from")
    if count <= _MAX_NAMED_TICKS:
        size = "xx-small" if count > 12 else None
        _name_ticks(
            axes.xaxis,
            names,
            rotation=90 if max(map(len, names)) * count > 24 else 0,
            fontsize=size,
        )
        _name_ticks(axes.yaxis, names, fontsize=size)
    if count > _MAX_ANNOTATED_SIDE:
        axes.figure.colorbar(image, ax=axes)
        return
    for (row, column), value in np.ndenumerate(matrix):
        colour = "white" if value > 0.55 else "black"
        axes.text(
            column,
            row,
            f"{value:.2f}",
            ha="center",
            va="center",
            color=colour,
            fontsize="x-small" if count > 5 else None,
        )


def trace(title: str, name: str, cells: Array, states: Array, axes: Axes) -> None:
    """One column along a sequence, over bands in the colours of its states."""
    begins = np.flatnonzero(np.diff(states, prepend=-2))
    for begin, end in zip(begins, [*begins[1:], len(states)], strict=True):
        axes.axvspan(begin - 0.5, end - 0.5, color=colour_of(states[begin]), alpha=0.3, linewidth=0)
    if cells.dtype == object:
        labels, codes = np.unique(cells, return_inverse=True)
        axes.plot(np.where(cells == "", np.nan, codes), ".", color="black", markersize=4)
        if len(labels) <= _MAX_NAMED_TICKS:
            _name_ticks(axes.yaxis, labels.tolist())
    else:
        axes.plot(cells, ".-", color="black", linewidth=0.8, markersize=2)
    axes.set(
        title=short(title, 80),
        xlabel="step",
        ylabel=short(name, 30),
        xlim=(-0.5, len(states) - 0.5),
    )
