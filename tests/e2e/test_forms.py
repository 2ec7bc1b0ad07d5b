"""mclust's 14 covariance forms, against a likelihood that is written out here."""

import numpy as np
import pytest
from harness import column, read_model, write_csv
from scipy import linalg, special, stats

FORMS = "EII VII EEI VEI EVI VVI EEE VEE EVE VVE EEV VEV EVV VVV".split()  # noqa: SIM905
SIZE = 3
TIGHT = ["--tolerance", 1e-13, "--restarts", 2]


def sample(rows=(150, 100), df=None, missing=0.0):
    random = np.random.default_rng(0)
    parts = []
    for k, count in enumerate(rows):
        gaps = random.normal(size=(count, SIZE)) @ (np.eye(SIZE) + random.normal(0, 0.5, (3, 3)))
        if df:
            gaps /= np.sqrt(random.chisquare(df, (count, 1)) / df)
        parts.append(gaps + 5 * k)
    points = np.vstack(parts)
    points[random.random(len(points)) < missing, 0] = np.nan
    return points


def write_points(points, **others):
    return write_csv(**{f"x{j}": values for j, values in enumerate(points.T)}, **others)


def matrices_of(parts, name="covariance", size=SIZE):
    values = [np.array(part[name]) for part in parts]
    return [each if each.ndim == 2 else np.eye(size) * each for each in values]


def axes_of(form, matrices):
    """Each matrix's eigenvectors, which are the first's if the form shares them."""
    if form[2] == "I":
        return [np.eye(len(each)) for each in matrices]
    return [np.linalg.eigh(matrices[0] if form[2] == "E" else each)[1] for each in matrices]


def assert_has_form(form, matrices):
    volumes, shapes = [], []
    for matrix, axes in zip(matrices, axes_of(form, matrices), strict=True):
        along = axes.T @ matrix @ axes
        assert along == pytest.approx(np.diag(np.diag(along)), abs=1e-8 * along.max())
        volumes.append(stats.gmean(np.diag(along)))
        shapes.append(np.diag(along) / volumes[-1])
    if form[0] == "E":
        assert volumes == pytest.approx([volumes[0]] * len(volumes))
    for shape in shapes if form[1] != "V" else []:
        assert shape == pytest.approx(shapes[0] if form[1] == "E" else np.ones_like(shape))


