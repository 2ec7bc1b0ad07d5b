"""Any nesting of any families keeps the promises."""

import itertools
import json
import random

import numpy as np
import pytest
from harness import serve, write_csv

ROWS = 400
SCALARS = {
    "real": ["gaussian", "student_t"],
    "angle": ["von_mises"],
    "positive": ["gamma", "lognormal", "exponential", "inverse_gaussian", "weibull"],
    "share": ["beta"],
    "count": ["poisson", "negative_binomial", "geometric"],
    "bit": ["bernoulli", "categorical"],
}


class RandomModel:
    """A spec, and a table with hidden groups and blank cells that suits it."""

    def __init__(self, seed):
        self.choices = random.Random(seed)
        self.draws = np.random.default_rng(seed)
        self.table = {}
        self.spec = f"mixture(2, record({self.node(2)}, {self.node(1)}))"

    def column(self, kind):
        group = self.draws.integers(3, size=ROWS)
        values = {
            "real": self.draws.standard_t(5, ROWS) + 3 * group,
            "angle": self.draws.vonmises(2 * group, 4),
            "positive": self.draws.gamma(2, 1 + 3 * group),
            "share": self.draws.beta(1 + 3 * group, 3),
            "count": self.draws.poisson(1 + 4 * group),
            "bit": self.draws.random(ROWS) < 0.2 + 0.3 * group,
        }[kind]
        name = f"c{len(self.table)}"
        self.table[name] = np.where(self.draws.random(ROWS) < 0.15, np.nan, values)
        return name

    def node(self, depth):
        shape = self.choices.choice(
            ["scalar", "vector", "unlike", "zeros", *["nested"] * 3 * depth]
        )
        if shape == "nested":
            wrapping = self.choices.choice(["mixture(2, {})", "optional({})", "record({}, {})"])
            return wrapping.format(*(self.node(depth - 1) for _ in range(wrapping.count("{}"))))
        if shape == "vector":
            columns = ", ".join(self.column("real") for _ in range(3))
            forms = [
                "mvn({})",
                "mvn({}, tie=[covariance])",
                "mvn({}, form=diagonal)",
                "multivariate_t({})",
            ]
            return self.choices.choice(forms).format(columns)
        kind = "count" if shape == "zeros" else self.choices.choice(list(SCALARS))
        name = self.column(kind)
        first, second = (f"{self.choices.choice(SCALARS[kind])}({name})" for _ in range(2))
        return {
            "scalar": first,
            "unlike": f"mixture({first}, {second})",
            "zeros": f"zero_inflated({first})",
        }[shape]


@pytest.fixture(scope="module")
def three_ranks(tmp_path_factory):
    with serve(3, tmp_path_factory.mktemp("three") / "service.log") as running:
        yield running


@pytest.fixture(scope="module")
def one_rank(tmp_path_factory):
    with serve(1, tmp_path_factory.mktemp("one") / "service.log") as running:
        yield running


@pytest.mark.parametrize("seed", range(25))
def test_a_random_model(one_rank, three_ranks, stubs, seed):
    model = RandomModel(seed)
    data = write_csv(**model.table)
    search = ["--restarts", 1, "--max-iterations", 25, "--tolerance", 0]
    fit = one_rank.fit(data, model.spec, *search)

    with one_rank.channel() as channel:
        history = stubs.service.JobServiceStub(channel).WatchJob(
            stubs.job.WatchJobRequest(job=fit["job"])
        )
        path = [event.progress.log_likelihood for event in history if event.HasField("progress")]
    assert len(path) == 26
    assert all(after > before - 1e-9 for before, after in itertools.pairwise(path)), model.spec
    assert one_rank.score(data)[0]["log_likelihood"] == fit["log_likelihood"]
    assert three_ranks.fit(data, model.spec, *search)["model"] == fit["model"]

    one_rank.run("sample", "--model-file", "model.json", "--rows", 200, "--output", "drawn.csv")
    assert one_rank.score("drawn.csv")[0]["impossible"] == 0
    assert json.loads(one_rank.run("show", "model.json", "--json").stdout) == fit["model"]
    shown = one_rank.run("show", "model.json").stdout
    assert all(name in shown for name in model.table)
