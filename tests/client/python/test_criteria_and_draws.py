"""The tables of criteria and residuals, and the copies of a multiple imputation."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from harness import ROOT

import emfold as ef


def test_latent_classes_give_their_tables_as_frames(service):
    values = pd.read_csv(ROOT / "docs/examples/values.csv")
    spec = "mixture({}, bernoulli(A, B, C, D))"
    with pytest.warns(ef.EmfoldWarning, match="widen the range"):
        model = ef.fit(values, spec.format("1..2"), weights="people", select="caic")
    table = model.criteria().set_index("components")
    assert table.caic.tolist() == pytest.approx([1112.80, 1066.31], abs=0.01)
    assert table.chosen.tolist() == [False, True]
    assert table.entropy.isna().tolist() == [True, False]
    assert model.goodness_of_fit()["df"] == 6
    residuals = model.bivariate_residuals()
    assert (residuals["first"] + residuals["second"]).tolist() == [
        "AB",
        "AC",
        "AD",
        "BC",
        "BD",
        "CD",
    ]
    single = ef.fit(values, spec.format(2), weights="people").criteria().set_index("components")
    pd.testing.assert_frame_equal(single, table.loc[[2]], rtol=1e-3)
    with pytest.raises(ef.InputError, match="categorical or bernoulli"):
        ef.fit(values, "poisson(people)").goodness_of_fit()


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_draws_come_in_the_form_of_the_data(service, make):
    data = make({"x": [1.0, None, 4.0], "kind": ["a", "b", None]})
    model = ef.fit(data, "record(gaussian(x), categorical(kind))")
    copies = model.impute(data, draws=2, seed=1)
    assert type(copies) is type(data)
    assert np.asarray(copies["draw"]).tolist() == [1, 1, 1, 2, 2, 2]
    assert set(np.asarray(copies["kind"])) == {"a", "b"}
    x = np.asarray(copies["x"], dtype=float).reshape(2, 3)
    assert (x[:, [0, 2]] == [1, 4]).all()
    assert len({*x[:, 1], np.asarray(model.impute(data, draws=1)["x"])[1]}) == 3


def test_copies_keep_an_index_and_an_array_gains_a_column(service):
    frame = pd.DataFrame({"x0": [1, np.nan, 4]}, index=list("abc"))
    model = ef.fit(frame, "gaussian(x0)")
    copies = model.impute(frame, draws=2)
    assert copies.index.tolist() == list("abcabc")
    np.testing.assert_array_equal(model.impute(frame.to_numpy(), draws=2), copies.to_numpy())
