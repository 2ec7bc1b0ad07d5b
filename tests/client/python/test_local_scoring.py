"""Data in memory is scored in the caller's process, with the bits and the errors of a score job."""

import multiprocessing
import pickle
import subprocess
import sys
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import joblib
import numpy as np
import pandas as pd
import pytest
from harness import BIN
from scipy import special, stats

import emfold as ef
from emfold import _native, _stored
from emfold.hmm_compat import GaussianHMM
from emfold.sklearn import GaussianMixture

pytestmark = pytest.mark.skipif(BIN.parent.name == "asan", reason="Python cannot load ASan's code")

# Enough for several windows, and for threads.
ROWS = 40_003
WIDTH = 5


def gaussians(count=3):
    random = np.random.default_rng(0)
    components = [
        {
            "family": "mvn",
            "columns": [f"x{j}" for j in range(WIDTH)],
            "form": "diagonal",
            "mean": random.normal(size=WIDTH),
            "covariance": random.uniform(0.5, 2, WIDTH),
        }
        for _ in range(count)
    ]
    weights = random.dirichlet([5] * count)
    return ef.Model({"family": "mixture", "weights": weights, "components": components})


def matrix(rows=ROWS):
    return np.random.default_rng(1).normal(size=(rows, WIDTH))


def with_gaps(rows):
    rows = np.where(np.random.default_rng(2).random(rows.shape) < 0.1, np.nan, rows)
    rows[[7, -1]] = np.nan
    return rows


@contextmanager
def no_service():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_stored.StoredModel, "connection_for", lambda *_: pytest.fail("a service"))
        yield


