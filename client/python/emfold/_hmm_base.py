"""The base class of the models in `hmm_compat`.

It has what hmmlearn's models share: the Markov chain, fitting, decoding and sampling.
"""

import math
import sys
from abc import ABC, abstractmethod
from collections import deque
from dataclasses import dataclass, field
from itertools import pairwise
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_array, check_random_state
from typing_extensions import Self

from emfold import _plain_em
from emfold._columns import Array
from emfold._errors import InputError, warn
from emfold._model import Model
from emfold._plain_em import Document

_SEQUENCE = "sequence"
# Stands in for a probability or a rate of 0, to decode a sequence that the model rules out.
_NEXT_TO_IMPOSSIBLE = 1e-100
# There, a cell beyond this counts as missing, since its square may overflow.
_FARTHEST = 1e100
# hmmlearn's default priors alone can lower the log-likelihood by about this much.
_HARMLESS_FALL = 1e-2


@dataclass
class ConvergenceMonitor:
    """As in hmmlearn, reaching `n_iter` counts as converging."""

    tol: float
    n_iter: int
    verbose: bool
    history: deque[float] = field(default_factory=deque)
    converged: bool = False

    @property
    def iter(self) -> int:
        return len(self.history)


def dirichlet_prior(argument: str, given: Any, shape: tuple[int, ...], parameter: str) -> Document:
    """hmmlearn adds `given` - 1 to the counts. emfold adds a weight times some probabilities."""
    counts = broadcast(argument, given, shape) - 1
    totals = counts.sum(axis=-1, keepdims=True)
    if (counts < 0).any():
        raise InputError(f"{argument} under 1 subtracts from the counts, which emfold cannot do")
    if not np.allclose(totals, totals.max(), rtol=1e-12, atol=0):
        raise InputError(f"emfold needs every row of {argument} to have the same sum")
    if totals.max() == 0:
        return {}
    return {f"prior_{parameter}": counts / totals, f"prior_{parameter}_weight": totals.max()}


def broadcast(argument: str, given: Any, shape: tuple[int, ...]) -> Array:
    try:
        return np.broadcast_to(np.asarray(given, dtype=float), shape)
    except ValueError:
        raise InputError(f"{argument} must be a number, or fit the shape {shape}") from None


