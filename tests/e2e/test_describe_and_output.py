"""describe, and text on its way out."""

import json
import os
import pty
import subprocess
from pathlib import Path

import pytest
from harness import PATIENCE, command_line, emfold, read_csv, write_csv

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1", " =1"]


def test_describe_shows_types_missing_shares_and_values():
    write_csv(
        age=[31, None, 18.5, 70],
        town=["Oslo", "Bergen", "Oslo", None],
        paid=["yes", "no", "no", "no"],
        stray=[1, 2, "x", 4],
    )
    lines = [line.split() for line in emfold("describe", "data.csv").stdout.splitlines()]
    assert lines[0] == ["4", "rows,", "4", "columns"]
    assert [" ".join(line) for line in lines[3:]] == [
        "age number 25.0% 3 18.5 to 70",
        "town text 25.0% 2 Oslo (2), Bergen (1)",
        "paid boolean 0 2 no (3), yes (1)",
        'stray text 0 4 numbers, but "x" in row 3 (line 4)',
    ]
    age, town, *_ = json.loads(emfold("describe", "data.csv", "--json").stdout)["columns"]
    assert (age["least"], age["greatest"], age["missing_share"]) == (18.5, 70, 0.25)
    assert town["commonest"] == [{"value": "Oslo", "cells": 2}, {"value": "Bergen", "cells": 1}]


def test_counts_add_up_over_ranks_and_appends(service):
    write_csv(town=["Oslo", "Bergen", "Oslo"] * 300_000)
    service.run("load", "data.csv", "--name", "towns")
    Path("more.csv").write_text("Towns\n\nTOWN\nBergen\n")
    service.run("load", "more.csv", "--name", "towns", "--append", "--skip-lines", 2)
    (town,) = service.json("describe", "@towns")["columns"]
    assert [tally["cells"] for tally in town["commonest"]] == [600_000, 300_001]


def test_formulas_are_neutralised_and_numbers_are_not(service):
    labels = [*FORMULAS, "-2.5", "+7", "-", 'a,"b"\nc']
    Path("data.jsonl").write_text(
        "".join(
            json.dumps({"=name": label, "x": -1.5 * i}) + "\n" for i, label in enumerate(labels)
        )
    )
    service.fit("data.jsonl", 'record(categorical("=name"), gaussian(x))')
    model = ["--model-file", "model.json", "--output", "out.csv"]
    commands = [
        ["impute", "data.jsonl"],
        ["score", "data.jsonl", "--keep", "=name"],
        ["sample", "--rows", 500],
    ]
    for command in commands:
        assert "--raw-labels" in service.run(*command, *model).stderr
        safe = {"'" + label if label in FORMULAS else label for label in labels}
        assert {row["'=name"] for row in read_csv("out.csv")} == safe
        assert "formula" not in service.run(*command, *model, "--raw-labels").stderr
        assert {row["=name"] for row in read_csv("out.csv")} == set(labels)


def test_keep_copies_ids_exactly(three_ranks):
    ids = [f"{10**18 + i}" if i % 2 else f"00{i}" for i in range(120_000)]
    write_csv(id=ids, status=["a"] * len(ids), x=range(len(ids)))
    three_ranks.fit("data.csv", "gaussian(x)")
    _, rows = three_ranks.score("data.csv", "--keep", "ID", "--keep", "status")
    assert list(rows[0])[:3] == ["id", "status_", "log_density"]
    assert [row["id"] for row in rows] == ids
    score = ["score", "data.csv", "--model-file", "model.json", "--output", "rows.csv"]
    assert '--keep: the data has no column "di"' in three_ranks.refusal(*score, "--keep", "di")


def test_keep_copies_fractions_as_they_are_written(service):
    ids = [f"{i / 100:.2f}" for i in range(6000)]
    service.fit(write_csv(id=ids, x=range(6000)), "gaussian(x)")
    assert [row["id"] for row in service.score("data.csv", "--keep", "id")[1]] == ids


