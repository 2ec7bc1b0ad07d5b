"""`Groups`, the models of a fit by groups."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, time
from pathlib import Path
from typing import Any

import numpy as np
from typing_extensions import Unpack

from emfold import _options
from emfold._connection import FilePath
from emfold._dataset import Input, Shape, prepare
from emfold._errors import InputError, warn
from emfold._following import Follower
from emfold._grouping import KEYWORDS
from emfold._model import Model
from emfold._scores import Scores
from emfold._stored import StoredModel
from emfold.v1 import fit_pb2, job_pb2


class Groups(Mapping[str, Model]):
    """A Model for each value of a column, keyed by that value's text. It pickles."""

    def __init__(self, document: str | bytes) -> None:
        """From the contents of the model.json that `emfold fit --by` writes."""
        self._stored = StoredModel(document.encode() if isinstance(document, str) else document)
        file = json.loads(document)
        if not isinstance(file, dict) or "groups" not in file:
            raise InputError("this file has one model, and no groups; open it with load_model")
        self.by: str = file["by"]
        self._models = {group["by"]: Model(group["model"]) for group in file["groups"]}
        remembered = file.get("fitted_data", {})
        self._grouping = {name: remembered[name] for name in KEYWORDS if remembered.get(name)}
        # The sums over the groups, and why each group that has no model could not be fitted.
        self.result: fit_pb2.FitResult | None = None
        self.errors: dict[str, str] = {}

    def __getitem__(self, value: object) -> Model:
        """A number, a boolean or a date need not be written as text."""
        for text in _spellings_of(value):
            if text in self._models:
                return self._models[text]
            if text in self.errors:
                raise KeyError(f"{text} could not be fitted: {self.errors[text]}")
        raise KeyError(value)

    def __iter__(self) -> Iterator[str]:
        return iter(self._models)

    def __len__(self) -> int:
        return len(self._models)

    def __repr__(self) -> str:
        return f"<emfold.Groups: {len(self)} by {self.by!r}>"

    def save(self, path: FilePath) -> None:
        """Writes one model.json for all the groups, whole or not at all."""
        self._stored.save(path)

    def predict(self, data: Any, **options: Unpack[_options.ScoreOptions]) -> Any:
        """As in Model, under each row's own group. It is -1 if there is no model for that."""
        return self._scores(data, options).components()

    def score_rows(
        self, data: Any, *, keep: Sequence[str] = (), **options: Unpack[_options.ScoreOptions]
    ) -> Any:
        """As in Model. There are as many posteriors as the largest model has."""
        return self._scores(data, options, [keep] if isinstance(keep, str) else keep).table()

    def score(
        self, data: Any, *, weights: Any = None, **options: Unpack[_options.JobOptions]
    ) -> float:
        """The total log-likelihood of the rows whose groups have a model."""
        _options.check(options, _options.JobOptions)
        totals, _ = self._stored.run_score(self._input(data, options, weights), options, None)
        return totals.log_likelihood if totals.HasField("log_likelihood") else -math.inf

    def _input(self, data: Any, options: Mapping[str, object], weights: Any = None) -> Input:
        lists = next(iter(self.values()))._usual
        return prepare(data, options, weights, usual=replace(lists, keywords=self._grouping))

    def _scores(self, data: Any, options: Mapping[str, object], keep: Sequence[str] = ()) -> Scores:
        _options.check(options, _options.ScoreOptions)
        rows = self._input(data, options)
        wanted = _options.score_options(options)
        wanted.keep_columns.extend(keep)
        return Scores(self._stored.run_score(rows, options, wanted)[1], rows.shape())


def _spellings_of(value: object) -> Iterator[str]:
    yield str(value)
    if isinstance(value, bool | np.bool_):
        yield str(value).lower()
    if isinstance(value, float) and value.is_integer():
        yield str(int(value))
    if isinstance(value, datetime):
        yield value.isoformat()
        if value.time() == time():
            yield str(value.date())


def groups_of(follower: Follower, shape: Shape | None, is_kept: bool = True) -> Groups:
    """From a fit by groups that has succeeded. `is_kept` is as for `model_of`."""
    connection, result = follower.connection, follower.job.fit
    groups = Groups(connection.export_model(result.model))
    groups._stored = StoredModel(groups._stored.text, connection, result.model)
    groups.result = result
    request = job_pb2.ListGroupsRequest(model=result.model)
    for batch in connection.channel.read_all(
        "ListGroups", request, job_pb2.ListGroupsResponse, lambda part: part.groups
    ):
        for group in batch:
            if group.HasField("error"):
                groups.errors[group.by] = group.error.message
            else:
                groups[group.by].result = group.fit
    if shape is not None:
        for model in groups.values():
            model._remember(shape)
    if not is_kept:
        connection.discard("job", follower.job.id)
        groups._stored.discard_with_self(connection)
    for warning in result.warnings:
        warn(warning)
    return groups


def load_groups(path: FilePath) -> Groups:
    """Opens the model.json of a fit by groups. Each model is checked on first use."""
    return Groups(Path(path).expanduser().read_bytes())
