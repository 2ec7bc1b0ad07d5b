"""A fit's information criteria and bivariate residuals, as tables."""

import numpy as np

from emfold._columns import Array, objects
from emfold.v1 import fit_pb2

_FIGURES = ("aic", "bic", "sabic", "caic", "icl", "entropy", "smallest_share")
# These have a column only if the fit computed them.
_EXTRAS = ("behind", "blrt_p", "validation_log_likelihood")


def criteria_of(fit: fit_pb2.FitResult, components: int) -> dict[str, Array]:
    """A fit without a range has one row. Several ranges give `components`, `components_2`...

    If more than counts was chosen, the best come first, and each has its `variant` and `spec`.
    """
    rows = list(fit.candidates) or [fit.criteria]
    has_variants = any(row.variant for row in rows)
    if has_variants:
        rows = best_first(fit)
    counts = np.array([list(row.counts) or [components] for row in rows])
    names = ["components", *(f"components_{j + 1}" for j in range(1, counts.shape[1]))]
    table: dict[str, Array] = dict(zip(names, counts.T, strict=True))
    if has_variants:
        table["variant"] = objects([row.variant for row in rows])
    for name in ("log_likelihood", "free_parameters"):
        table[name] = np.array([getattr(row, name) for row in rows])
    for name in (*_FIGURES, *_EXTRAS):
        figures = np.array([_figure(row, name) for row in rows])
        if name in _FIGURES or not np.isnan(figures).all():
            table[name] = figures
    for name in ("converged", "collapsed"):
        table[name] = np.array([getattr(row, name) for row in rows])
    table["chosen"] = np.array([row.chosen or len(rows) == 1 for row in rows])
    if has_variants:
        table["spec"] = objects([row.spec for row in rows])
    return table


def best_first(fit: fit_pb2.FitResult) -> list[fit_pb2.Candidate]:
    return sorted(fit.candidates, key=lambda row: (not row.chosen, row.rank))


def _figure(row: fit_pb2.Candidate, name: str) -> float:
    return float({field.name: value for field, value in row.ListFields()}.get(name, np.nan))


def statistics_of(goodness: fit_pb2.GoodnessOfFit) -> dict[str, float | None]:
    return {
        "g2": goodness.g2 if goodness.HasField("g2") else None,
        "chi2": goodness.chi2 if goodness.HasField("chi2") else None,
        "df": goodness.df if goodness.HasField("df") else None,
        "complete_rows": goodness.complete_rows,
    }


def residuals_of(goodness: fit_pb2.GoodnessOfFit) -> dict[str, Array]:
    pairs = goodness.bivariate_residuals
    return {
        "first": objects([pair.first for pair in pairs]),
        "second": objects([pair.second for pair in pairs]),
        "residual": np.array(
            [pair.residual if pair.HasField("residual") else np.nan for pair in pairs]
        ),
    }