def outcome(call, *arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return call(*arguments, **options), [str(each.message) for each in caught]


def assert_same_as_job(service, model, data, **options):
    job = service.submit_score(data, model, keep_rows=True, **options)
    theirs, their_warnings = outcome(job.rows)
    theirs = pd.DataFrame(theirs)
    decoding = {"filtered", "ahead"}
    reading = {name: value for name, value in options.items() if name not in decoding}
    with no_service():
        ours, our_warnings = outcome(model.score_rows, data, **options)
        components, posteriors, log_densities = (
            outcome(call, data, **options)[0]
            for call in (model.predict, model.predict_proba, model.score_samples)
        )
        total, _ = outcome(model.score, data, **reading)
    pd.testing.assert_frame_equal(pd.DataFrame(ours), theirs, check_exact=True)
    assert our_warnings == their_warnings
    np.testing.assert_array_equal(components, theirs.get("state", theirs.get("component")))
    np.testing.assert_array_equal(posteriors, theirs.filter(regex=r"^p_\d"))
    np.testing.assert_array_equal(log_densities, theirs.log_density)
    assert total == (-np.inf if job.result().impossible else job.result().log_likelihood)
    if isinstance(data, pd.DataFrame):
        assert components.index.equals(theirs.index)
    return theirs


@pytest.mark.parametrize(
    "rows",
    [
        matrix(),
        matrix(1),
        np.asfortranarray(matrix()),
        matrix()[::-2, ::-1],
        np.broadcast_to(matrix(1), (300, WIDTH)),
        matrix(999).astype(np.float32),
        matrix(999).astype(">f8"),
        (3 * matrix(999)).astype(np.int32),
        with_gaps(matrix()),
        np.hstack([matrix(999), matrix(999)]),
    ],
    ids="C one Fortran reversed repeated float32 swapped integers gaps wider".split(),  # noqa: SIM905
)
def test_arrays_get_the_bits_of_a_job(service, rows):
    assert_same_as_job(service, gaussians(), rows)


def test_the_scores_follow_the_formula():
    model, rows = gaussians(), matrix()
    means, variances = (
        np.array([getattr(child, name) for child in model.root.children])
        for name in ("mean", "covariance")
    )
    joint = np.log(model.root.weights) + stats.norm.logpdf(
        rows[:, None], means, np.sqrt(variances)
    ).sum(axis=2)
    np.testing.assert_allclose(model.score_samples(rows), special.logsumexp(joint, axis=1))
    np.testing.assert_allclose(model.predict_proba(rows), special.softmax(joint, axis=1))
    np.testing.assert_array_equal(model.predict(rows), joint.argmax(axis=1))


def test_frames_get_the_statuses_of_a_job(service, birds):
    birds = birds.assign(is_big=birds.bill_length > 50, ring=birds.kind / 2)
    fields = "gamma(bill_length), poisson(kind), categorical(island), categorical(ring)"
    model = ef.fit(birds, f"mixture(2, record({fields}, bernoulli(is_big)))", restarts=1)
    many = birds.sample(ROWS, replace=True, random_state=0, ignore_index=True)
    assert set(assert_same_as_job(service, model, many).status) == {"ok"}
    many.loc[::7, "island"] = None
    many.loc[::1001, "island"] = "Mars"
    many.loc[::5, "bill_length"] = np.nan
    many.loc[ROWS - 2, "bill_length"] = -1
    statuses = assert_same_as_job(service, model, many).status
    assert set(statuses) == {"ok", "unseen_category", "impossible"}
    assert "impossible" not in set(assert_same_as_job(service, model, many, missing=-1).status)


@pytest.mark.parametrize(
    "spec", ["hmm(2, record(gaussian(wait), categorical(page)))", "markov(page)"]
)
def test_sequences_get_the_bits_of_a_job(service, clicks, spec):
    model = ef.fit(clicks, spec, group_by="user", order_by="time", restarts=1)
    many = pd.concat(clicks.assign(user=clicks.user + 100 * n) for n in range(40))
    assert_same_as_job(service, model, many)
    lists = clicks.sort_values("time").groupby("user")[["wait", "page"]].agg(list)
    assert_same_as_job(service, model, lists)
    if spec.startswith("hmm"):
        assert_same_as_job(service, model, clicks, ahead=2)


def test_weights_get_the_total_of_a_job(service):
    model, rows = gaussians(), with_gaps(matrix())
    weights = np.random.default_rng(3).integers(4, size=ROWS) / 2
    job = service.submit_score(rows, model, weights=weights)
    with no_service():
        assert model.score(rows, weights=weights) == job.result().log_likelihood


def test_an_angle_of_weight_zero_may_be_anything():
    model = ef.Model({"family": "von_mises", "columns": ["a"], "mean": 0, "concentration": 2})
    angles = {"a": [0.5, 90.0]}
    assert model.score(angles, weights=[1, 0]) == pytest.approx(stats.vonmises.logpdf(0.5, 2))
    for call in (lambda: model.score(angles, weights=[1, 1]), lambda: model.predict(angles)):
        with pytest.raises(ef.InputError, match="90 is more than a full circle"):
            call()


def edited(column, row, cell):
    columns = {f"x{j}": cells for j, cells in enumerate(matrix().T)}
    columns[column] = columns[column].astype(type(cell) if isinstance(cell, float) else object)
    columns[column][row] = cell
    return columns


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (edited("x3", 30_000, np.inf), {}),
        (edited("x1", 5, "tall"), {}),
        (matrix(9)[:, :3], {}),
        (matrix(9), {"filtered": True}),
        (matrix(9), {"group_by": "user"}),
        (matrix(9), {"order_by": "x0"}),
        (matrix(9), {"one_sequence": True}),
        (matrix(), {"weights": np.append(np.ones(ROWS - 1), -1)}),
        (matrix(9), {"weights": np.zeros(9)}),
    ],
)
def test_bad_data_gets_the_error_of_a_job(service, data, options):
    model = gaussians()
    with pytest.raises(ef.InputError) as theirs:
        service.submit_score(data, model, **options).result()
    with no_service(), pytest.raises(ef.InputError) as ours:
        (model.score if "weights" in options else model.predict)(data, **options)
    assert ours.value.args == theirs.value.args


