"""Forecasts and expected columns, in the form of the caller's data."""

import numpy as np
import pandas as pd
import pytest

import emfold as ef


@pytest.fixture
def sales():
    random = np.random.default_rng(0)
    price = random.normal(size=200)
    sold = 3 - 2 * price + random.normal(size=200)
    return pd.DataFrame({"shop": np.repeat([7, 8], 100), "price": price, "sold": sold})


def least_squares(sales, price):
    return np.polyval(np.polyfit(sales["price"], sales["sold"], 1), price)


def test_a_forecast_is_a_frame_and_a_fan_chart(sales):
    model = ef.fit(sales, "sequence(gaussian(sold, given=[price]))", group_by="shop")
    future = pd.DataFrame({"shop": [8.0, 8.0, 7.0, 7.0], "price": [0, 1, 2, 3.5]})
    ahead = model.forecast(sales, 2, future=future, level=0.8)
    assert ahead[["shop", "step"]].to_numpy().tolist() == [[7, 1], [7, 2], [8, 1], [8, 2]]
    assert ahead["sold_mean"].to_numpy() == pytest.approx(least_squares(sales, [2, 3.5, 0, 1]))
    history, mean = model.plot_forecast(sales, 2, future=future).axes[1].lines
    assert history.get_ydata()[-1] == sales["sold"].iloc[-1]
    assert mean.get_ydata() == pytest.approx(ahead["sold_mean"].to_numpy()[2:])
    with pytest.raises(ef.InputError, match="future values"):
        model.forecast(sales, 2)


def test_the_future_may_be_a_file_and_is_sorted_like_the_history(sales):
    sales["day"] = np.arange(200)
    model = ef.fit(
        sales, "sequence(gaussian(sold, given=[price]))", one_sequence=True, order_by="day"
    )
    future = pd.DataFrame({"day": [201, 200], "price": [1.0, 2.0]})
    future.to_parquet("future.parquet")
    for each in (future, "future.parquet"):
        means = model.forecast(sales, 2, future=each)["sold_mean"].to_numpy()
        assert means == pytest.approx(least_squares(sales, [2, 1]))
    with pytest.raises(ef.InputError, match=r"row 1.*missing"):
        model.forecast(sales, 1, future=pd.DataFrame({"price": [np.nan, 1]}))


def test_a_column_that_the_data_lacks_is_predicted(sales):
    model = ef.fit(sales, "gaussian(sold, given=[price])")
    rows = model.score_rows(pd.DataFrame({"price": [0.5, 2]}), expected="sold")
    assert rows["expected_sold"].to_numpy() == pytest.approx(least_squares(sales, [0.5, 2]))
