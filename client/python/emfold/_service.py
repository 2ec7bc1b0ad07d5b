"""The package's entry points: `fit`, `connect`, `use`, and the `Service` class."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from typing_extensions import Self, Unpack

from emfold import _options
from emfold._connection import (
    Connection,
    FilePath,
    access_to,
    choose_default,
    default_connection,
    new_request_id,
    start_private,
)
from emfold._dataset import GIVEN_WEIGHTS, Dataset, Input, loaded, prepare, upload
from emfold._errors import InputError, warn
from emfold._following import Follower, submit
from emfold._grouping import Grouping
from emfold._groups import Groups, groups_of
from emfold._job import Job
from emfold._model import Model, fetch_model, model_of
from emfold._sources import paths_in, read
from emfold._spec import Spec
from emfold.v1 import dataset_pb2, job_pb2, model_pb2, status_pb2


class Service:
    """From `connect`. Threads may share it, and calls carry on when it has restarted."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @property
    def address(self) -> str:
        return self._connection.address

    def close(self) -> None:
        """Stops a private service. On a running one, jobs carry on."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<emfold.Service {self.address}>"

    def status(self) -> status_pb2.ServiceStatus:
        return self._connection.status()

    def upload(
        self,
        data: Any,
        name: str = "",
        *,
        replace: bool = False,
        append: bool = False,
        **options: Unpack[_options.Reading],
    ) -> Dataset:
        """Makes rows resident. Without a name they go when their first jobs have finished."""
        _options.check(options, _options.Reading)
        return upload(
            self._connection, read(data, _options.read_options(options)), name, replace, append
        )

    def load(
        self,
        paths: str | Sequence[str],
        name: str = "",
        *,
        replace: bool = False,
        append: bool = False,
        **options: Unpack[_options.Reading],
    ) -> Dataset:
        """The same for files or patterns under the service's --data-root, which the ranks read."""
        _options.check(options, _options.Reading)
        request = dataset_pb2.LoadDatasetRequest(
            paths=paths_in(paths),
            name=name,
            replace=replace,
            append=append,
            read_options=_options.read_options(options),
            request_id=new_request_id(),
        )
        info = self._connection.channel.call("LoadDataset", request, dataset_pb2.Dataset)
        return loaded(self._connection, info)

    def submit(
        self,
        data: Any,
        spec: str | Spec | None = None,
        *,
        weights: Any = None,
        labels: Any = None,
        init_from: Model | None = None,
        validation: Any = None,
        name: str = "",
        request_id: str = "",
        **options: Unpack[_options.FitOptions],
    ) -> Job[Model]:
        """Queues what `emfold.fit` does. A repeated `request_id` finds its first job."""
        _options.check(options, _options.FitOptions)
        rows = prepare(
            data, options, weights, labels, usual=init_from._usual if init_from else None
        )
        request = job_pb2.SubmitFitRequest(model_name=name, request_id=request_id)
        return Job(
            submit_fit(self._connection, request, rows, spec, options, init_from, validation), rows
        )

    def submit_update(
        self,
        data: Any,
        model: Model,
        *,
        weights: Any = None,
        labels: Any = None,
        name: str = "",
        **options: Unpack[_options.UpdateOptions],
    ) -> Job[Model]:
        """Queues what `Model.update` does."""
        _options.check(options, _options.UpdateOptions)
        rows = model._input(data, options, weights, labels)
        return Job(model._submit_update(self._connection, rows, name, options), rows)

    def submit_score(
        self,
        data: Any,
        model: Model,
        *,
        weights: Any = None,
        keep_rows: bool = False,
        **options: Unpack[_options.ScoreOptions],
    ) -> Job[job_pb2.ScoreResult]:
        """Queues a score. With `keep_rows`, the job's `rows` has each row's result."""
        _options.check(options, _options.ScoreOptions)
        rows = model._input(data, options, weights)
        request = job_pb2.SubmitScoreRequest(
            keep_rows=keep_rows,
            options=_options.score_options(options),
            scheduling=_options.scheduling(options),
        )
        return Job(model._stored.submit(self._connection, rows, request), rows)

    def dataset(self, key: str) -> Dataset:
        """By name or id."""
        request = dataset_pb2.GetDatasetRequest(dataset=key.removeprefix("@"))
        return Dataset(
            self._connection,
            self._connection.channel.call("GetDataset", request, dataset_pb2.Dataset),
        )

    def datasets(self) -> list[Dataset]:
        request, response = dataset_pb2.ListDatasetsRequest(), dataset_pb2.ListDatasetsResponse
        return [
            Dataset(self._connection, info)
            for info in self._connection.list_all("ListDatasets", request, response, "datasets")
        ]

    def job(self, key: str) -> Job[Any]:
        """By id. Ctrl-C while waiting for it leaves it running."""
        info = self._connection.channel.call("GetJob", job_pb2.GetJobRequest(job=key), job_pb2.Job)
        return Job(Follower(self._connection, info, is_owned=False))

    def jobs(self) -> list[Job[Any]]:
        infos = self._connection.list_all(
            "ListJobs", job_pb2.ListJobsRequest(), job_pb2.ListJobsResponse, "jobs"
        )
        return [Job(Follower(self._connection, info, is_owned=False)) for info in infos]

    def model(self, key: str) -> Model:
        """By name or id."""
        info = self._connection.channel.call(
            "GetModel", model_pb2.GetModelRequest(model=key), model_pb2.Model
        )
        if info.by_column:
            raise InputError(f"{key!r} has a model for each group; fetch it with groups()")
        return fetch_model(self._connection, info.id)

    def groups(self, key: str) -> Groups:
        """The models of a fit by groups, by its name or id."""
        return Groups(self._connection.export_model(key))

    def models(self) -> list[model_pb2.Model]:
        """Their ids, names and summaries."""
        self._connection.sweep()
        return list(
            self._connection.list_all(
                "ListModels", model_pb2.ListModelsRequest(), model_pb2.ListModelsResponse, "models"
            )
        )

    def import_model(self, model: Model, name: str = "") -> Model:
        """Keeps a copy on this service, and returns that. A model that had the name stays."""
        info = self._connection.import_model(model._stored.text, name)
        if info.replaced:
            warn(
                f"the name {name!r} was in use; the model that it replaced stays as "
                f"{info.replaced} until it is deleted"
            )
        return fetch_model(self._connection, info.id)

    def delete_model(self, key: str) -> None:
        self._connection.delete("model", key)


