"""The copies of `impute --draws`, against conditional distributions worked out by hand."""

from collections import Counter
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import column, read_json_lines, two_clusters, write_csv, write_json_lines
from scipy import special, stats

DRAWS = 2000
SEQUENCE = ["--one-sequence"]
COVARIANCE = np.array([[1, 0.6, 0.3], [0.6, 2, -0.7], [0.3, -0.7, 1.5]])


def drawn(service, spec, *flags, draws=DRAWS, **cells):
    """Each column as an array with a line for each draw. The spec gives every value."""
    service.given(write_csv(**cells), spec, *flags)
    rows = service.impute("data.csv", "--draws", draws, *flags)
    return {name: column(rows, name).reshape(draws, -1) for name in cells}


def assert_follows(sample, cdf):
    assert stats.kstest(sample, cdf).pvalue > 1e-4


def assert_normal(samples, mean, covariance):
    """Along each axis, and along their sum, which checks the correlations."""
    for direction in (*np.eye(len(mean)), np.ones(len(mean))):
        spread = np.sqrt(direction @ covariance @ direction)
        assert_follows(samples @ direction, stats.norm(direction @ mean, spread).cdf)


def assert_counts(patterns, weights):
    counts, total = Counter(map(tuple, patterns)), sum(weights.values())
    expected = [len(patterns) * weight / total for weight in weights.values()]
    assert stats.chisquare([counts[each] for each in weights], expected).pvalue > 1e-4


def conditional(covariance, known, values):
    """Of a normal distribution with the mean 0."""
    rest = [j for j in range(len(covariance)) if j not in known]
    gain = covariance[np.ix_(rest, known)] @ np.linalg.inv(covariance[np.ix_(known, known)])
    return gain @ values, covariance[np.ix_(rest, rest)] - gain @ covariance[np.ix_(known, rest)]


def test_the_cells_of_a_row_share_one_component(service):
    spec = """mixture(2, record(bernoulli(a, probability=[0.9, 0.2]),
        categorical(b, categories=[0, 1], probabilities=[[0.2, 0.8], [0.9, 0.1]]),
        gaussian(x, mean=[0, 2], variance=1)), weights=[0.6, 0.4])"""
    cells = drawn(service, spec, a=[None, 0, 1], b=[None, 0, 1], x=[1.2, 0, 3])
    shares = [0.6, 0.4] * stats.norm.pdf(1.2, [0, 2])
    weights = {
        (a, b): shares @ (stats.bernoulli.pmf(a, [0.9, 0.2]) * stats.bernoulli.pmf(b, [0.8, 0.1]))
        for a, b in product((0, 1), repeat=2)
    }
    assert_counts(np.column_stack([cells["a"][:, 0], cells["b"][:, 0]]), weights)
    assert (cells["x"] == [1.2, 0, 3]).all()


TRIPLES = {"x": [3, 0, 1, 2, -1], "y": [None, 1, 0, 4, 2], "z": [None, 2, 5, 1, 0]}


def test_an_mvn_is_drawn_with_its_correlations(service):
    spec = f"mvn(x, y, z, mean=[0, 0, 0], covariance={COVARIANCE.tolist()})"
    cells = drawn(service, spec, **TRIPLES)
    samples = np.column_stack([cells["y"][:, 0], cells["z"][:, 0]])
    assert_normal(samples, *conditional(COVARIANCE, [0], [3]))


def test_a_t_is_wider_beside_a_far_cell(service):
    spec = f"multivariate_t(x, y, z, location=[0, 0, 0], scale={COVARIANCE.tolist()}, df=4)"
    mean, scale = conditional(COVARIANCE, [0], [3])
    truth = stats.t(5, mean[0], np.sqrt(scale[0, 0] * (4 + 9) / 5))
    assert_follows(drawn(service, spec, **TRIPLES)["y"][:, 0], truth.cdf)


def test_shares_divide_what_is_left(service):
    shares = {"x": [0.4, 0.2, 0.1], "y": [None, 0.3, 0.6], "z": [None, 0.5, 0.3]}
    cells = drawn(service, "dirichlet(x, y, z, concentration=[1, 2, 5])", **shares)
    assert cells["y"][:, 0] + cells["z"][:, 0] == pytest.approx(0.6)
    assert_follows(cells["y"][:, 0] / 0.6, stats.beta(2, 5).cdf)


def test_a_response_informs_its_missing_predictor(service):
    spec = """record(regression(y, x, intercept=0, coefficients=[2], variance=1),
        gaussian(x, mean=0, variance=1))"""
    cells = drawn(
        service, spec, x=[None, None, 1, 0, 2, 3], y=[3, None, None, 1, 3, 7], id=list(range(6))
    )
    joint = np.array([[1.0, 2], [2, 5]])
    assert_normal(cells["x"][:, :1], *conditional(joint, [1], [3]))
    assert_normal(np.column_stack([cells["x"][:, 1], cells["y"][:, 1]]), [0, 0], joint)
    assert_follows(cells["y"][:, 2], stats.norm(2, 1).cdf)


