"""Filled cells against conditional means and modes worked out by hand."""

import numpy as np
import pytest
from harness import column, posteriors, write_csv
from scipy import stats


def test_a_mixture_of_normals_gives_the_conditional_mean(service):
    spec = """mixture(2, mvn(x, y, mean=[[0, 0], [3, 5]],
        covariance=[[[1, 0.5], [0.5, 1]], [[2, -1], [-1, 3]]]), weights=[0.7, 0.3])"""
    data = write_csv(id=["007", "a,b", "10.0"], x=[1.5, None, "2.50"], y=[None, None, 1])
    service.given(data, spec)
    rows = service.impute(data)
    shares = [0.7, 0.3] * stats.norm.pdf(1.5, [0, 3], [1, 2**0.5])
    assert column(rows, "y") == pytest.approx([shares @ [0.75, 5.75] / shares.sum(), 1.5, 1])
    assert column(rows, "x") == pytest.approx([1.5, 0.9, 2.5])
    assert [row["id"] for row in rows] == ["007", "a,b", "10.0"]
    assert rows[2]["x"] == "2.50"


def test_labels_get_their_mode_and_angles_their_mean_direction(service):
    spec = """mixture(3, record(
        categorical(c, categories=[a, b, c],
            probabilities=[[0.6, 0.4, 0], [0, 0.4, 0.6], [0.3, 0.4, 0.3]]),
        bernoulli(b, probability=[0.9, 0.9, 0.2]),
        von_mises(angle, mean=[3, -3, 0], concentration=[5, 5, 0]),
        zero_inflated(poisson(n, rate=[10, 20, 30]), zero_probability=0.25)),
        weights=[0.4, 0.4, 0.2])"""
    data = write_csv(
        c=["b", None, *"ac"], b=[1, None, 0, 0], angle=[1, None, 2, 3], n=[12, None, 0, 5]
    )
    service.given(data, spec)
    row = service.impute(data)[1]
    assert (row["c"], row["b"]) == ("b", "1")
    assert (abs(float(row["angle"])), float(row["n"])) == pytest.approx((np.pi, 0.75 * 18))


def test_a_step_is_filled_from_both_sides_and_rows_keep_the_order_of_the_file(service):
    spec = "record(gaussian(age, mean=40, variance=1), {})"
    chain = """hmm(2, gaussian(x, mean=[0, 9], variance=1),
        initial=[0.5, 0.5], transitions=[[0.9, 0.1], [0.2, 0.8]])"""
    data = write_csv(
        id="abaabb",
        t=[3, 1, 2, 1, 2, 3],
        x=[9, 0, None, 9, None, 0],
        age=[None, None, 25, *[None] * 3],
    )
    flags = ["--group-by", "id", "--order-by", "t"]
    service.given(data, chain, *flags)
    smoothed = posteriors(service.score(data, *flags)[1])
    service.given(data, spec.format(chain), *flags)
    rows = service.impute(data, *flags)
    assert column(rows, "x")[[2, 4]] == pytest.approx(smoothed[[2, 4]] @ [0, 9])
    assert list(column(rows, "age")) == [25, 40, 25, 25, 40, 40]


def test_an_impossible_row_stays_as_it_is(service):
    service.given(write_csv(x=[1], y=[1]), "poisson(x, y, rate=2)")
    data = write_csv(x=[2.5, 1], y=[None, None])
    done = service.run("impute", data, "--model-file", "model.json")
    assert done.stdout == "x,y\n2.5,\n1,2\n"
    assert "1 cell stayed missing" in done.stderr


def test_the_unary_call_imputes(service, api, stubs):
    model = service.given(write_csv(x=[1]), "gamma(x, shape=6, rate=2)")["model_id"]
    rows = {"columns": [{"name": "x", "numbers": [np.nan, 1.5]}]}
    request = stubs.model.ScoreRowsRequest(model=model, rows=rows, options={"impute": True})
    assert list(api.models.ScoreRows(request).scores.imputed.columns[0].texts) == ["3", "1.5"]
