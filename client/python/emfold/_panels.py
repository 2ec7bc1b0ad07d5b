"""Draws each kind of picture on one pair of axes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from emfold._columns import Array
from emfold._nodes import Node
from emfold._summary import printable
from emfold.v1 import fit_pb2, histogram_pb2

Panel = Callable[[Axes], None]

_MOST_ANNOTATED_STATES = 8
_MOST_NAMED_STATES = 30
# In two dimensions, 95% of a Gaussian lies within this many standard deviations.
_RADIUS = 2.448


def short(text: str, most: int = 24) -> str:
    text = printable(text)
    return text if len(text) <= most else text[: most - 1] + "\N{HORIZONTAL ELLIPSIS}"


def colour_of(component: int) -> Any:
    """An impossible row is black."""
    if component < 10:
        return mpl.colormaps["tab10"](component) if component >= 0 else (0, 0, 0, 1)
    return mpl.colormaps["turbo"](component * 0.382 % 1)


def _name_ticks(axis: Any, names: Sequence[str], **style: Any) -> None:
    axis.set_ticks(
        range(len(names)), [short(name, 16) for name in names], parse_math=False, **style
    )


def histogram(column: histogram_pb2.Histogram, axes: Axes) -> None:
    shares = np.array([part.shares for part in column.parts], dtype=float)
    fitted = np.array([part.fitted for part in column.parts], dtype=float)
    axes.set_title(short(column.column, 40))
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
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlim(0, 1.05 * max(shares.sum(axis=0).max(), fitted.sum(axis=0).max(initial=0)) or 1)
    axes.invert_yaxis()


def _gaussian_leaves(node: Node) -> Iterator[Node]:
    if node.family == "record":
        for child in node.children:
            yield from _gaussian_leaves(child)
    elif node.family in ("gaussian", "mvn"):
        yield node


def _contour(component: Node, names: Sequence[str]) -> Array | None:
    """None unless the component is Gaussian in both columns."""
    found = {
        column: (leaf, j)
        for leaf in _gaussian_leaves(component)
        for j, column in enumerate(leaf.columns)
    }
    if not all(name in found for name in names):
        return None
    centre, covariance = np.zeros(2), np.zeros((2, 2))
    for i, name in enumerate(names):
        leaf, j = found[name]
        spread = leaf.variance if leaf.family == "gaussian" else leaf.covariance
        centre[i], covariance[i, i] = np.atleast_1d(leaf.mean)[j], spread[(j,) * spread.ndim]
    (first, i), (second, j) = (found[name] for name in names)
    if first is second and first.covariance.ndim == 2:
        covariance[0, 1] = covariance[1, 0] = first.covariance[i, j]
    values, vectors = np.linalg.eigh(covariance)
    angles = np.linspace(0, 2 * np.pi, 100)
    circle = _RADIUS * np.array([np.cos(angles), np.sin(angles)])
    return np.asarray(centre[:, None] + (vectors * np.sqrt(values.clip(0))) @ circle)


def pair(root: Node, cells: Mapping[str, Array], components: Array, axes: Axes) -> None:
    """Each row in the colour of its likeliest component, and each Gaussian's 95% ellipse."""
    (x_name, x), (y_name, y) = cells.items()
    colours = [colour_of(k) for k in components.tolist()]
    axes.scatter(x, y, c=colours, s=np.clip(6000 / len(x), 3, 16), alpha=0.55, linewidths=0)
    for k, component in enumerate(root.children if root.family in ("mixture", "hmm") else [root]):
        if (contour := _contour(component, list(cells))) is not None:
            axes.plot(*contour, color=colour_of(k), linewidth=1.4)
    axes.set(xlabel=short(x_name, 40), ylabel=short(y_name, 30))


def transitions(matrix: Array, labels: Sequence[str], title: str, axes: Axes) -> None:
    count = len(matrix)
    image = axes.imshow(matrix, cmap="Blues", vmin=0, vmax=1)
    axes.set(title=short(title, 40), xlabel="to", ylabel="from")
    if count <= _MOST_NAMED_STATES:
        names = [*labels, *map(str, range(len(labels), count))]
        size = "xx-small" if count > 12 else None
        _name_ticks(
            axes.xaxis,
            names,
            rotation=90 if max(map(len, names)) * count > 24 else 0,
            fontsize=size,
        )
        _name_ticks(axes.yaxis, names, fontsize=size)
    if count > _MOST_ANNOTATED_STATES:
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
        if len(labels) <= _MOST_NAMED_STATES:
            _name_ticks(axes.yaxis, labels.tolist())
    else:
        axes.plot(cells, ".-", color="black", linewidth=0.8, markersize=2)
    axes.set(
        title=short(title, 80),
        xlabel="step",
        ylabel=short(name, 30),
        xlim=(-0.5, len(states) - 0.5),
    )


def log_likelihoods(history: Mapping[str, Array], chosen: float | None, axes: Axes) -> None:
    """Over a range of counts, the start that leads need not be of the one that is `chosen`."""
    axes.plot(history["passes"], history["log_likelihood"], marker=".", markevery=[-1])
    if chosen is not None:
        axes.axhline(chosen, color="black", linestyle="--", linewidth=1, label="the chosen count")
        axes.legend(loc="lower right", frameon=False)
    axes.set(title="log-likelihood of the leading start", xlabel="passes over the data")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))


def gains(history: Mapping[str, Array], axes: Axes) -> None:
    rose = history["gain"] > 0
    axes.plot(history["passes"][rose], history["gain"][rose], marker=".", markersize=3, linewidth=1)
    axes.set(
        title="gain of each step, per row",
        xlabel="passes over the data",
        yscale="log" if rose.any() else "linear",
    )
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))


def selection(candidates: Sequence[fit_pb2.Candidate], axes: Axes) -> None:
    """With several ranges, the first is along the axis and each choice of the others has a line."""
    sound = [each for each in candidates if each.chosen or not each.collapsed]
    for others in dict.fromkeys(tuple(each.counts[1:]) for each in sound):
        line = [each for each in sound if tuple(each.counts[1:]) == others]
        axes.plot(
            [each.counts[0] for each in line],
            [each.bic for each in line],
            "o-",
            markersize=4,
            label=", ".join(map(str, others)),
        )
    chosen = next(each for each in sound if each.chosen)
    axes.plot(
        chosen.counts[0], chosen.bic, "o", markersize=12, markerfacecolor="none", color="black"
    )
    if len(chosen.counts) > 1:
        axes.legend(title="other counts", fontsize="small", frameon=False)
    axes.set(title="BIC, of which lower is better", xlabel="count")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
