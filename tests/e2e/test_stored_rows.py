"""The state directory keeps encoded rows, so a reload parses nothing and an append moves little."""

import json
from pathlib import Path

import numpy as np
import pytest
from faults import outcome
from harness import serve, write_csv, write_json_lines

STATE = ["--state-dir", "state"]
MODEL = "record(gaussian(x), categorical(label))"


def total(service, name):
    return sum(service.metric(name).values())


def table(rows, seed):
    random = np.random.default_rng(seed)
    return {
        "x": np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows)),
        "price": [f"{each:.2f}" for each in random.uniform(0, 500, rows)],
        "label": random.choice(["a", "007", "two\nlines", f"only{seed}", None], rows),
        "many": [f"{k}" for k in random.integers(400, size=rows)],
        "flag": random.choice(["TRUE", "false"], rows),
        "id": random.integers(30, size=rows),
        "day": [f"{day}/3/2024" for day in random.integers(1, 29, rows)],
    }


def write_part(form, rows, seed):
    cells = table(rows, seed)
    if form != "lists":
        return write_csv(**cells)
    return write_json_lines(
        {"label": label, "x": i / 7, "tags": None if i % 5 == 0 else ["t", label][: i % 3]}
        for i, label in enumerate(cells["label"].tolist())
    )


@pytest.mark.parametrize("form", ["flat", "sequences", "lists"])
def test_a_reload_on_other_ranks_parses_nothing_and_gives_every_cell_back(form):
    grouping = ["--group-by", "id", "--order-by", "day"] if form == "sequences" else []
    model = f"sequence({MODEL})" if grouping else MODEL

    def contents(service):
        fit = outcome(service.fit("@rows", model))
        cells = service.run("impute", "@rows", "--model-file", "model.json").stdout
        described = service.json("datasets")["datasets"][0]
        return fit, cells, described["rows"], described["observations"], described["columns"]

    with serve(3, "first.log", *STATE) as service:
        service.run("load", write_part(form, 60_000, 0), "--name", "rows", *grouping)
        for seed in (1, 2):
            service.run("load", write_part(form, 50, seed), "--name", "rows", "--append")
        expected = contents(service)
    assert [file.suffix for file in Path("state/files").glob("data-*")] == [".rows"] * 3
    with serve(2, "second.log", *STATE) as service:
        assert contents(service) == expected
        assert total(service, "emfold_rank_parsed_bytes_total") == 0


def test_an_append_moves_only_its_own_rows_and_describes_the_whole(service):
    parts = [table(rows, seed) for seed, rows in enumerate([30_000, 20, 20])]
    service.run("load", write_csv(**parts[0]), "--name", "growing")
    for part in parts[1:]:
        before = total(service, "emfold_rank_sent_bytes_total")
        appended = service.json("load", write_csv(**part), "--name", "growing", "--append")
    assert total(service, "emfold_rank_sent_bytes_total") - before < 100_000
    data = write_csv(**{name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
    whole = service.json("load", data, "--name", "whole")
    assert (appended["rows"], appended["observations"]) == (whole["rows"], whole["observations"])
    assert outcome(service.fit("@growing", MODEL)) == outcome(service.fit("@whole", MODEL))


def test_appended_measurements_are_stored_as_numbers_alone():
    x = np.random.default_rng(0).normal(size=21_000)
    with serve(2, "first.log", *STATE) as service:
        service.run("load", write_csv(x=x[:20_000]), "--name", "rows")
        service.run("load", write_csv(x=x[20_000:]), "--name", "rows", "--append")
    assert min(file.stat().st_size for file in Path("state/files").glob("*.rows")) < 9000
    with serve(3, "second.log", *STATE) as service:
        expected = outcome(service.fit(write_csv(x=x), "gaussian(x)"))
        assert outcome(service.fit("@rows", "gaussian(x)")) == expected


def test_many_appends_with_many_labels_take_little_memory_and_reload_within_it():
    data = write_csv(user=[f"user {k}" for k in range(20_000)], x=np.arange(20_000) % 7)
    flags = [*STATE, "--memory-limit", "48MiB"]
    with serve(1, "first.log", *flags) as service:
        service.run("load", data, "--name", "rows")
        for _ in range(24):
            service.run("load", data, "--name", "rows", "--append")
    with serve(2, "second.log", *flags) as service:
        assert service.fit("@rows", "poisson(x)")["rows"] == 25 * 20_000


def test_damaged_rows_fail_the_job_and_not_the_service():
    with serve(1, "first.log", *STATE) as service:
        service.run("load", write_csv(**table(500, 0)), "--name", "rows")
    (file,) = Path("state/files").glob("*.rows")
    damaged = bytearray(file.read_bytes())
    damaged[-100] ^= 1
    file.write_bytes(damaged)
    with serve(2, "second.log", *STATE) as service:
        assert "damaged" in service.run("fit", "@rows", "--model", MODEL, status=1).stderr
        assert json.loads(service.run("fit", "data.csv", "--model", MODEL, "--json").stdout)["rows"]