class BaseHMM(BaseEstimator, ABC):  # type: ignore[misc]
    # The attribute behind each letter of `params`.
    _LETTERS: ClassVar[dict[str, str]] = {"s": "startprob_", "t": "transmat_"}

    n_components: int
    startprob_prior: Any
    transmat_prior: Any
    algorithm: str
    random_state: Any
    n_iter: int
    tol: float
    verbose: bool
    params: str
    init_params: str
    implementation: str

    @property
    def model_(self) -> Model:
        """The attributes as an emfold.Model, whose columns are x0, x1 and so on."""
        return Model(self._document(is_for_fit=False))

    def fit(self, X: Any, lengths: Any = None) -> Self:
        """X holds the sequences end to end, and NaN is a missing cell."""
        self._check_arguments()
        rows = self._check_rows(X)
        data = _sequences(rows, lengths)
        random = check_random_state(self.random_state)
        count = self.n_components
        self._warn_of_overwriting()
        if self._needs_start("s"):
            self.startprob_ = random.dirichlet(np.full(count, 1 / count))
        if self._needs_start("t"):
            self.transmat_ = random.dirichlet(np.full(count, 1 / count), count)
        self._start_emissions(rows, random)
        self._check_against_attributes(rows)
        self._warn_of_few_rows(rows)
        start = Model(self._document(is_for_fit=True))
        with _plain_em.resident(data, group_by=_SEQUENCE) as resident:
            tolerance = min(max(self.tol, 0) / len(rows), 1e100)
            run = resident.run_em(start, self.n_iter, tolerance, lambda gain: gain < self.tol)
        self._warn_of_outcome(run)
        self._adopt(run.model)
        self.monitor_ = ConvergenceMonitor(
            self.tol, self.n_iter, self.verbose, deque(run.log_likelihoods), converged=True
        )
        for iteration, value in enumerate(run.log_likelihoods if self.verbose else (), 1):
            print(f"iteration {iteration}, log-likelihood {value:.8f}", file=sys.stderr)
        return self

    def score(self, X: Any, lengths: Any = None) -> float:
        """The total log-likelihood."""
        data = self._data(X, lengths)
        return self._model_for_scoring().score(data, group_by=_SEQUENCE)

    def score_samples(self, X: Any, lengths: Any = None) -> tuple[float, Array]:
        """The total log-likelihood, and each step's posteriors."""
        return self.score(X, lengths), self.predict_proba(X, lengths)

    def predict_proba(self, X: Any, lengths: Any = None) -> Array:
        """They are NaN in a sequence that is impossible."""
        data = self._data(X, lengths)
        return _plain_em.posteriors_of(self._model_for_scoring(), data, group_by=_SEQUENCE)

    def predict(self, X: Any, lengths: Any = None) -> Array:
        if self._algorithm(None) == "map":
            return self.decode(X, lengths)[1]
        return self._viterbi(self._data(X, lengths))[0]

    def decode(
        self, X: Any, lengths: Any = None, algorithm: str | None = None
    ) -> tuple[float, Array]:
        """The path's log-probability, or for "map" the sum of its posteriors; and its states."""
        if self._algorithm(algorithm) == "map":
            posteriors = self.predict_proba(X, lengths)
            return float(posteriors.max(axis=1).sum()), posteriors.argmax(axis=1)
        data = self._data(X, lengths)
        states, is_possible = self._viterbi(data)
        return self._log_probability_of_path(data, states) if is_possible else -math.inf, states

    def sample(
        self, n_samples: int = 1, random_state: Any = None, currstate: int | None = None
    ) -> tuple[Array, Array]:
        """One sequence, and its states. `currstate` is the first."""
        document = self._document(is_for_fit=False)
        if currstate is not None:
            document["initial"] = np.eye(self.n_components)[currstate]
        random = check_random_state(self.random_state if random_state is None else random_state)
        rows, states = _plain_em.sample_with_origins(
            Model(document), n_samples, random.randint(2**31)
        )
        return self._as_emissions(rows), states

    def get_stationary_distribution(self) -> Array:
        values, vectors = np.linalg.eig(np.transpose(self._attribute("transmat_")))
        stationary = vectors[:, values.real.argmax()].real
        return np.asarray(stationary / stationary.sum())

    def aic(self, X: Any, lengths: Any = None) -> float:
        return -2 * self.score(X, lengths) + 2 * sum(self._counts_of_parameters().values())

    def bic(self, X: Any, lengths: Any = None) -> float:
        return -2 * self.score(X, lengths) + sum(self._counts_of_parameters().values()) * math.log(
            len(X)
        )

    @abstractmethod
    def _start_emissions(self, rows: Array, random: np.random.RandomState) -> None: ...

    @abstractmethod
    def _check_against_attributes(self, rows: Array) -> None: ...

    @abstractmethod
    def _states(self, is_for_fit: bool) -> list[Document]: ...

    @abstractmethod
    def _adopt_emissions(self, model: Model) -> None: ...

    def _has_singular_prior(self) -> bool:
        """Whether a covariance can collapse, which hmmlearn refuses and the service floors."""
        return False

    def _as_emissions(self, rows: Array) -> Array:
        return rows.astype(np.int64)

    def _counts_of_parameters(self) -> dict[str, int]:
        return {"s": self.n_components - 1, "t": self.n_components * (self.n_components - 1)}

    def _check_arguments(self) -> None:
        for name, least in (("n_components", 1), ("n_iter", 0)):
            if not isinstance(value := getattr(self, name), Integral) or int(value) < least:
                raise InputError(f"{name} must be a whole number from {least} up, not {value!r}")
        if unknown := set(self.params) - set(self._LETTERS):
            raise InputError(
                f"params has {''.join(sorted(unknown))!r}; use only {''.join(self._LETTERS)!r}"
            )
        # The service scales, and goes over to logs where that would lose anything.
        if self.implementation not in ("log", "scaling"):
            raise InputError(
                f"implementation must be 'log' or 'scaling', not {self.implementation!r}"
            )
        self._algorithm(None)

    def _algorithm(self, given: str | None) -> str:
        if (algorithm := given or self.algorithm) not in ("viterbi", "map"):
            raise InputError(f"algorithm must be 'viterbi' or 'map', not {algorithm!r}")
        return algorithm

    def _check_rows(self, X: Any) -> Array:
        return np.asarray(check_array(X, dtype=np.float64, ensure_all_finite="allow-nan"))

    def _data(self, X: Any, lengths: Any) -> dict[str, Any]:
        rows = self._check_rows(X)
        self._check_against_attributes(rows)
        return _sequences(rows, lengths)

    def _model_for_scoring(self) -> Model:
        settings = ("n_components", "n_features", "covariance_type")
        return _plain_em.model_for_scoring(self, [*self._LETTERS.values()], settings)

    def _log_probability_of_path(self, data: dict[str, Any], states: Array) -> float:
        """The log of p(rows, states): the starts, the transitions, and each state's own rows."""
        document = self._document(is_for_fit=False)
        is_first = np.diff(data[_SEQUENCE], prepend=-1) != 0
        moves = document["transitions"][np.roll(states, 1), states]
        total = np.log(np.where(is_first, document["initial"][states], moves)).sum()
        for k in np.unique(states):
            is_own = states == k
            own = {name: cells[is_own] for name, cells in data.items() if name != _SEQUENCE}
            total += Model(document["states"][k]).score(own)
        return float(total)

    def _viterbi(self, data: dict[str, Any]) -> tuple[Array, bool]:
        """The path, and whether it is possible. If none is, it has the fewest impossible steps."""
        states = np.asarray(self._model_for_scoring().predict(data, group_by=_SEQUENCE))
        if (states >= 0).all():
            return states, True
        near = {
            name: np.where(abs(cells) < _FARTHEST, cells, np.nan) for name, cells in data.items()
        }
        lenient = Model(_without_zeros(self.model_.to_dict())).predict(near, group_by=_SEQUENCE)
        is_ruled_out = np.isin(data[_SEQUENCE], data[_SEQUENCE][states < 0])
        return np.where(is_ruled_out, np.maximum(lenient, 0), states), False

    def _warn_of_overwriting(self) -> None:
        for letter, name in self._LETTERS.items():
            if letter in self.init_params and hasattr(self, name):
                warn(
                    f"{name.lstrip('_')} is set, but is overwritten because init_params has "
                    f"{letter!r}; leave that letter out to start from it"
                )

    def _warn_of_few_rows(self, rows: Array) -> None:
        counts = self._counts_of_parameters()
        free = sum(count for letter, count in counts.items() if letter in self.params)
        if rows.size < free:
            warn(f"{free} free parameters on only {rows.size} values give a degenerate fit")

    def _warn_of_outcome(self, run: _plain_em.EmRun) -> None:
        if self._has_singular_prior():
            run.pass_on_warnings()
        fall = max((a - b for a, b in pairwise(run.log_likelihoods)), default=0)
        if fall > max(self.tol, _HARMLESS_FALL):
            warn(f"the model is not converging: the log-likelihood fell by {fall:.3g}")

    def _adopt(self, model: Model) -> None:
        """What `params` leaves out stays as it was set."""
        held = {
            name: getattr(self, name)
            for letter, name in self._LETTERS.items()
            if letter not in self.params
        }
        self.startprob_ = np.array(model.root.initial)
        self.transmat_ = np.array(model.root.transitions)
        self._adopt_emissions(model)
        for name, value in held.items():
            setattr(self, name, np.asarray(value))

    def _needs_start(self, letter: str) -> bool:
        return letter in self.init_params or not hasattr(self, self._LETTERS[letter])

    def _attribute(self, name: str, shape: tuple[int, ...] | None = None) -> Array:
        if not hasattr(self, name):
            raise NotFittedError(
                f"this {type(self).__name__} has no {name.lstrip('_')}; call fit, or set it"
            )
        value = np.asarray(getattr(self, name), dtype=float)
        if shape is not None and len(shape) == 2 and self.n_components == 1:
            value = np.atleast_2d(value)
        if shape is not None and value.shape != shape:
            raise InputError(f"{name.lstrip('_')} must have the shape {shape}, not {value.shape}")
        return value

    def _probabilities(self, name: str, shape: tuple[int, ...]) -> Array:
        return _plain_em.normalised(name, self._attribute(name, shape))

    def _fixed(self, **letters: str) -> Document:
        fixed = [parameter for parameter, letter in letters.items() if letter not in self.params]
        return {"fixed": fixed} if fixed else {}

    def _document(self, is_for_fit: bool) -> Document:
        count = self.n_components
        document = {
            "family": "hmm",
            "initial": self._probabilities("startprob_", (count,)),
            "transitions": self._probabilities("transmat_", (count, count)),
            "states": self._states(is_for_fit),
        }
        if is_for_fit:
            document |= self._fixed(initial="s", transitions="t")
            document |= dirichlet_prior(
                "startprob_prior", self.startprob_prior, (count,), "initial"
            )
            document |= dirichlet_prior(
                "transmat_prior", self.transmat_prior, (count, count), "transitions"
            )
        return document


def _without_zeros(node: Document) -> Document:
    lifted = {
        name: np.maximum(node[name], _NEXT_TO_IMPOSSIBLE)
        for name in node.keys() & {"initial", "transitions", "probabilities", "rate"}
    }
    children = {
        key: [_without_zeros(child) for child in node[key]]
        for key in node.keys() & {"states", "fields"}
    }
    return node | lifted | children


def _sequences(rows: Array, lengths: Any) -> dict[str, Any]:
    lengths = np.asarray([len(rows)] if lengths is None else lengths)
    if (
        lengths.ndim != 1
        or (lengths % 1 != 0).any()
        or (lengths < 1).any()
        or lengths.sum() != len(rows)
    ):
        raise InputError(
            f"lengths must be positive whole numbers that add up to the {len(rows)} rows of X"
        )
    return _plain_em.columns_of(rows) | {
        _SEQUENCE: np.arange(len(lengths)).repeat(lengths.astype(np.int64))
    }