def submit_fit(
    connection: Connection,
    request: job_pb2.SubmitFitRequest,
    rows: Input,
    spec: str | Spec | None,
    options: Mapping[str, object],
    init_from: Model | None = None,
    validation: Any = None,
) -> Follower:
    def with_start(model: str) -> job_pb2.Job:
        request.init_from = model
        return submit(connection, request)

    if spec is not None:
        if not isinstance(spec, str | Spec):
            raise InputError(
                f"a model is text such as 'mixture(3, gaussian(*))', or a Spec, not {spec!r}"
            )
        request.spec_text = str(spec)
    if validation is not None and rows.weights == GIVEN_WEIGHTS:
        raise InputError("with validation=, weights must name a column that both tables have")
    request.weight_column, request.label_column = rows.weights, rows.labels
    request.exclude_columns.extend(_options.excluded_columns(options))
    request.options.CopyFrom(_options.fit_options(options))
    request.scheduling.CopyFrom(_options.scheduling(options))
    with ExitStack() as uploads:
        request.dataset = uploads.enter_context(rows.on(connection))
        if validation is not None:
            is_resident = isinstance(validation, Dataset)
            usual = Grouping(_options.grouping_of(rows.options))
            held_out = prepare(validation, {} if is_resident else options, usual=usual)
            request.validation_dataset = uploads.enter_context(held_out.on(connection))
        return Follower(
            connection,
            init_from._stored.use(connection, with_start)
            if init_from
            else submit(connection, request),
        )


