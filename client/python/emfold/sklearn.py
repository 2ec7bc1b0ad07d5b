"""scikit-learn's GaussianMixture, fitted by emfold."""

import math
from collections.abc import Callable
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data
from typing_extensions import Self

from emfold import _families, _plain_em
from emfold._columns import Array
from emfold._errors import InputError, warn
from emfold._model import Model
from emfold._plain_em import EmRun, Resident

__all__ = ["GaussianMixture"]

_STARTS = {
    "kmeans": "",
    "k-means++": "kmeans++",
    "random": "random-responsibilities",
    "random_from_data": "random-rows",
}
# In rows, as in scikit-learn.
_WEIGHT_OF_EMPTY = 10 * np.finfo(float).eps
# The least value of each, and its type.
_NUMBERS = {
    "n_components": (1, Integral),
    "tol": (0, Real),
    "reg_covar": (0, Real),
    "max_iter": (0, Integral),
    "n_init": (1, Integral),
    "verbose": (0, Integral),
    "verbose_interval": (1, Integral),
}


class GaussianMixture(DensityMixin, BaseEstimator):  # type: ignore[misc]
    """It has the arguments, methods and attributes of sklearn.mixture.GaussianMixture.

    From the same `weights_init`, `means_init` and `precisions_init` it takes the same steps. Random
    starts are of the same kinds, but not the same draws. It adds `sample_weight`, NaN for a missing
    cell, `partial_fit`, and `model_`.
    """

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: str = "full",
        tol: float = 1e-3,
        reg_covar: float = 1e-6,
        max_iter: int = 100,
        n_init: int = 1,
        init_params: str = "kmeans",
        weights_init: Any = None,
        means_init: Any = None,
        precisions_init: Any = None,
        random_state: Any = None,
        warm_start: bool = False,
        verbose: int = 0,
        verbose_interval: int = 10,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.tol = tol
        self.reg_covar = reg_covar
        self.max_iter = max_iter
        self.n_init = n_init
        self.init_params = init_params
        self.weights_init = weights_init
        self.means_init = means_init
        self.precisions_init = precisions_init
        self.random_state = random_state
        self.warm_start = warm_start
        self.verbose = verbose
        self.verbose_interval = verbose_interval

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "means_")

    @property
    def model_(self) -> Model:
        """The fitted attributes as an emfold.Model, whose columns are x0, x1 and so on."""
        check_is_fitted(self)
        weights = np.asarray(self.weights_, dtype=float)
        return Model(self._document(weights / weights.sum(), self.means_, self._covariances()))

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """A row of weight w counts as w copies."""
        self._check_arguments()
        carries_on = self.warm_start and hasattr(self, "converged_")
        X = self._check_rows(X, reset=not carries_on, ensure_min_samples=2)
        if len(X) < self.n_components:
            raise InputError(
                f"n_samples = {len(X)} is less than n_components = {self.n_components}"
            )
        weights = _check_weights(sample_weight, len(X))
        total = len(X) if weights is None else float(weights.sum())
        given = self._given_values(X.shape[1])
        if not carries_on and any(value is None for value in given):
            given = self._with_start_on_few_rows(given, X, weights)
        random = check_random_state(self.random_state)
        with _plain_em.resident(_plain_em.columns_of(X), weights) as rows:
            runs = []
            for number in range(1 if carries_on else self.n_init):
                start = (
                    self.model_ if carries_on else self._start(rows, given, random.randint(2**31))
                )
                before = self.lower_bound_ * total if carries_on else -math.inf
                runs.append(
                    rows.run_em(
                        start,
                        self.max_iter,
                        self.tol,
                        lambda gain: abs(gain) < self.tol * total,
                        before,
                    )
                )
                self._print_progress(number, runs[-1], total)
        best = max(runs, key=lambda run: run.log_likelihoods[-1:])
        if self.reg_covar == 0:
            best.pass_on_warnings()
        self._adopt(best.model)
        self.converged_ = best.has_converged
        self.n_iter_ = len(best.log_likelihoods)
        self.lower_bounds_ = [value / total for value in best.log_likelihoods]
        self.lower_bound_: float = self.lower_bounds_[-1] if self.lower_bounds_ else -math.inf
        if self.max_iter > 0 and not self.converged_:
            warn(
                f"the fit did not converge in {self.max_iter} iterations; raise max_iter or tol",
                ConvergenceWarning,
            )
        return self

    def partial_fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        rho: float | None = None,
        decay: float | None = None,
    ) -> Self:
        """The first call is a fit, and each later one a step of online EM.

        A batch counts as its share of all the rows so far, unless `rho` or `decay` says otherwise.
        """
        for name, share in {"rho": rho, "decay": decay}.items():
            if share is not None and not 0 < share <= 1:
                raise InputError(f"{name} must be above 0 and at most 1, not {share}")
        if not self.__sklearn_is_fitted__():
            return self.fit(X, sample_weight=sample_weight)
        self._check_arguments()
        X = self._check_rows(X)
        document = self.model_.to_dict()
        # Edited values keep the earlier rows' weight, but another structure starts afresh.
        if getattr(self, "_running", None) and _structure(document) == _structure(self._adopted):
            document["running"] = self._running
        weights = _check_weights(sample_weight, len(X))
        self._adopt(_plain_em.update(Model(document), X, weights, rho=rho, decay=decay))
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Array:
        return self.fit(X, sample_weight=sample_weight).predict(X)

    def predict(self, X: Any) -> Array:
        """A row that is impossible under every component goes to the first."""
        components = self._for_each_row(Model.predict, X)
        return np.maximum(components, 0, out=components)

    def predict_proba(self, X: Any) -> Array:
        return self._for_each_row(_plain_em.posteriors_of, X)

    def score_samples(self, X: Any) -> Array:
        log_densities = self._for_each_row(Model.score_samples, X)
        log_densities += self._log_of_weights()
        return log_densities

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The mean log-likelihood of a row."""
        total, rows = self._log_likelihood(X, sample_weight)
        return total / rows

    def bic(self, X: Any, sample_weight: Any = None) -> float:
        total, rows = self._log_likelihood(X, sample_weight)
        return self._n_parameters() * math.log(rows) - 2 * total

    def aic(self, X: Any, sample_weight: Any = None) -> float:
        return 2 * self._n_parameters() - 2 * self._log_likelihood(X, sample_weight)[0]

    def sample(self, n_samples: int = 1) -> tuple[Array, Array]:
        """Rows in the order of their components, and those components."""
        model = self.model_
        if n_samples < 1:
            raise InputError(f"n_samples must be at least 1, not {n_samples}")
        seed = check_random_state(self.random_state).randint(2**31)
        rows, origins = _plain_em.sample_with_origins(model, n_samples, seed)
        order = np.argsort(origins, kind="stable")
        return rows[order], origins[order]

    def _check_arguments(self) -> None:
        for name, (least, kind) in _NUMBERS.items():
            value = getattr(self, name)
            if not issubclass(type(value), kind) or not least <= value < math.inf:
                noun = "a whole number" if kind is Integral else "a number"
                raise InputError(f"{name} must be {noun} from {least} up, not {value!r}")
        choices: dict[str, list[object]] = {
            "covariance_type": [*_plain_em.FORMS],
            "init_params": [*_STARTS],
            "warm_start": [False, True],
        }
        for name, allowed in choices.items():
            if (value := getattr(self, name)) not in allowed:
                raise InputError(f"{name} must be one of {allowed}, not {value!r}")

    def _check_rows(self, X: Any, reset: bool = False, **checks: int) -> Array:
        return np.asarray(
            validate_data(
                self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan", **checks
            )
        )

    def _model_for_scoring(self) -> Model:
        arrays = ("weights_", "means_", "covariances_", "precisions_cholesky_")
        return _plain_em.model_for_scoring(self, arrays, ("covariance_type", "reg_covar"))

    def _for_each_row(self, score: Callable[[Model, Array], Array], X: Any) -> Array:
        """scikit-learn's checks take longer than scoring a row, so a plain array is tried first."""
        model = self._model_for_scoring()
        if model._reads_whole_matrix(X) and not hasattr(self, "feature_names_in_"):
            # The checks then give the error in scikit-learn's words.
            with suppress(InputError):
                return score(model, X)
        return score(model, self._check_rows(X))

    def _given_values(self, size: int) -> list[Array | None]:
        """The weights, the means and the covariances to start from."""
        count = self.n_components
        shapes = {
            "weights_init": (count,),
            "means_init": (count, size),
            "precisions_init": _plain_em.shape_of_covariances(self.covariance_type, count, size),
        }
        values = {
            name: None
            if getattr(self, name) is None
            else np.array(getattr(self, name), dtype=float)
            for name in shapes
        }
        for name, value in values.items():
            if value is not None and value.shape != shapes[name]:
                raise InputError(f"{name} must have the shape {shapes[name]}, not {value.shape}")
            if value is not None and not np.isfinite(value).all():
                raise InputError(f"{name} must be finite")
        weights, means, precisions = values.values()
        return [
            None if weights is None else _plain_em.normalised("weights_init", weights),
            means,
            None if precisions is None else self._inverse(precisions, "precisions_init")[0],
        ]

    def _inverse(self, values: Array, name: str) -> tuple[Array, Array]:
        """And its upper triangular factor."""
        if self.covariance_type in ("diag", "spherical"):
            if not (values > 0).all():
                raise InputError(f"{name} must be positive")
            return 1 / values, values**-0.5
        if (
            not np.allclose(values, values.swapaxes(-1, -2))
            or not (np.linalg.eigvalsh(values) > 0).all()
        ):
            raise InputError(f"{name} must be symmetric and positive definite")
        factor = np.triu(np.linalg.inv(np.linalg.cholesky(values)).swapaxes(-1, -2))
        return factor @ factor.swapaxes(-1, -2), factor

    def _covariances(self) -> Array:
        """scikit-learn scores by `precisions_cholesky_`, so that counts if it was set by hand."""
        factors = getattr(self, "precisions_cholesky_", None)
        if factors is None or np.array_equal(factors, getattr(self, "_fitted_factors", ())):
            return np.asarray(self.covariances_, dtype=float)
        factors = np.asarray(factors, dtype=float)
        if self.covariance_type in ("diag", "spherical"):
            return np.asarray(factors**-2)
        inverses = np.linalg.inv(factors)
        return np.asarray(inverses.swapaxes(-1, -2) @ inverses)

    def _log_of_weights(self) -> float:
        """What scikit-learn's log-densities gain from weights that do not add up to 1."""
        return math.log(np.asarray(self.weights_, dtype=float).sum())

    def _with_start_on_few_rows(
        self, given: list[Array | None], X: Array, weights: Array | None
    ) -> list[Array | None]:
        """With fewer distinct rows than components, each row has one, and the rest are empty."""
        count, size, kind = self.n_components, X.shape[1], self.covariance_type
        if (few := _plain_em.few_distinct(X, weights, count)) is None:
            return given
        rows, shares = few
        problem = f"X has only {len(rows)} distinct rows for {count} components"
        if self.reg_covar == 0 and given[2] is None:
            raise InputError(f"{problem}, so none has a covariance; raise reg_covar")
        warn(f"{problem}, so some are empty", ConvergenceWarning)
        empty = count - len(rows)
        unit = np.eye(size) if _plain_em.FORMS[kind] == "full" else 1.0
        own = [
            np.append(shares, np.full(empty, _WEIGHT_OF_EMPTY)) / shares.sum(),
            np.vstack([rows, np.zeros((empty, size))]),
            np.broadcast_to(
                self.reg_covar * unit, _plain_em.shape_of_covariances(kind, count, size)
            ),
        ]
        return [*_prefer(given, own)]

    def _document(self, weights: Any, means: Any, covariances: Any) -> _plain_em.Document:
        components = _plain_em.gaussians(
            self.covariance_type,
            np.asarray(means),
            np.asarray(covariances),
            ridge=float(self.reg_covar),
        )
        return {"family": "mixture", "weights": np.asarray(weights), "components": components}

    def _start(self, rows: Resident, given: list[Array | None], seed: int) -> Model:
        if all(value is not None for value in given):
            return Model(self._document(*given))
        count, size, kind = self.n_components, self.n_features_in_, self.covariance_type
        if self.init_params == "kmeans":
            centres, variance = rows.k_means(count, size, seed)
            unit = np.eye(size) if kind in ("full", "tied") else 1.0
            tiny = np.broadcast_to(
                variance * unit, _plain_em.shape_of_covariances(kind, count, size)
            )
            drawn = rows.fit(
                Model(self._document(np.full(count, 1 / count), centres, tiny)), max_iterations=1
            )
        else:
            tie = "covariance" if kind == "tied" else None
            each = _families.mvn(
                _plain_em.names_of(size), form=_plain_em.FORMS[kind], ridge=self.reg_covar, tie=tie
            )
            drawn = rows.fit(
                _families.mixture(count, each),
                init=_STARTS[self.init_params],
                seed=seed,
                max_iterations=0,
            )
        own = [drawn.root.weights, *_plain_em.read_gaussians(kind, drawn)]
        return Model(self._document(*_prefer(given, own)))

    def _adopt(self, model: Model) -> None:
        self.weights_ = np.array(model.root.weights)
        self.means_, self.covariances_ = _plain_em.read_gaussians(self.covariance_type, model)
        self.precisions_, self.precisions_cholesky_ = self._inverse(
            self.covariances_, "the covariances"
        )
        self._fitted_factors = self.precisions_cholesky_.copy()
        self._adopted, self._running = self.model_.to_dict(), model.to_dict().get("running")

    def _log_likelihood(self, X: Any, sample_weight: Any) -> tuple[float, float]:
        """The total, and the weighted count of rows."""
        model, X = self._model_for_scoring(), self._check_rows(X)
        weights = _check_weights(sample_weight, len(X))
        rows = len(X) if weights is None else float(weights.sum())
        return model.score(X, weights=weights) + rows * self._log_of_weights(), rows

    def _n_parameters(self) -> int:
        count, size = np.shape(self.means_)
        spread = _plain_em.count_of_covariances(self.covariance_type, count, size)
        return int(spread + count * size + count - 1)

    def _print_progress(self, number: int, run: EmRun, total: float) -> None:
        if not self.verbose:
            return
        print(f"Start {number}")
        for iteration, value in enumerate(run.log_likelihoods, 1):
            if iteration % self.verbose_interval == 0:
                print(
                    f"  iteration {iteration}"
                    + f", lower bound {value / total:.5f}" * (self.verbose > 1)
                )
        print("  converged" if run.has_converged else "  did not converge")


def _structure(mixture: _plain_em.Document) -> list[object]:
    return [(each["form"], each["columns"], "tie" in each) for each in mixture["components"]]


def _prefer(given: list[Array | None], own: list[Array]) -> list[Array]:
    return [mine if theirs is None else theirs for mine, theirs in zip(own, given, strict=True)]


def _check_weights(sample_weight: Any, rows: int) -> Array | None:
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(rows, sample_weight)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (rows,):
        raise InputError(f"sample_weight must have the shape ({rows},), not {weights.shape}")
    if (weights < 0).any() or not weights.any():
        raise InputError(
            "sample_weight must not be negative, and some weight must be more than zero"
        )
    return np.asarray(weights)
