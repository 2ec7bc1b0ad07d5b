"""`Model`, a fitted model with the methods that use it, and the ways to get one."""

import json
import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from google.protobuf.message import Message
from typing_extensions import Unpack

from emfold import (
    _criteria,
    _forecast,
    _imputing,
    _local,
    _options,
    _plain_summary,
    _restoring,
    _uncertainty,
)
from emfold._coefficients import table_of
from emfold._columns import Array, ColumnType, decode, for_caller
from emfold._connection import Connection, FilePath, default_connection
from emfold._dataset import Dataset, Input, Shape, prepare
from emfold._errors import EmfoldError, InputError, UnavailableError, warn
from emfold._estimates import table_of_estimates
from emfold._following import Follower
from emfold._frames import Mappings, NumPy
from emfold._grouping import KEYWORDS, Grouping
from emfold._nodes import Node, count_of, covariates_of, depth_of, flatten, leaves, outline
from emfold._scores import Scores
from emfold._sources import Origin, Source, paths_in
from emfold._stored import StoredModel, score_here
from emfold._summary import Paragraph, Summary, blocks_of
from emfold.v1 import fit_pb2, histogram_pb2, job_pb2, model_pb2, summary_pb2

if TYPE_CHECKING:
    from matplotlib.figure import Figure

R = TypeVar("R", bound=Message)

_SHAPE_OF_MATRIX = Shape(Origin(NumPy()))