class Neighbourhood:
    """Two covariances of a form, as a function of their free parameters' changes."""

    def __init__(self, form, matrices):
        self.matrices, self.axes = matrices, axes_of(form, matrices)
        self.size, self.parts = 0, []
        for letter, count in zip(form, (1, SIZE - 1, SIZE * (SIZE - 1) // 2), strict=True):
            copies = "IEV".index(letter)
            first = self.size + np.arange(count)
            self.parts.append([first, first + count * (copies - 1)] if copies else None)
            self.size += copies * count

    def __call__(self, changes):
        moved = []
        for k, (matrix, axes) in enumerate(zip(self.matrices, self.axes, strict=True)):
            volume, shape, angles = (changes[part[k]] if part else None for part in self.parts)
            logs = np.log(np.diag(axes.T @ matrix @ axes)) + volume
            if shape is not None:
                logs += [*shape, -shape.sum()]
            turn = np.zeros((SIZE, SIZE))
            turn[np.triu_indices(SIZE, 1)] = 0 if angles is None else angles
            turned = axes @ linalg.expm(turn - turn.T)
            moved.append(turned * np.exp(logs) @ turned.T)
        return np.array(moved)


def log_densities(gaps, matrix, df=None):
    """Only the first column may have missing cells."""

    def of(rows, scale):
        normal = stats.multivariate_normal(cov=scale)
        return (stats.multivariate_t(shape=scale, df=df) if df else normal).logpdf(rows)

    whole = of(np.nan_to_num(gaps), matrix)
    return np.where(np.isnan(gaps[:, 0]), of(gaps[:, 1:], matrix[1:, 1:]), whole)


def slopes_of(function, size, step=1e-5):
    return np.array(
        [(function(each) - function(-each)) / (2 * step) for each in step * np.eye(size)]
    )


def assert_is_maximum(fit, form, gaps, name="covariance", weights=1):
    """`gaps` are each component's rows, less its mean."""
    parts = fit["model"]["components"]
    matrices = matrices_of(parts, name)
    assert_has_form(form, matrices)
    near = Neighbourhood(form, matrices)

    def log_likelihood(changes):
        each = zip(gaps, near(changes), parts, strict=True)
        densities = np.column_stack([log_densities(g, m, part.get("df")) for g, m, part in each])
        return np.sum(weights * special.logsumexp(densities, b=fit["model"]["weights"], axis=1))

    assert fit["converged"]
    assert fit["log_likelihood"] == pytest.approx(log_likelihood(np.zeros(near.size)), rel=1e-9)
    assert slopes_of(log_likelihood, near.size) == pytest.approx(0, abs=0.01)
    return near.size


@pytest.mark.parametrize("form", FORMS)
def test_a_fit_with_missing_cells_and_weights_is_a_maximum(service, form):
    points = sample(missing=0.2)
    weights = 1 + np.arange(len(points)) % 3
    model = f"mixture(2, mvn(x*, form={form}))"
    fit = service.fit(write_points(points, w=weights), model, "--weights", "w", *TIGHT)
    gaps = [points - part["mean"] for part in fit["model"]["components"]]
    assert fit["free_parameters"] == 7 + assert_is_maximum(fit, form, gaps, weights=weights)


@pytest.mark.parametrize(
    ("form", "tie"),
    [("VII", ""), ("VVI", ""), ("EVI", ""), ("EEE", ""), ("VVE", ""), ("VEV", ", tie=[df]")],
)
def test_heavy_tails(service, form, tie):
    points = sample(df=4, missing=0.2)
    model = f"mixture(2, multivariate_t(x*, form={form}{tie}))"
    fit = service.fit(write_points(points), model, *TIGHT)
    gaps = [points - part["location"] for part in fit["model"]["components"]]
    others = 8 if tie else 9
    assert fit["free_parameters"] == others + assert_is_maximum(fit, form, gaps, "scale")


@pytest.mark.parametrize("form", ["VEI", "EVE", "EEV"])
def test_predictors(service, form):
    z = np.random.default_rng(1).normal(size=250)
    points = sample(missing=0.2) + np.outer(z, [1, -1, 0.5])
    fit = service.fit(
        write_points(points, z=z), f"mixture(2, mvn(x*, given=z, form={form}))", *TIGHT
    )
    gaps = [
        points - part["intercept"] - np.outer(z, part["coefficients"][0])
        for part in fit["model"]["components"]
    ]
    assert fit["free_parameters"] == 13 + assert_is_maximum(fit, form, gaps)


@pytest.mark.parametrize("form", ["VEI", "VEE", "EVE", "VEV"])
def test_standard_errors_follow_from_the_free_parameters(service, form):
    points = sample()
    model = f"mixture(2, mvn(x*, form={form}))"
    fit = service.fit(write_points(points), model, "--standard-errors", *TIGHT)
    parts = fit["model"]["components"]
    near = Neighbourhood(form, matrices_of(parts))

    def log_likelihood(changes):
        gaps = points[None] - np.array([part["mean"] for part in parts])[:, None]
        gaps -= changes[1:7].reshape(2, 1, SIZE)
        matrices = near(changes[7:])
        distances = np.einsum("kia,kab,kib->ik", gaps, np.linalg.inv(matrices), gaps)
        weights = fit["model"]["weights"] + changes[0] * np.array([1, -1])
        return np.log(np.exp(-distances / 2) @ (weights / np.linalg.det(matrices) ** 0.5)).sum()

    size = 7 + near.size
    hessian = slopes_of(lambda at: slopes_of(lambda by: log_likelihood(at + by), size), size, 1e-4)
    jacobian = slopes_of(near, near.size)
    variances = np.einsum("i...,ij,j...", jacobian, np.linalg.inv(-hessian)[7:, 7:], jacobian)
    errors = matrices_of(fit["standard_errors"]["components"])
    assert np.array(errors) == pytest.approx(np.sqrt(variances), rel=5e-3, abs=1e-9)


def test_the_older_names_are_three_of_the_forms(service):
    data = write_points(sample())
    for name, form in {"spherical": "VII", "diagonal": "VVI", "full": "VVV"}.items():
        old, new = (service.fit(data, f"mixture(2, mvn(x*, form={each}))") for each in (name, form))
        assert old["log_likelihood"] == new["log_likelihood"]


@pytest.mark.parametrize("form", ["EEE", "VEE", "VEV", "VVE"])
def test_a_component_may_have_fewer_rows_than_columns(service, form):
    random = np.random.default_rng(2)
    points = np.vstack([random.normal(size=(100, 8)), random.normal(6, size=(5, 8))])
    fit = service.fit(write_points(points), f"mixture(2, mvn(x*, form={form}))")
    assert fit["model"]["weights"] == pytest.approx([100 / 105, 5 / 105])
    # Only its own shape can flatten without limit.
    assert any("barely vary" in each for each in fit["warnings"]) == (form == "VVE")


@pytest.mark.parametrize("form", ["VEI", "EVI", "VEE", "VVE", "VEV"])
def test_a_floor_keeps_the_form(service, form):
    points = np.vstack([sample(rows=[150]), np.full((40, SIZE), 9)]).round(1)
    fit = service.fit(write_points(points), f"mixture(2, mvn(x*, form={form}))")
    matrices = matrices_of(fit["model"]["components"])
    assert_has_form(form, matrices)
    assert np.linalg.eigvalsh(matrices[1]).min() > 1e-5


def test_starting_values_are_moved_onto_the_form(service):
    component = "mvn(x*, form=VEI, mean=[[0, 0, 0], [5, 5, 5]], covariance={})"
    model = f"mixture(2, {component}, weights=[0.6, 0.4])"
    data = write_points(sample())
    kept = service.given(data, model.format([[1, 2, 3], [2, 4, 6]]))["model"]["components"]
    assert kept[1]["covariance"] == pytest.approx([2, 4, 6])
    moved = service.given(data, model.format([[1, 2, 3], [3, 2, 1]]))["model"]["components"]
    assert_has_form("VEI", matrices_of(moved))


def test_states_and_noise(service):
    data = write_points(sample(), id=np.arange(250) % 2)
    states = service.fit(data, "hmm(2, mvn(x*, form=EVE))", "--group-by", "id")["model"]["states"]
    assert_has_form("EVE", matrices_of(states))
    parts = service.fit(data, "mixture(2, mvn(x*, form=EEV), noise=true)")["model"]["components"]
    assert_has_form("EEV", matrices_of(parts[:2]))


def test_a_saved_model_scores_imputes_and_updates(service):
    points = sample(missing=0.2)
    data = write_points(points)
    fit = service.fit(data, "mixture(2, multivariate_t(x*, form=VEI))")
    assert service.score(data)[0]["log_likelihood"] == pytest.approx(fit["log_likelihood"])
    filled = column(service.impute(data), "x0")
    assert np.mean(filled[150:][np.isnan(points[150:, 0])]) == pytest.approx(5, abs=0.5)
    batch = write_points(points[::2] * [1, 2, 1])
    service.run("update", batch, "--model-file", "model.json", "--output", "updated.json")
    updated = matrices_of(read_model("updated.json")["components"], "scale")
    assert_has_form("VEI", updated)
    assert updated[0][1, 1] > fit["model"]["components"][0]["scale"][1]
