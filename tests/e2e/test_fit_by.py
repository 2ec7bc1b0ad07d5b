"""`fit --by` gives each group the model of its rows alone, and `score` applies them row by row."""

import json
from pathlib import Path

import numpy as np
import pytest
from faults import await_checkpoint, outcome, strike, submit
from harness import (
    ENDLESS,
    column,
    posteriors,
    read_csv,
    serve,
    wait_until,
    write_csv,
    write_json_lines,
)

SHOPS = ["north", "south, east", "007", "west"]
TWO = "mixture(2, gaussian(x))"


def table(rows=1200, shops=SHOPS, seed=0):
    """Shop number k has k + 1 clusters, and some labels of its own."""
    random = np.random.default_rng(seed)
    shop = random.integers(len(shops), size=rows)
    cluster = random.integers(1 + shop % 4)
    return {
        "shop": np.array(shops)[shop],
        "x": random.normal(6.0 * cluster + shop).round(3),
        "y": np.where(random.random(rows) < 0.1, np.nan, random.gamma(2 + cluster)),
        "visits": random.poisson(1 + 3 * cluster),
        "kind": np.array(list("abcdefgh"))[shop % 4 + cluster],
        "w": random.choice([0.5, 1, 2], rows),
        "user": random.integers(12, size=rows),
        "day": random.permutation(rows),
    }


def rows_of(cells, shop):
    return {name: values[cells["shop"] == shop] for name, values in cells.items()}


def by_value(fit):
    return {group.pop("by"): group for group in fit["groups"]}


@pytest.mark.parametrize(
    ("spec", "flags"),
    [
        ("mixture(1..4, record(gaussian(x), gamma(y), poisson(visits), categorical(kind)))", []),
        ("auto", ["--exclude", "w,user,day"]),
        (TWO, ["--weights", "w", "--standard-errors"]),
        ("mixture(2, mvn(x, y))", ["--validation-fraction", 0.2, "--seed", 5]),
        ("hmm(2, gaussian(x))", ["--group-by", "user", "--order-by", "day"]),
        ("hmm(2, categorical(kind))", ["--one-sequence"]),
    ],
)
def test_each_group_has_the_bits_of_its_rows_alone(three_ranks, one_rank, spec, flags):
    cells = table()
    fit = three_ranks.fit(write_csv(**cells), spec, *flags, "--by", "shop")
    groups = by_value(fit)
    assert list(groups) == sorted(SHOPS)
    assert fit["log_likelihood"] == sum(group["log_likelihood"] for group in groups.values())
    for shop, group in groups.items():
        data = write_csv("alone.csv", **rows_of(cells, shop))
        alone = outcome(one_rank.fit(data, spec, *flags, "--exclude", "shop"))
        # A warning names a row by its place in the file.
        assert len(group.pop("warnings")) == len(alone.pop("warnings"))
        assert group == alone


def test_so_has_a_group_whose_rows_fold_and_one_of_lists(service):
    cells = table(45_000)
    spec = "mixture(2, record(poisson(visits), categorical(kind)))"
    fit = by_value(service.fit(write_csv(**cells), spec, "--by", "shop"))
    assert fit["west"] == outcome(service.fit(write_csv(**rows_of(cells, "west")), spec))

    random = np.random.default_rng(0)
    texts = [{"shop": i % 3, "words": random.choice(list("abcde"), 9).tolist()} for i in range(90)]
    spec = "mixture(2, multinomial(words))"
    fit = by_value(service.fit(write_json_lines(texts), spec, "--by", "shop"))
    assert fit["1"] == outcome(service.fit(write_json_lines(texts[1::3]), spec))


def test_so_has_a_group_of_amounts_or_of_labels_and_weights_of_its_own(service):
    cells = table()
    cells["plan"] = np.array(["$5", "$10", "$7.50"])[cells["visits"] % 3]
    cells["known"] = np.where(cells["x"] < 0, np.char.add(cells["shop"], " low"), "")
    # Every shop has the same users, and weighs them in its own way.
    cells["w"] = 1 + (cells["user"] + np.char.str_len(cells["shop"])) % 3
    data, alone = write_csv(**cells), write_csv("alone.csv", **rows_of(cells, "north"))
    for spec, *flags in (
        ["mixture(2, record(gaussian(x), categorical(plan)))", "--labels", "known"],
        ["sequence(categorical(plan))", "--group-by", "user", "--weights", "w"],
    ):
        expected = service.fit(alone, spec, *flags)["model"]
        fit = service.fit(data, spec, *flags, "--by", "shop")
        assert by_value(fit)["north"]["model"] == expected
    totals = service.json("score", data, "--model-file", "model.json", "--weights", "w")
    assert totals["log_likelihood"] == pytest.approx(fit["log_likelihood"], rel=1e-13)
    assert [row["plan"] for row in service.impute(data)] == cells["plan"].tolist()