class Model:
    """A model with every parameter. It pickles, and outlives the service that fitted it.

    Its methods take any data that `fit` does, group it as the fitted data was unless told
    otherwise, and answer in its form, with its index.
    """

    # Of the fitted data's columns of labels, if that was a table in this process.
    _label_types: Mapping[str, ColumnType] = {}
    # What its service showed of it, kept so that showing it again needs no service.
    _kept_summary: summary_pb2.Summary | None = None
    _kept_plots: summary_pb2.Summary | None = None

    def __init__(self, document: Mapping[str, Any] | str | bytes) -> None:
        """From the contents of a model.json. They are checked on first use."""
        if isinstance(document, Mapping):
            document = json.dumps(
                {"format": "emfold-model", "version": 1, **document},
                default=lambda array: array.tolist(),
            )
        self._stored = StoredModel(document.encode() if isinstance(document, str) else document)
        # Where it came from, if that was a service.
        self.id = ""
        self.result: fit_pb2.FitResult | job_pb2.UpdateResult | None = None
        self.history: dict[str, Array] = {}
        self._histograms: histogram_pb2.Histograms | None = None
        self._grouping: dict[str, Any] = {}
        self._library = Mappings()

    @cached_property
    def root(self) -> Node:
        """The top of its tree."""
        return Node(self.to_dict())

    @cached_property
    def parameters(self) -> dict[str, Array]:
        """Such as "weights" and "age.mean", with the components along the first axis."""
        return flatten(self.root)

    @cached_property
    def standard_errors(self) -> dict[str, Array] | None:
        """Keyed like `parameters`, with NaN where there is none. None unless its fit found them."""
        return _uncertainty.arrays(self.to_dict(), "standard_errors")

    @cached_property
    def lower(self) -> dict[str, Array] | None:
        """The lower ends of the confidence intervals, like `standard_errors`."""
        return _uncertainty.arrays(self.to_dict(), "lower")

    @cached_property
    def upper(self) -> dict[str, Array] | None:
        """The upper ends of the confidence intervals, like `standard_errors`."""
        return _uncertainty.arrays(self.to_dict(), "upper")

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for leaf in leaves(self.root) for column in leaf.columns))

    @property
    def n_components(self) -> int:
        """The components, states or topics at its top; 1 if it has none."""
        return count_of(self.root)

    @property
    def log_likelihood(self) -> float | None:
        """Of the fitted data, or of an update's batch."""
        return None if self.result is None else self.result.log_likelihood

    @property
    def bic(self) -> float | None:
        return self.result.bic if isinstance(self.result, fit_pb2.FitResult) else None

    @property
    def effective_rows(self) -> float | None:
        """The n of its criteria: the count of rows, except under sampling weights."""
        return self.result.effective_rows if isinstance(self.result, fit_pb2.FitResult) else None

    @property
    def left_out(self) -> float | None:
        """The weighted count of the observations that lacked a predictor of a mixture."""
        return self.result.left_out if isinstance(self.result, fit_pb2.FitResult) else None

    @property
    def warnings(self) -> list[str]:
        return [] if self.result is None else list(self.result.warnings)

    def coefficients(self) -> Any:
        """A table with a row for each intercept and coefficient, in the form of the fitted data."""
        return self._library.table(table_of(self.to_dict()))

    def criteria(self) -> Any:
        """A table with a row for each model that was tried: AIC, BIC, entropy and so on."""
        fit = self.result
        if not isinstance(fit, fit_pb2.FitResult) or not (
            fit.candidates or fit.HasField("criteria")
        ):
            raise InputError("only a model that has just been fitted has criteria; fit it again")
        return self._library.table(_criteria.criteria_of(fit, self.n_components))

    def goodness_of_fit(self) -> dict[str, float | None]:
        """For latent classes: "g2", "chi2" and "df", and the "complete_rows" that they use."""
        return _criteria.statistics_of(self._goodness())

    def bivariate_residuals(self) -> Any:
        """For latent classes: a table with a row for each pair of items."""
        return self._library.table(_criteria.residuals_of(self._goodness()))

    def _goodness(self) -> fit_pb2.GoodnessOfFit:
        fit = self.result
        if not isinstance(fit, fit_pb2.FitResult) or not fit.HasField("goodness_of_fit"):
            raise InputError(
                "goodness of fit comes with the fit of a mixture of 2 to 100 categorical or "
                "bernoulli items; compare other models by criteria()"
            )
        return fit.goodness_of_fit

    def to_dict(self) -> dict[str, Any]:
        """The contents of its model.json."""
        document = dict(json.loads(self._stored.text))
        if "groups" in document:
            raise InputError("this file has a model for each group; open it with load_groups")
        return document

    def estimates(self) -> Any:
        """A table with a row for each value, with its standard error and interval, or NaN."""
        return self._library.table(table_of_estimates(self.to_dict()))

    def save(self, path: FilePath) -> None:
        """Writes a model.json, whole or not at all."""
        self._stored.save(path)

    def predict(self, data: Any, **options: Unpack[_options.ScoreOptions]) -> Any:
        """Each observation's likeliest component, or an HMM's Viterbi path. -1 is impossible."""
        return self._scores(data, options, fields=["component"]).components()

    def predict_proba(self, data: Any, **options: Unpack[_options.ScoreOptions]) -> Any:
        """The posteriors of each observation, or under an HMM of each step."""
        return self._scores(data, options, fields=["posteriors"]).posteriors()

    def score_samples(self, data: Any, **options: Unpack[_options.ScoreOptions]) -> Any:
        """Each observation's log-density, or under an HMM each step's given the earlier ones."""
        return self._scores(data, options, fields=["log_density"]).log_densities()

    def score_rows(
        self,
        data: Any,
        *,
        keep: str | Sequence[str] = (),
        expected: str | Sequence[str] = (),
        **options: Unpack[_options.ScoreOptions],
    ) -> Any:
        """All three in one table, with each row's status and the columns that `keep` names.

        For each of `expected` it has the column's mean, or likeliest label, given the other cells.
        """
        scores = self._scores(data, options, _listed(keep), _listed(expected))
        return scores.table(
            {} if _is_elsewhere(data) else dict(scores.origin.library.columns(data))
        )

    def score(
        self, data: Any, *, weights: Any = None, **options: Unpack[_options.JobOptions]
    ) -> float:
        """The total log-likelihood, which is -inf if any observation is impossible."""
        _options.check(options, _options.JobOptions)
        totals = self._stored.score_total(self._input(data, options, weights), options)
        return totals.log_likelihood if totals.HasField("log_likelihood") else -math.inf

    def impute(
        self,
        data: Any,
        *,
        draws: int | None = None,
        seed: int = 0,
        **options: Unpack[_options.JobOptions],
    ) -> Any:
        """A copy of the data, with the missing cells of the model's columns filled in.

        With `draws`, that many copies in one table, numbered from 1 in a last column, `draw`. Their
        cells are drawn at random from the conditional distributions.
        """
        _options.check(options, _options.JobOptions)
        rows = (
            prepare(data, options, usual=self._usual)
            if _is_elsewhere(data)
            else self._input(data, options)
        )
        wanted = model_pb2.ScoreOptions(impute=True, draws=draws, seed=seed)
        _, parts = self._stored.run_score(rows, options, wanted)
        tables = [part.imputed for part in parts]
        if isinstance(rows.rows, Source) and rows.rows.columns is not None:
            return _imputing.fill(data, rows.rows.columns, tables, draws)
        columns = {name: for_caller(column) for name, column in decode(tables).items()}
        return rows.origin.library.table(columns, rows.origin.index if draws is None else None)

    def forecast(
        self,
        data: Any,
        ahead: int,
        *,
        level: float = 0.95,
        future: Any = None,
        seed: int = 0,
        **options: Unpack[_options.JobOptions],
    ) -> Any:
        """A row for each sequence and step ahead. `future` holds the predictors of those steps."""
        _options.check(options, _options.JobOptions)
        rows = self._input(data, options)
        wanted = model_pb2.ForecastOptions(steps=ahead, level=level, seed=seed)
        library = self._library if _is_elsewhere(data) else rows.origin.library
        return library.table(_forecast.run(self._stored, rows, wanted, future, options))

    def plot_forecast(
        self,
        data: Any,
        ahead: int,
        *,
        level: float = 0.95,
        future: Any = None,
        seed: int = 0,
        column: str | Sequence[str] = (),
        **options: Unpack[_options.JobOptions],
    ) -> "Figure":
        """The forecast of the first few sequences, as a matplotlib figure of fan charts."""
        _options.check(options, _options.JobOptions)
        rows = self._input(data, options)
        wanted = model_pb2.ForecastOptions(steps=ahead, level=level, seed=seed)
        table = _forecast.run(self._stored, rows, wanted, future, options)
        return _forecast.plot(table, rows, level, _listed(column))

    def sample(
        self, rows: int, *, seed: int = 0, length: int | None = None, as_lists: bool = False
    ) -> Any:
        """Random rows, in the form of the fitted data. A sequence is many rows, or one list."""
        connection = self._stored.connection_for()

        def draw(model: str) -> list[Any]:
            request = model_pb2.SampleRequest(
                model=model, rows=rows, seed=seed, length=length, as_lists=as_lists
            )
            return connection.channel.read_all(
                "Sample", request, model_pb2.SampleResponse, lambda part: part.rows
            )

        tables = self._stored.use(connection, draw)
        return _restoring.as_sample(tables, self._library, self._label_types)

    def update(
        self,
        data: Any,
        *,
        weights: Any = None,
        labels: Any = None,
        name: str = "",
        **options: Unpack[_options.UpdateOptions],
    ) -> "Model":
        """A new model, with this batch folded in by online EM."""
        _options.check(options, _options.UpdateOptions)
        rows = self._input(data, options, weights, labels)
        follower = self._submit_update(self._stored.connection_for(rows), rows, name, options)
        follower.wait()
        return model_of(
            follower, rows.shape(), is_kept=bool(name) or follower.connection.private is None
        )

    def statistics(
        self, data: Any, *, weights: Any = None, **options: Unpack[_options.Reading]
    ) -> model_pb2.AccumulateResponse:
        """The expected sufficient statistics of the data: one E-step, and no M-step."""
        request = model_pb2.AccumulateRequest()
        return self._between_rounds(
            "Accumulate",
            request,
            model_pb2.AccumulateResponse,
            self._input(data, _checked(options), weights),
        )

    def histograms(
        self,
        data: Any = None,
        *,
        columns: str | Sequence[str] = (),
        weights: Any = None,
        **options: Unpack[_options.Parsing],
    ) -> histogram_pb2.Histograms:
        """The model against the data, binned by the service. By default it is the fitted data."""
        columns = _listed(columns)
        _check_has_data(data, weights, options)
        if data is not None:
            request = histogram_pb2.BinDatasetRequest(columns=columns)
            return self._between_rounds(
                "BinDataset",
                request,
                histogram_pb2.Histograms,
                self._input(data, _checked(options), weights),
            )
        kept = {each.column: each for each in self._histograms.columns} if self._histograms else {}
        if not kept or not set(columns) <= kept.keys():
            raise InputError("this model has kept no histograms of those columns; pass the data")
        return histogram_pb2.Histograms(columns=[kept[column] for column in columns or kept])

    def summary(self) -> Summary:
        """The main parameters, with a column for each component."""
        if self._kept_summary is None:
            with suppress(UnavailableError):
                fit = _plain_summary.of_result(self.result)
                return Summary([*blocks_of(self._summarise()), fit, self._warning_lines()])
        return self._summary_without_service()

    def plot(
        self,
        data: Any = None,
        kind: str | Sequence[str] | None = None,
        *,
        columns: str | Sequence[str] = (),
        weights: Any = None,
        **options: Unpack[_options.Parsing],
    ) -> "Figure":
        """A matplotlib figure, by default of every kind that applies to it and the data."""
        try:
            from emfold._plots import plot
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(
                "plotting needs matplotlib; run `pip install matplotlib`", name=error.name
            ) from error
        _check_has_data(data, weights, options)
        return plot(
            self,
            data,
            [kind] if isinstance(kind, str) else kind,
            _listed(columns),
            weights,
            _checked(options),
        )

    def __repr__(self) -> str:
        return f"<emfold.Model {outline(self.root)}>"

    def _repr_html_(self) -> str | None:
        try:
            return self._summary_without_service()._repr_html_()
        except (ValueError, LookupError, TypeError, AttributeError):
            # No service has checked the document, which may be any bytes.
            return None

    def _summary_without_service(self) -> Summary:
        blocks = (
            _plain_summary.of_model(self.root, self.result)
            if self._kept_summary is None
            else blocks_of(self._kept_summary)
        )
        return Summary([*blocks, self._warning_lines()])

    def _warning_lines(self) -> Paragraph:
        return Paragraph([f"Warning: {warning}" for warning in self.warnings])

    def _keep_summaries(self, connection: Connection, job: str = "") -> None:
        """The model is whole without them, so a service that cannot give them is no error."""
        with suppress(EmfoldError):
            self._kept_summary = _get_summary(connection, job=job, model=self.id)
            plots = _get_summary(connection, job=job, model=self.id, view="VIEW_PLOTS")
            # Charts over rows are the largest, and drawing the rows takes a service anyway.
            for block in (block for section in plots.sections for block in section.blocks):
                if block.chart.rows:
                    block.chart.ClearField("series")
            # A copy frees the memory of what was cleared.
            self._kept_plots = summary_pb2.Summary.FromString(plots.SerializeToString())

    @cached_property
    def _usual(self) -> Grouping:
        """How its own data was read."""
        stored = self.to_dict().get("fitted_data", {})
        keywords = {name: stored[name] for name in KEYWORDS if stored.get(name)}
        return Grouping(keywords | self._grouping, self.columns if depth_of(self.root) == 1 else ())

    def _summarise(self, data: Any = None, **fields: Any) -> summary_pb2.Summary:
        """Asks the service that holds the data, if one does, so that no other has to start."""
        is_resident = isinstance(data, Dataset)
        connection = data._connection if is_resident else self._stored.connection_for()
        return self._stored.use(
            connection, lambda key: _get_summary(connection, model=key, **fields)
        )

    def _remember(self, shape: Shape) -> None:
        """Notes the form of the data that it was fitted to."""
        self._grouping, self._library = shape.grouping, shape.origin.library
        self._label_types = {
            column: shape.origin.types[column]
            for leaf in leaves(self.root)
            if leaf.categories or leaf.family == "bernoulli"
            for column in leaf.columns
            if column in shape.origin.types
        }

    def _input(
        self,
        data: Any,
        options: Mapping[str, object],
        weights: Any = None,
        labels: Any = None,
        keep: Sequence[str] = (),
    ) -> Input:
        wanted = [*self.columns, *covariates_of(self.root), *keep]
        return prepare(data, options, weights, labels, wanted, self._usual)

    def _scores(
        self,
        data: Any,
        options: Mapping[str, object],
        keep: Sequence[str] = (),
        expected: Sequence[str] = (),
        fields: Collection[str] = (),
    ) -> Scores:
        is_plain = not options and not keep and not expected and self._reads_whole_matrix(data)
        if is_plain and (scorer := self._stored.local_scorer()) is not None:
            return score_here(scorer, _local.request_for_matrix(data), _SHAPE_OF_MATRIX, fields)
        _options.check(options, _options.ScoreOptions)
        return self._stored.score_rows(
            self._input(data, options, keep=keep),
            options,
            self.n_components,
            keep,
            expected,
            fields,
        )

    def _reads_whole_matrix(self, data: Any) -> bool:
        """Whether the data is an array of doubles with just its columns, and needs no preparing."""
        return (
            type(data) is np.ndarray
            and data.shape[1:] == (self._width_of_matrix,)
            and data.dtype == float
            and len(data) > 0
        )

    @cached_property
    def _width_of_matrix(self) -> int | None:
        """How many columns it has, if they are x0, x1 and so on, and its rows are not grouped."""
        read = {*self.columns, *covariates_of(self.root)}
        names = {f"x{j}" for j in range(len(read))}
        return len(names) if read == names and not self._usual.keywords else None

    def _submit_update(
        self, connection: Connection, rows: Input, name: str, options: Mapping[str, object]
    ) -> Follower:
        request = job_pb2.SubmitUpdateRequest(
            label_column=rows.labels,
            model_name=name,
            blending=_options.blending(options),
            scheduling=_options.scheduling(options),
        )
        return self._stored.submit(connection, rows, request)

    def _between_rounds(self, method: str, request: Any, response: type[R], rows: Input) -> R:
        connection = self._stored.connection_for(rows)

        def call(model: str) -> R:
            request.model, request.weight_column = model, rows.weights
            return connection.channel.call(method, request, response)

        with rows.on(connection, is_for_job=False) as request.dataset:
            return self._stored.use(connection, call)