def test_a_yes_informs_its_missing_predictor(service):
    spec = """record(bernoulli(y, given=[x], intercept=0, coefficients=[2]),
        gaussian(x, mean=0, variance=1))"""
    cells = drawn(service, spec, draws=400, x=[None, 1, 0, 2, -1], y=[1, 0, 1, 1, 0])
    grid = np.linspace(-6, 6, 2001)
    cdf = np.cumsum(stats.norm.pdf(grid) * special.expit(2 * grid))
    assert_follows(cells["x"][:, 0], lambda x: np.interp(x, grid, cdf / cdf[-1]))


CHAIN = "initial=[0.7, 0.3], transitions=[[0.8, 0.2], [0.3, 0.7]]"


@pytest.mark.parametrize(
    ("spec", "yes"),
    [
        (f"hmm(2, bernoulli(x, probability=[0.1, 0.85]), {CHAIN})", [0.1, 0.85]),
        (f"markov(x, categories=[0, 1], {CHAIN})", [0, 1]),
    ],
)
def test_the_gaps_of_a_chain_share_one_path(service, spec, yes):
    cells = drawn(service, spec, *SEQUENCE, x=[None, 0, None, None, 1], t=list(range(5)))["x"]
    transitions, weights = np.array([[0.8, 0.2], [0.3, 0.7]]), {}
    for a, b, c in product((0, 1), repeat=3):
        forward = [0.7, 0.3] * stats.bernoulli.pmf(a, yes)
        for x in (0, b, c, 1):
            forward = (forward @ transitions) * stats.bernoulli.pmf(x, yes)
        weights[a, b, c] = forward.sum()
    assert_counts(cells[:, [0, 2, 3]], weights)


def test_a_gap_in_an_autoregression_is_drawn_from_both_sides(service):
    spec = "sequence(gaussian(x, lags=1, intercept=0, coefficients=[0.8], variance=1))"
    x = [0.5, 1, None, None, 3, 2, 0, 1]
    cells = drawn(service, spec, *SEQUENCE, draws=400, x=x, t=list(range(8)))["x"]
    stationary = 0.8 ** np.abs(np.subtract.outer(range(4), range(4))) / (1 - 0.8**2)
    assert_normal(cells[:, 2:4], *conditional(stationary, [0, 3], [1, 3]))


def test_draws_depend_on_the_seed_and_not_on_the_ranks(one_rank, three_ranks):
    cells = two_clusters()
    cells["x"][::3] = np.nan
    data = write_csv(**cells)
    one_rank.fit(data, "mixture(2, mvn(x, y))", "--restarts", 1)
    rows = one_rank.impute(data, "--draws", 3, "--seed", 5)
    assert three_ranks.impute(data, "--draws", 4, "--seed", 5)[:1200] == rows
    assert column(rows, "draw").tolist() == np.repeat([1, 2, 3], 400).tolist()
    filled = np.concatenate(
        [column(each, "x").reshape(3, -1) for each in (rows, one_rank.impute(data, "--draws", 3))]
    )
    assert len(np.unique(filled[:, ::3])) == filled[:, ::3].size


def test_parquet_repeats_the_input_with_its_types(service):
    table = pa.table({"x": [1.5, None, 4], "id": pa.array([7, 8, 9], pa.int8())})
    pq.write_table(table, "data.parquet")
    service.fit("data.parquet", "gaussian(x)")
    words = ["impute", "data.parquet", "--model-file", "model.json", "--draws", 2]
    service.run(*words, "--output", "copies.parquet")
    copies = pq.read_table("copies.parquet")
    assert copies.schema.types == [pa.float64(), pa.int8(), pa.int64()]
    assert copies["id"].to_pylist() == [7, 8, 9, 7, 8, 9]
    service.run(*words, "--output", "copies.jsonl")
    assert read_json_lines("copies.jsonl") == copies.to_pylist()


def test_lists_are_filled_and_a_column_named_draw_is_kept(service):
    data = write_json_lines([{"words": ["a", None, "b"], "draw": "odd"}])
    service.fit(data, "multinomial(words)")
    service.run(
        "impute", data, "--model-file", "model.json", "--draws", 40, "--output", "copies.jsonl"
    )
    rows = read_json_lines("copies.jsonl")
    assert {tuple(row["words"]) for row in rows} == {tuple("aab"), tuple("abb")}
    assert [(row["draw"], row["draw_id"]) for row in rows] == [("odd", n + 1) for n in range(40)]


def test_refusals_name_the_fix(service):
    data = write_csv(x=[0.6, 0, 1, 0.8], y=[0.8, 1, 0, None])
    service.fit(data, "von_mises_fisher(x, y)")
    words = ["impute", data, "--model-file", "model.json", "--draws"]
    assert "--draws must be from 1" in service.refusal(*words, 0)
    assert "leave --draws out" in service.refusal(*words, 2)