def test_keep_and_impute_copy_cells_as_they_were_typed(service):
    typed = {
        "id": ["1,234", "12,345.5", "007", "-1,200"],
        "flag": ["TRUE", "false", "True", "None"],
        "land": ["NA", "DE", "", "null"],
        "fee": ["$5.00", "($7)", "-99.0", "$1,200"],
    }
    write_csv(**typed, x=["1.50", "NA", "2,000.5", "1e3"])
    keep = [word for name in typed for word in ("--keep", name)]
    service.fit("data.csv", "gaussian(x)", "--missing=-99")
    filled = service.impute("data.csv", "--missing=-99")
    for rows in (service.score("data.csv", *keep, "--missing=-99")[1], filled):
        assert {name: [row[name] for row in rows] for name in typed} == typed
    assert [row["x"] for row in filled][::2] == ["1.50", "2000.5"]
    assert float(filled[1]["x"]) == pytest.approx(3002 / 3)

    for flags in ([], ["--append"]):
        service.run("load", "data.csv", "--name", "typed", *flags)
    assert [row["id"] for row in service.score("@typed", *keep)[1]] == typed["id"] * 2


def test_imputed_numbers_read_back_the_same(service):
    Path("data.csv").write_text("count;x;share\n1.234;1,5;5 %\n12;;7,5 %\n3;2,5;\n")
    service.fit("data.csv", "gaussian(x, share)")
    assert [list(row.values()) for row in service.impute("data.csv")] == [
        ["1234", "1.5", "5"],
        ["12", "2", "7.5"],
        ["3", "2.5", "6.25"],
    ]


@pytest.mark.parametrize("command", ["score", "impute"])
def test_a_file_behind_a_standard_stream_is_not_overwritten(service, command):
    service.fit(write_csv(x=[0, 2]), "poisson(x)")
    before = Path("data.csv").read_bytes()
    words = command_line(command, "--model-file", "model.json", "--server", service.address)
    for stream, mode, files in (
        ("stdin", "rb", ["-", "--output", "data.csv"]),
        ("stdout", "ab", ["data.csv", "--output", "-"]),
    ):
        with Path("data.csv").open(mode) as file:
            done = subprocess.run([*words, *files], timeout=PATIENCE, check=False, **{stream: file})
        assert done.returncode == 2
        assert Path("data.csv").read_bytes() == before


def test_keep_follows_steps_and_sequences(service):
    write_csv(
        who=[1, 2, 1, 2], step=["a", "b", "c", "d"], team=["p", "q", "p", "q"], x=[0, 1, 5, 7]
    )
    service.fit("data.csv", "hmm(1, gaussian(x))", "--group-by", "who")
    _, rows = service.score("data.csv", "--group-by", "who", "--keep", "step", "--keep", "who")
    assert [(row["who"], row["step"]) for row in rows] == list(zip("1212", "abcd", strict=True))
    service.fit("data.csv", "sequence(gaussian(x))", "--group-by", "who")
    _, rows = service.score("data.csv", "--group-by", "who", "--keep", "team")
    assert [row["team"] for row in rows] == ["p", "q"]


@pytest.mark.parametrize(
    "words",
    [
        ["describe", "data.csv"],
        ["describe", "data.csv", "--json"],
        ["fit", "data.csv", "--model", "mixture(2, categorical(*))"],
        ["fit", "data.csv", "--model", "gaussian(*)"],
        ["fit", "data.csv"],
        ["show", "model.json"],
        ["sample", "--model-file", "model.json", "--rows", 9],
    ],
)
def test_control_characters_reach_no_terminal_or_log(service, words):
    write_csv(**{"a\x1b[2J\x9b\u202e": ["b\x1b]0;\x07", "c\x9b"] * 9})
    service.fit("data.csv", "categorical(*)")
    ours, theirs = pty.openpty()
    command = command_line(*words, "--server", service.address)
    subprocess.run(command, stdout=theirs, stderr=theirs, timeout=PATIENCE, check=False)
    shown = os.read(ours, 1 << 16).decode().replace("\x1b[K", "") + service.log.read_text()
    os.close(ours)
    os.close(theirs)
    assert "[2J" in shown
    assert not set(shown) & set("\x1b\x07\x9b\u202e")


@pytest.mark.parametrize(
    ("command", "output"),
    [("score", "out.jsonl"), ("score", "out.arrow"), ("impute", "out.feather")],
)
def test_an_output_is_never_named_for_a_format_that_it_lacks(service, command, output):
    service.fit(write_csv(x=[0, 2]), "poisson(x)")
    flags = ["--model-file", "model.json", "--output", output]
    assert "give --output a .csv or" in service.refusal(command, "data.csv", *flags)
    assert not Path(output).exists()