def _get_summary(connection: Connection, **fields: Any) -> summary_pb2.Summary:
    request = summary_pb2.GetSummaryRequest(**fields)
    return connection.channel.call("GetSummary", request, summary_pb2.Summary)


def _checked(options: Mapping[str, Any]) -> Mapping[str, Any]:
    _options.check(options, _options.Reading)
    return options


def _check_has_data(data: Any, weights: Any, options: Mapping[str, Any]) -> None:
    if data is None and (weights is not None or _options.given(options, _options.Reading)):
        raise InputError("weights and options for reading apply to data; pass the data too")


def _listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _is_elsewhere(data: object) -> bool:
    return isinstance(data, Dataset) or paths_in(data) is not None


def load_model(path: FilePath) -> Model:
    """Opens a model.json, which the service checks."""
    connection = default_connection()
    info = connection.import_model(Path(path).expanduser().read_bytes())
    if info.by_column:
        connection.discard("model", info.id)
        raise InputError("this file has a model for each group; open it with load_groups")
    model = fetch_model(connection, info.id)
    model._stored.discard_with_self(connection)
    return model


def fetch_model(connection: Connection, key: str) -> Model:
    model = _export(connection, key)
    model._keep_summaries(connection)
    return model


def _export(connection: Connection, key: str) -> Model:
    text = connection.export_model(key)
    model = Model(text)
    model._stored, model.id = StoredModel(text, connection, key), key
    return model


def model_of(
    follower: Follower, shape: Shape | None, is_kept: bool = True, is_for_estimator: bool = False
) -> Model:
    """From a fit or an update that has succeeded. Unless it is kept, the job goes now, and the
    service's copy of the model goes with the Python object. An estimator's model has no summaries
    or histograms, and the estimator chooses among its warnings."""
    connection, job = follower.connection, follower.job
    result = job.fit if job.HasField("fit") else job.update
    model = _export(connection, result.model)
    model.result = result
    if job.HasField("fit"):
        model.history = follower.history()
    if not is_for_estimator:
        model._keep_summaries(connection, job.id)
    if job.HasField("fit") and not is_for_estimator:
        with suppress(EmfoldError):
            request = histogram_pb2.GetHistogramsRequest(job=job.id)
            kept = connection.channel.call("GetHistograms", request, histogram_pb2.Histograms)
            # Not the report's rows, or a pickled model would hold some of the data.
            model._histograms = histogram_pb2.Histograms(columns=kept.columns)
    if shape is not None:
        model._remember(shape)
    if not is_kept:
        connection.discard("job", job.id)
        model._stored.discard_with_self(connection)
    for warning in () if is_for_estimator else result.warnings:
        warn(warning)
    return model