def test_a_bad_model_gets_the_error_of_an_import(service):
    model = ef.Model({"family": "poisson", "columns": ["x0"], "rate": -1})
    with pytest.raises(ef.InputError) as theirs:
        service.import_model(model)
    with no_service(), pytest.raises(ef.InputError) as ours:
        model.predict(matrix(2))
    assert ours.value.args == theirs.value.args


def test_python_allocates_only_the_result():
    model, rows = gaussians(), matrix()
    frame = pd.DataFrame(rows).add_prefix("x")
    model.predict(frame[:1])
    for data in (rows, frame):
        tracemalloc.start()
        model.score_samples(data)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < rows.nbytes / 2


def test_a_pickled_model_needs_no_service_and_no_mpi(tmp_path):
    (tmp_path / "model").write_bytes(pickle.dumps((gaussians(), matrix(3))))
    script = (
        "import pickle, psutil\n"
        "model, rows = pickle.load(open('model', 'rb'))\n"
        "print(model.score_samples(rows).tolist(), psutil.Process().children())\n"
        "print(open('/proc/self/maps').read())"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120)
    assert output.startswith(f"{gaussians().score_samples(matrix(3)).tolist()} []\n")
    assert "scorer.so" in output
    assert not any(name in output for name in ("libmpi", "libgrpc", "libarrow"))


def test_threads_forks_and_joblib_get_the_same_bits():
    model, rows = gaussians(), matrix()
    expected = model.predict_proba(rows)

    def check(_=None):
        np.testing.assert_array_equal(model.predict_proba(rows), expected)

    with no_service():
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(check, range(16)))
        child = multiprocessing.get_context("fork").Process(target=check)
        child.start()
        child.join(120)
    assert child.exitcode == 0
    for result in joblib.Parallel(2)([joblib.delayed(model.predict_proba)(rows)] * 2):
        np.testing.assert_array_equal(result, expected)


def test_a_scorer_that_cannot_be_loaded_leaves_the_work_to_a_service(
    service, monkeypatch, tmp_path
):
    expected = gaussians().score_samples(matrix(3))
    (tmp_path / "lib/emfold").mkdir(parents=True)
    (tmp_path / "lib/emfold/scorer.so").write_text("built for another system")
    monkeypatch.setattr(_native, "find_program", lambda: tmp_path / "bin/emfold")
    monkeypatch.setattr(_native, "library", _native.library.__wrapped__)
    np.testing.assert_array_equal(gaussians().score_samples(matrix(3)), expected)


def test_the_package_alone_scores_on_its_service(service, monkeypatch):
    rows = matrix(300)
    expected = gaussians().predict_proba(rows), gaussians().score(rows)
    monkeypatch.setattr(_native, "library", lambda: None)
    ef.use(service)
    model, before = gaussians(), len(service.models())
    np.testing.assert_array_equal(model.predict_proba(rows), expected[0])
    assert model.score(rows) == expected[1]
    assert len(service.models()) > before


def test_estimators_follow_edits_with_no_service():
    mixture, chain = GaussianMixture(2, covariance_type="diag"), GaussianHMM(2)
    mixture.weights_, mixture.covariances_ = np.array([0.5, 0.5]), np.ones((2, 1))
    chain.startprob_, chain.transmat_ = np.array([0.5, 0.5]), np.array([[0.9, 0.1], [0.2, 0.8]])
    chain.covars_ = np.ones((2, 1))
    mixture.means_ = chain.means_ = means = np.array([[0.0], [9.0]])
    rows = np.array([[0.0], [9.0], [9.0]])
    with no_service():
        for path, moves in (([0, 1, 1], 0.1), ([1, 0, 0], 0.2)):
            assert mixture.predict(rows).tolist() == path
            log_probability, states = chain.decode(rows, [2, 1])
            assert states.tolist() == path
            assert log_probability == pytest.approx(np.log(moves / 4) + 3 * stats.norm.logpdf(0))
            means[:] = means[::-1].copy()
        with pytest.raises(ValueError, match="contains infinity"):
            mixture.predict(np.array([[np.inf]]))