def test_one_sequence_for_each_group_is_scored_as_it_was_fitted(service):
    fit = service.fit(write_csv(**table()), "markov(kind)", "--by", "shop", "--one-sequence")
    _, rows = service.score("data.csv")
    assert {row["shop"]: float(row["log_density"]) for row in rows} == pytest.approx(
        {shop: group["log_likelihood"] for shop, group in by_value(fit).items()}
    )


def test_a_pattern_passes_over_the_column_and_numbers_go_by_size(service):
    cells = table(shops=["10", "9", "100", "9.0"])
    fit = service.fit(write_csv(shop=cells["shop"], x=cells["x"]), "gaussian(*)", "--by", "SHOP")
    assert fit["by"] == "shop"
    groups = by_value(fit)
    assert list(groups) == ["9", "10", "100"]
    assert groups["9"]["rows"] == np.isin(cells["shop"], ["9", "9.0"]).sum()
    assert groups["9"]["model"]["columns"] == ["x"]


@pytest.mark.parametrize("cell", [-1, 0.5, "many", "inf"])
def test_a_group_that_cannot_be_fitted_leaves_the_others(service, cell):
    cells = table()
    bad = np.flatnonzero(cells["shop"] == "west")[7]
    cells["visits"] = cells["visits"].astype(object)
    cells["visits"][bad] = cell
    cells["shop"][np.flatnonzero(cells["shop"] == "north")[:3]] = ""
    fit = service.fit(write_csv(**cells), "mixture(2, poisson(visits))", "--by", "shop")
    groups = by_value(fit)
    assert list(groups["west"]) == ["error"]
    assert f"row {bad + 1}, " in groups["west"]["error"]
    assert (fit["failed_groups"], fit["left_out"]) == (1, 3)
    assert fit["warnings"][0].startswith('1 of 4 groups could not be fitted, "west": ')
    assert 'left out 3 rows in which "shop" is missing' in fit["warnings"]
    assert [group["by"] for group in json.loads(Path("model.json").read_text())["groups"]] == [
        "007",
        "north",
        "south, east",
    ]
    assert (
        "not fitted"
        in service.run("fit", "data.csv", "--model", "poisson(visits)", "--by", "shop").stdout
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--by", "shops"], '--by: the data has no column "shops"'),
        (["--by", "fraction"], "has too many values"),
        (["--by", "shop", "--report", "page.html"], "--report draws one model"),
        (["--by", "shop", "--validation", "data.csv"], "use --validation-fraction"),
        (["--by", "shop"], "4 of 4 groups could not be fitted"),
    ],
)
def test_refusals(service, flags, message):
    write_csv(**table(5000), fraction=np.arange(5000) + 0.5, loss=-np.arange(5000))
    assert message in service.refusal("fit", "data.csv", "--model", "exponential(loss)", *flags)


def save_alone(shop):
    groups = json.loads(Path("groups.json").read_text())["groups"]
    Path("model.json").write_text(json.dumps(next(g for g in groups if g["by"] == shop)["model"]))


@pytest.mark.parametrize(
    ("spec", "flags"),
    [
        ("mixture(1..4, record(gaussian(x), categorical(kind)))", []),
        ("hmm(2..3, gaussian(x))", ["--group-by", "user", "--order-by", "day"]),
    ],
)
def test_each_row_is_scored_by_its_own_group(three_ranks, spec, flags):
    three_ranks.fit(write_csv(**table()), spec, *flags, "--by", "shop")
    Path("groups.json").write_text(Path("model.json").read_text())
    cells = table(50_000, [*SHOPS, "new"], seed=1)
    cells["shop"][5] = ""
    totals, rows = three_ranks.score(write_csv(**cells), "--keep", "day", "--weights", "user")
    assert column(rows, "day").tolist() == cells["day"].tolist()
    is_unknown = np.isin(cells["shop"], ["new", ""])
    assert [row["status"] == "unknown_group" for row in rows] == is_unknown.tolist()
    assert totals["left_out"] == is_unknown.sum()
    assert 'such as "new"' in totals["warnings"][0]
    total = 0
    for shop in SHOPS:
        save_alone(shop)
        data = write_csv(**rows_of(cells, shop))
        own_totals, alone = three_ranks.score(data, "--weights", "user")
        own = [row for row, value in zip(rows, cells["shop"], strict=True) if value == shop]
        assert column(own, "log_density") == pytest.approx(column(alone, "log_density"), rel=1e-13)
        components = posteriors(alone).shape[1]
        assert np.abs(posteriors(own)[:, :components] - posteriors(alone)).max() < 1e-13
        assert not posteriors(own)[:, components:].any()
        total += own_totals["log_likelihood"]
    assert totals["log_likelihood"] == pytest.approx(total, rel=1e-12)


