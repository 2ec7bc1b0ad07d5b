"""Filled cells against conditional means and modes worked out by hand."""

import numpy as np
import pytest
from harness import column, posteriors, write_csv
from scipy import integrate, stats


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


LINE = "regression(y, x, intercept=1, coefficients=[2], variance=0.5)"


def test_a_predictor_is_filled_given_the_response_and_a_response_given_its_model(service):
    data = write_csv(x=[1, None, None, 2], y=[3, 10, None, None])
    service.given(data, f"record({LINE}, gaussian(x, mean=3, variance=4))")
    rows = service.impute(data)
    assert column(rows, "x") == pytest.approx([1, 3 + 8 / 16.5 * (10 - 7), 3, 2])
    assert column(rows, "y") == pytest.approx([3, 10, 7, 5])


def test_regressions_on_normal_columns_fill_as_their_joint_normal_does(service):
    random = np.random.default_rng(0)
    rows = random.normal(size=(300, 5)) @ random.normal(size=(5, 5)) + 1e6
    whole = write_csv("whole.csv", **dict(zip("abcyz", rows.T, strict=True)))
    rows[random.random(rows.shape) < 0.4] = np.nan
    data = write_csv(**dict(zip("abcyz", rows.T, strict=True)))
    filled = []
    for spec in ("mvn(*)", "record(regression(z, *), mvn(a, b, c), regression(y, a, b, c))"):
        service.fit(whole, spec)
        filled.append(np.array([list(row.values()) for row in service.impute(data)], dtype=float))
    assert filled[1] - 1e6 == pytest.approx(filled[0] - 1e6, abs=1e-6)


# Two ways to write the same two components, of x and then y.
LINES = """record(gaussian(x, mean=[0, 2], variance=[1, 2]), poisson(n, rate=[1, 4]),
    regression(y, x, intercept=[0, 5], coefficients=[[1], [-2]], variance=[0.5, 1]))"""
NORMALS = """record(poisson(n, rate=[1, 4]),
    mvn(x, y, mean=[[0, 0], [2, 1]], covariance=[[[1, 1], [1, 1.5]], [[2, -4], [-4, 9]]]))"""


@pytest.mark.parametrize(
    ("outer", "flags"),
    [
        ("mixture(2, {}, weights=[0.3, 0.7])", []),
        ("optional(mixture(2, {}, weights=[0.3, 0.7]), missing_probability=0.1)", []),
        (
            "hmm(2, {}, initial=[0.5, 0.5], transitions=[[0.9, 0.1], [0.2, 0.8]])",
            ["--one-sequence"],
        ),
    ],
)
def test_the_response_also_tells_the_component(service, outer, flags):
    random = np.random.default_rng(1)
    rows = np.column_stack([random.normal(1, 2, (300, 2)), random.poisson(2, 300)])
    rows[random.random(rows.shape) < 0.4] = np.nan
    data = write_csv(**dict(zip("xyn", rows.T, strict=True)))
    filled = []
    for component in (NORMALS, LINES):
        service.given(data, outer.format(component), *flags)
        filled.append([column(service.impute(data, *flags), name) for name in "xyn"])
    assert np.array(filled[1]) == pytest.approx(np.array(filled[0]))


def test_a_predictor_may_be_described_outside_the_mixture_of_its_lines(service):
    lines = """record(regression(y, x, intercept=[0, 5], coefficients=[[1], [-2]], variance=1),
        poisson(n, rate=[1, 4]))"""
    normal = "gaussian(x, mean=0, variance=1)"
    data = write_csv(x=[0, 1, None, None], y=[1, 2, 2.5, None], n=[1, 2, None, 3])
    service.given(data, f"record({normal}, mixture(2, {lines}, weights=[0.5, 0.5]))")
    rows = service.impute(data)
    by_y = stats.norm.pdf(2.5, [0, 5], np.sqrt([2, 5]))
    by_n = stats.poisson.pmf(3, [1, 4])
    assert float(rows[2]["x"]) == pytest.approx(by_y @ [1.25, 1] / by_y.sum())
    assert float(rows[2]["n"]) == pytest.approx(by_y @ [1, 4] / by_y.sum())
    assert float(rows[3]["y"]) == pytest.approx(by_n @ [0, 5] / by_n.sum())


@pytest.mark.parametrize(
    ("model", "density"),
    [
        ("gamma(x, shape=2, rate=1)", stats.gamma(2).pdf),
        ("student_t(x, location=1, scale=0.5, df=3)", stats.t(3, 1, 0.5).pdf),
        (
            "mixture(2, gaussian(x, mean=[0, 3], variance=1), weights=[0.8, 0.2])",
            lambda x: stats.norm.pdf(x, [0, 3]) @ [0.8, 0.2],
        ),
    ],
)
def test_a_predictor_that_is_not_normal_is_integrated_over(service, model, density):
    service.given(write_csv(x=[1, 2], y=[3, 5]), f"record({model}, {LINE})")

    def moment(power, y):
        def integrand(x):
            return x**power * density(x) * stats.norm.pdf(y, 1 + 2 * x, 0.5**0.5)

        return integrate.quad(integrand, -5, 15, points=[0, 2, 6])[0]

    responses = [0.5, 4, 12]
    filled = column(service.impute(write_csv(x=[None] * 3, y=responses)), "x")
    assert filled == pytest.approx([moment(1, y) / moment(0, y) for y in responses], abs=0.01)


@pytest.mark.parametrize(
    "model", ["bernoulli(x, probability=0.1)", "categorical(x, probabilities=[0.9, 0.1])"]
)
def test_a_predictor_of_two_values_gets_its_mode_given_the_response(service, model):
    data = write_csv(x=[0, 1, None, None], y=[1, 3, 2.4, 2.7])
    service.given(data, f"record({model}, {LINE})")
    assert [row["x"] for row in service.impute(data)] == ["0", "1", "0", "1"]


@pytest.mark.parametrize(
    ("cells", "probability", "filled"),
    [(["Yes", "No"], 0.9, "Yes"), (["true", "false"], 0.1, "false"), (["YES", "YES"], 0.1, "NO")],
)
def test_a_boolean_is_filled_in_the_spelling_of_its_column(service, cells, probability, filled):
    data = write_csv(id=[1, 2, 3], paid=[*cells, None])
    service.given(data, f"bernoulli(paid, probability={probability})")
    assert [row["paid"] for row in service.impute(data)] == [*cells, filled]