def fit(
    data: Any,
    spec: str | Spec | None = None,
    *,
    weights: Any = None,
    labels: Any = None,
    init_from: Model | None = None,
    validation: Any = None,
    name: str = "",
    progress: bool | None = None,
    **options: Unpack[_options.FitOptions],
) -> Model:
    """Fits a model, by default `auto`. Ctrl-C cancels it.

    `data` is a pandas or Polars frame, an Arrow table, a NumPy array (whose columns are x0, x1...),
    a dictionary of columns, paths or a Dataset. `weights` and `labels` name a column, or are one.
    The other keywords are the flags of `emfold fit`, as in `group_by="user"` or `restarts=20`.

    It runs on a Dataset's own service, or the one given to `use`, or that in EMFOLD_SERVER, or else
    a private one, which starts once and stops when Python does.
    """
    _options.check(options, _options.FitOptions)
    rows = prepare(data, options, weights, labels, usual=init_from._usual if init_from else None)
    connection = data._connection if isinstance(data, Dataset) else default_connection()
    follower = submit_fit(
        connection,
        job_pb2.SubmitFitRequest(model_name=name),
        rows,
        spec,
        options,
        init_from,
        validation,
    )
    follower.wait(shows_bar=progress)
    return model_of(follower, rows.shape(), is_kept=bool(name) or connection.private is None)


def fit_by(
    data: Any,
    by: str,
    spec: str | Spec | None = None,
    *,
    weights: Any = None,
    labels: Any = None,
    name: str = "",
    progress: bool | None = None,
    **options: Unpack[_options.FitOptions],
) -> Groups:
    """Fits a model for each value of the column `by`, in one job. The rest is as in `fit`."""
    _options.check(options, _options.FitOptions)
    if not isinstance(by, str) or not by:
        raise InputError(f"by is the name of one column, not {by!r}")
    rows = prepare(data, options, weights, labels)
    connection = data._connection if isinstance(data, Dataset) else default_connection()
    request = job_pb2.SubmitFitRequest(model_name=name, by_column=by)
    follower = submit_fit(connection, request, rows, spec, options)
    follower.wait(shows_bar=progress)
    return groups_of(follower, rows.shape(), is_kept=bool(name) or connection.private is None)


def connect(
    address: str | None = None,
    *,
    token: str | None = None,
    token_file: FilePath | None = None,
    tls: bool = False,
    ca_file: FilePath | None = None,
    client_cert: FilePath | None = None,
    client_key: FilePath | None = None,
    plaintext_token: bool = False,
    wait: float | None = None,
    ranks: int | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
    scratch_dir: FilePath | None = None,
) -> Service:
    """Connects to HOST:PORT, or to EMFOLD_SERVER, or else starts a private service of its own.

    A token for another machine turns TLS on, unless `plaintext_token` is set. Calls wait five
    minutes for a service that restarts, or `wait` seconds, which also applies to one that has not
    answered yet. `ranks`, `threads` and `memory_limit` ask for a private service of that size,
    and `scratch_dir` gives it a folder for the rows that do not fit.
    """
    sizes = {
        "--ranks": ranks,
        "--threads": threads,
        "--memory-limit": memory_limit,
        "--scratch-dir": scratch_dir,
    }
    flags = [f"{flag}={size}" for flag, size in sizes.items() if size is not None]
    if flags and address:
        raise InputError(
            "ranks, threads, memory_limit and scratch_dir are for a private service; "
            "give no address"
        )
    if flags or not (address := address or os.environ.get("EMFOLD_SERVER")):
        if any((token, token_file, tls, ca_file, client_cert, client_key)):
            raise InputError("a private service takes no token or TLS; give an address")
        return Service(start_private(flags))
    access = access_to(
        address,
        token=token,
        token_file=token_file,
        tls=tls,
        ca_file=ca_file,
        client_cert=client_cert,
        client_key=client_key,
        plaintext_token=plaintext_token,
    )
    return Service(Connection(address, access, wait))


def use(service: Service | None) -> None:
    """Makes `fit` and the estimators run on this service, for as long as it is open.

    That holds in the workers of joblib and multiprocessing too, as under `n_jobs=2`.
    """
    choose_default(None if service is None else service._connection)