@pytest.fixture(scope="module")
def claims():
    random = np.random.default_rng(4)
    x, zone = random.normal(size=ROWS), random.integers(3, size=ROWS)
    years, is_high = random.uniform(0.5, 2, ROWS), random.random(ROWS) < special.expit(x)
    return pd.DataFrame(
        {
            "id": np.arange(ROWS) // 20,
            "x": x,
            "zone": zone.astype(float),
            "town": np.array(["a", "b", "c"])[zone],
            "years": years,
            "n": random.poisson(years * np.exp(2 * is_high + 0.2 * zone)).astype(float),
            "days": random.weibull(2, ROWS) * np.exp(2 * is_high),
            "stays": (random.random(ROWS) < 0.2).astype(float),
        }
    )


@pytest.mark.filterwarnings("ignore::emfold.EmfoldWarning")
@pytest.mark.parametrize(
    ("spec", "column", "statuses"),
    [
        (
            "mixture(2, poisson(n, given=[factor(zone)], exposure=years), given=[x])",
            "n",
            {"missing_predictor"},
        ),
        ("mixture(2, weibull(days, given=[x, town], censored=stays))", "days", set()),
        ("hmm(2, gaussian(days, given=[x], lags=2), given=[years])", "days", {"lag"}),
    ],
)
def test_predictors(service, claims, spec, column, statuses):
    grouping = {"group_by": "id"} if "hmm" in spec else {}
    model = ef.fit(claims[:600], spec, restarts=1, max_iterations=5, **grouping)
    data = claims.copy()
    data.loc[[5, ROWS - 9], "x"] = np.nan
    data.loc[ROWS - 30, ["zone", "town"]] = 7, "z"
    assert set(assert_same_as_job(service, model, data).status) >= {"ok", *statuses}
    data = data[-20_000:]
    for rows in (data, data.drop(columns=column))[: 1 if grouping else 2]:
        theirs = model.score_rows(rows, expected=column, priority=0)
        with no_service():
            ours = pickle.loads(pickle.dumps(model)).score_rows(rows, expected=column)
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
        assert ours[f"expected_{column}"].notna().mean() > 0.85


@pytest.mark.filterwarnings("ignore::emfold.EmfoldWarning")
def test_predictors_in_an_array(service, claims):
    rows = claims[["n", "x", "zone", "years"]].to_numpy(copy=True)
    spec = "mixture(2, poisson(x0, given=[factor(x2)], exposure=x3), given=[x1])"
    model = ef.fit(rows[:600], spec, restarts=1, max_iterations=5)
    assert_same_as_job(service, model, rows)
    without_x = rows[:9] * [1, np.nan, 1, 1]
    assert set(assert_same_as_job(service, model, without_x).status) == {"missing_predictor"}
    rows[ROWS - 3, 3] = 0
    with no_service(), pytest.raises(ef.InputError, match=f'row {ROWS - 2}, column "x3": the exp'):
        model.predict(rows)


@pytest.mark.filterwarnings("ignore::emfold.EmfoldWarning")
def test_an_hmm_names_the_row_that_lacks_its_predictor(claims):
    spec = "hmm(2, poisson(n), given=[x])"
    model = ef.fit(claims[:600], spec, group_by="id", restarts=1, max_iterations=5)
    data = claims.sample(frac=1, random_state=0, ignore_index=True)
    data.loc[ROWS - 3, "x"] = np.nan
    with no_service(), pytest.raises(ef.InputError, match=f'row {ROWS - 2}, column "x": the cell'):
        model.predict(data)