def test_results_of_whole_sequences_and_of_lists_keep_their_order(three_ranks):
    cells = table()
    cells["shop"] = np.array(SHOPS)[cells["user"] % 3]
    spec = "mixture(2, sequence(gaussian(x)))"
    three_ranks.fit(write_csv(**cells), spec, "--by", "shop", "--group-by", "user")
    cells["shop"][cells["user"] == 4] = "new"
    _, rows = three_ranks.score(write_csv(**cells))
    assert column(rows, "user").tolist() == list(dict.fromkeys(cells["user"]))
    assert [row["user"] for row in rows if row["status"] != "ok"] == ["4"]

    lists = [{"shop": i % 2, "x": cells["x"][i : 2 * i + 2].tolist()} for i in range(30)]
    three_ranks.fit(write_json_lines(lists), "hmm(2, gaussian(x))", "--by", "shop")
    lists[3]["shop"] = 7
    _, rows = three_ranks.score(write_json_lines(lists))
    assert column(rows, "row").tolist() == [i + 1 for i in range(30) for _ in lists[i]["x"]]
    assert {row["row"] for row in rows if row["status"] != "ok"} == {"4"}


def test_imputing_fills_each_row_from_its_own_group(service):
    cells = table()
    groups = by_value(service.fit(write_csv(**cells), "gaussian(y)", "--by", "shop"))
    cells["shop"][:100] = "new"
    rows = service.impute(write_csv(**cells))
    means = [groups[shop]["model"]["mean"] if shop in groups else np.nan for shop in cells["shop"]]
    expected = np.where(np.isnan(cells["y"]), means, cells["y"])
    assert column(rows, "y") == pytest.approx(expected, nan_ok=True)
    assert [row["kind"] for row in rows] == [row["kind"] for row in read_csv("data.csv")]


def test_what_needs_one_model_says_how_to_get_it(service):
    service.fit(write_csv(**table()), TWO, "--by", "shop")
    assert service.run("show", "model.json").stdout.count("shop = ") == 4
    for words in (
        ["sample", "--rows", 3],
        ["update", "data.csv"],
        ["impute", "data.csv", "--draws", 2],
    ):
        assert "one for each value" in service.refusal(*words, "--model-file", "model.json")
    assert "--by" in service.refusal("score", write_csv(x=[1]), "--model-file", "model.json")


def test_a_group_that_needs_most_of_the_memory_runs_alone(service):
    cells = table(600)
    flags = ["--by", "shop", "--restarts", 1, "--max-iterations", 2]
    cells = {"shop": np.tile(cells["shop"], 5), "day": np.arange(3000)}
    spec = "mixture(80, categorical(day))"
    expected = by_value(service.fit(write_csv(**cells), spec, *flags))
    with serve(1, "tight.log", "--threads", 4, "--memory-limit", "40MB") as tight:
        assert by_value(tight.fit("data.csv", spec, *flags)) == expected


def test_it_takes_turns_can_be_cancelled_and_resumes_after_a_crash():
    data = write_csv(**table(4000, [f"shop{k}" for k in range(40)]))
    flags = ["--model", "mixture(3, mvn(x, y))", "--by", "shop", "--restarts", 4, "--tolerance", 0]
    flags += ["--max-iterations", 500, "--no-acceleration"]
    with serve(2, "service.log", "--state-dir", "state") as service:
        service.run("load", data, "--name", "rows")
        hog = submit(service, "@rows", "--model", TWO, "--by", "shop", *ENDLESS, "--priority", 3)
        job = submit(service, "@rows", *flags)
        await_checkpoint(Path("state"), job)
        strike(service, "kill a worker")
        service.run("cancel", hog)
        wait_until(lambda: service.state_of(hog) == "cancelled")
        resumed = outcome(service.json("watch", job))
        assert f"{job} resumed with " in service.log.read_text()
        assert resumed == outcome(service.json("fit", "@rows", *flags))
