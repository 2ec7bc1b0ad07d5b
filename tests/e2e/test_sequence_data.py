"""Groups of rows, and the lists of JSON Lines."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import column, read_csv, read_json_lines, write_csv, write_json_lines

MODEL = "hmm(2, record(gaussian(x), categorical(page)))"
BRIEF = ["--restarts", 3, "--max-iterations", 8]


def visits(users=300, seed=0):
    """Each user's rows together and in order."""
    random = np.random.default_rng(seed)
    lengths = random.integers(1, 40, users)
    busy = np.repeat(random.random(lengths.sum() // 4 + 1) < 0.4, 4)[: lengths.sum()]
    return {
        "user": np.repeat([f"u{n}" for n in random.permutation(users)], lengths),
        "time": np.concatenate([np.arange(length) for length in lengths]),
        "x": random.normal(3.0 * busy),
        "page": np.where(random.random(lengths.sum()) < 0.2 + 0.6 * busy, "cart", "home"),
    }


def pick(table, rows):
    return {name: cells[rows] for name, cells in table.items()}


def test_scattered_groups_give_the_bits_of_adjacent_ones(one_rank, three_ranks):
    table = visits()
    expected = one_rank.fit(write_csv(**table), MODEL, "--group-by", "user", *BRIEF)
    _, expected_rows = one_rank.score("data.csv", "--group-by", "user")
    # The users keep their order of first appearance. A wide column makes the file several pieces.
    later = np.random.default_rng(1).permutation(np.flatnonzero(table["time"] > 0))
    order = np.concatenate([np.flatnonzero(table["time"] == 0), later])
    data = write_csv(**pick(table, order), note=["n" * 600] * len(order))
    flags = ["--group-by", "user", "--order-by", "time"]
    fit = three_ranks.fit(data, MODEL, *flags, *BRIEF)
    assert fit["model"] == expected["model"]
    assert (fit["observations"], fit["rows"]) == (300, len(order))
    assert three_ranks.score(data, *flags)[1] == [expected_rows[i] for i in order]


@pytest.mark.parametrize("by_time", [False, True])
def test_parts_of_sequences_may_lie_anywhere_in_the_file(one_rank, three_ranks, by_time):
    random = np.random.default_rng(2)
    # One part is longer than the 65,535 rows that the ranks move as a unit.
    sizes = random.permutation([70_000, *random.geometric(0.02, 600)])
    users = np.repeat(random.integers(40, size=len(sizes)), sizes)
    # Times rise within a part, with ties, and the parts of a user overlap.
    times = np.concatenate([random.integers(100) + np.arange(size) // 2 for size in sizes])
    table = pd.DataFrame({"user": users, "time": times, "x": random.integers(3, size=len(users))})
    table.assign(note="n" * 100).to_csv("parts.csv", index=False)
    keys = table.assign(seen=pd.factorize(users)[0], time=times if by_time else 0)
    tidy = table.loc[keys.rename_axis("row").sort_values(["seen", "time", "row"]).index]
    tidy.to_csv("tidy.csv", index=False)
    flags = ["--group-by", "user", *(["--order-by", "time"] if by_time else [])]

    moves = pd.crosstab(tidy.groupby("user").x.shift(), tidy.x, normalize="index")
    chain = three_ranks.fit("parts.csv", "markov(x)", *flags)["model"]
    assert np.array(chain["transitions"]) == pytest.approx(moves.to_numpy(), rel=1e-9)

    spec = "hmm(2, categorical(x))"
    expected = one_rank.fit("tidy.csv", spec, "--group-by", "user", *BRIEF)["model"]
    _, expected_rows = one_rank.score("tidy.csv", "--group-by", "user")
    assert three_ranks.fit("parts.csv", spec, *flags, *BRIEF)["model"] == expected
    _, rows = three_ranks.score("parts.csv", *flags)
    assert [rows[i] for i in tidy.index] == expected_rows


def test_lists_fit_as_groups_do(one_rank, three_ranks):
    table = visits()
    tight = ["--tolerance", 1e-13]
    expected = one_rank.fit(write_csv(**table), MODEL, "--group-by", "user", *tight)
    users = [pick(table, table["user"] == user) for user in dict.fromkeys(table["user"])]
    events = [
        [{"x": x, "page": page} for x, page in zip(user["x"], user["page"], strict=True)]
        for user in users
    ]
    data = write_json_lines({"note": "n" * 10_000, "log": {"events": each}} for each in events)
    spec = "hmm(2, record(gaussian(log.events.x), categorical(*.page)))"
    fit = three_ranks.fit(data, spec, *tight)
    assert fit["bic"] == pytest.approx(expected["bic"], abs=1e-6)
    assert one_rank.fit(data, spec, *tight)["model"] == fit["model"]
    _, rows = three_ranks.score(data)
    assert list(column(rows, "row")) == [n + 1 for n, each in enumerate(events) for _ in each]


def test_chunks_are_balanced_by_steps_and_no_sequence_is_split(three_ranks):
    ids = np.concatenate([np.repeat(np.arange(10), 1000), np.arange(10, 20_010)])
    flags = ["--name", "uneven", "--replace"]
    shards = three_ranks.json("load", write_csv(id=ids), "--group-by", "id", *flags)["shards"]
    assert [shard["rows"] for shard in shards] == pytest.approx([10_000] * 3, abs=1100)
    shards = three_ranks.json("load", "data.csv", "--one-sequence", *flags)["shards"]
    assert [shard["rows"] for shard in shards] == [30_000, 0, 0]


@pytest.mark.parametrize("spelling", ["1000000000000{:06}", "-1000000000000{:06}", "1.{}", "1e{}"])
def test_ids_never_pass_through_a_double(three_ranks, spelling):
    # There are too many for labels, and neighbours share their nearest double.
    ids = [spelling.format(n) for n in range(120_000)]
    data = write_csv(id=ids + ids[::-1], x=[1, 2] * 120_000)
    assert (
        three_ranks.fit(data, "sequence(poisson(x))", "--group-by", "id")["observations"] == 120_000
    )
    assert [row["id"] for row in three_ranks.score(data, "--group-by", "id")[1]] == ids


@pytest.mark.parametrize(
    "times",
    [
        [10, 9, 100],
        ["2024-10-2", "2024-10-1 9:00", "2024-10-10"],
        ["2024-01-01T10:00:00.5Z", "2024-01-01T10:00:00Z", "2024-01-01 10:00:01"],
        ["2024-10-27T02:10:00+01:00", "2024-10-27T02:30:00+02:00", "2024-11"],
        [-1700000000000000002, -1700000000000000003, -1700000000000000001],
        ["2024-01-31T10:00", "2023-12-31T23:00", "2024-02-01T09:00"],
        [1700000000000000002, 1700000000000000001, 1700000000000000003],
    ],
)
def test_order_by(service, times):
    model = service.fit(
        write_csv(t=times, x="bac"), "markov(x)", "--one-sequence", "--order-by", "t"
    )["model"]
    assert model["initial"][0] == model["transitions"][0][1] == model["transitions"][1][2] == 1


def test_a_group_has_one_weight_and_may_have_values_of_its_own(service):
    spec = "record(gaussian(age), sequence(poisson(*x), length=poisson))"
    data = write_csv(
        idx="abacb", age=[30, None, 30, 20, 50], w=[2, 1, 2, 0, 1], x=[1, 2, 3, 0.5, 8]
    )
    fit = service.fit(data, spec, "--group-by", "idx", "--weights", "w")
    age, sequence = fit["model"]["fields"]
    assert (fit["observations"], fit["rows"]) == (3, 6)
    assert age["mean"] == pytest.approx(110 / 3)
    rate = sequence["length"]["rate"]
    assert (sequence["of"][0]["rate"], rate / -np.expm1(-rate)) == pytest.approx((3, 2))


def test_json_lines_keep_spellings_and_align_absent_keys(service):
    Path("data.jsonl").write_text(
        '\ufeff{"a": {"b": 10.0}, "e": [{"x": 1}, {}], "deep": [[1, 2], []]}\r\n\n'
        '{"e": [], "a": {"b": "007"}, "late": true}\n'
        '{"e": [{"y": "\\u00e9"}, null], "a": {"b": NaN}}\n'
        '{"e": null, "a": null}',
        newline="",
    )
    assert service.fit("data.jsonl", "categorical(a.b)")["model"]["categories"] == ["007", "10.0"]
    service.run("impute", "data.jsonl", "--model-file", "model.json", "--output", "out.jsonl")
    rows = read_json_lines("out.jsonl")
    assert {name: [row[name] for row in rows] for name in rows[0]} == {
        "a.b": ["10.0", "007", "007", "007"],
        "e.x": [[1, None], [], [None, None], None],
        "deep": [["[1, 2]", "[]"], None, None, None],
        "late": [None, True, None, None],
        "e.y": [[None, None], [], ["é", None], None],
    }


@pytest.mark.parametrize(
    "spec", ["multinomial(x)", "markov(x)", "hmm(2, categorical(x))", "lda(2, x)"]
)
def test_an_empty_list_moves_no_parameter(service, spec):
    lists = [{"x": list(word)} for word in ["aaabba", "bbcccb", "acacca", "bbbbbc"]]
    service.fit(write_json_lines(lists), spec, "--max-iterations", 2)
    Path("model.json").rename("start.json")
    again = ["--init-from", "start.json", "--max-iterations", 3, "--tolerance", 0]
    expected = service.fit("data.jsonl", spec, *again)
    fit = service.fit(write_json_lines([{"x": []}, *lists, {"x": None}, {}]), spec, *again)
    assert fit["model"] == expected["model"]
    assert fit["log_likelihood"] == pytest.approx(expected["log_likelihood"], rel=1e-14)


def test_an_empty_list_has_a_length_and_a_missing_one_has_none(service):
    data = write_json_lines([{"x": [1, 3]}, {"x": []}, {"x": None}, {"x": [5]}])
    model = service.fit(data, "optional(sequence(gaussian(x), length=poisson()))")["model"]
    assert model["missing_probability"] == 0.25
    assert model["of"][0]["length"]["rate"] == 1


def test_a_sample_of_sequences_has_exactly_the_rows_asked_for(service):
    service.fit(write_csv(**visits(30)), MODEL, "--group-by", "user", *BRIEF)
    sample = ["sample", "--model-file", "model.json", "--rows", 25, "--length", 10]
    service.run(*sample, "--output", "drawn.csv")
    assert list(column(read_csv("drawn.csv"), "sequence")) == [1] * 10 + [2] * 10 + [3] * 5
    service.run(*sample, "--output", "drawn.jsonl")
    lists = read_json_lines("drawn.jsonl")
    assert [len(row["page"]) for row in lists] == [10] * 25
    assert lists[0]["x"] == list(column(read_csv("drawn.csv"), "x")[:10])


@pytest.mark.parametrize("row", [{"e": []}, {"e": None}])
@pytest.mark.parametrize("spec", ["markov(e.page)", "hmm(2, categorical(e.page))"])
def test_a_batch_may_hold_no_step_at_all(service, spec, row):
    service.fit(write_json_lines([{"e": [{"page": page} for page in "aabab"]}]), spec)
    totals, rows = service.score(write_json_lines([row]))
    assert (totals["log_likelihood"], len(rows)) == (0, int("markov" in spec))


def test_keys_that_are_data_are_refused_before_they_fill_the_memory(service):
    data = write_json_lines({f"word{n % 5000}": 1} for n in range(20_000))
    assert "write a list of them" in service.refusal("load", data, "--name", "sparse")


TABLE = "id,t,x,w\na,1,1,1\nb,1,2,1\na,late,3,2\n"
LISTS = json.dumps({"x": [1, 2], "y": [3], "z": 1})


@pytest.mark.parametrize(
    ("text", "model", "flags", "message"),
    [
        (TABLE, "hmm(2, poisson(x))", "", "--group-by COL, or pass --one-sequence"),
        (TABLE, "multinomial(x)", "", 'multinomial needs sequences, but column "x"'),
        (TABLE, "poisson(x)", "--group-by id", "put poisson inside sequence(...)"),
        (TABLE, "hmm(2, markov(x))", "--group-by id", "needs a list in each row"),
        (TABLE, "markov(x)", "--group-by di", '--group-by: the data has no column "di"'),
        (TABLE, "markov(x)", "--group-by id --one-sequence", "exclude each other"),
        (TABLE, "markov(x)", "--order-by x", "add --group-by COL or --one-sequence"),
        (
            TABLE,
            "markov(x)",
            "--group-by id --order-by t",
            'line 4, row 3, column "t": --order-by cannot sort "late"',
        ),
        (TABLE, "markov(x)", "--group-by id --weights w", 'row 3, column "w": the weight differs'),
        (
            "id,x\n1,1\n,2\n",
            "markov(x)",
            "--group-by id",
            'row 2, column "id": the cell is missing',
        ),
        (LISTS, "gaussian(x)", "", 'column "x" holds lists'),
        (LISTS, "sequence(mvn(x, y))", "", 'row 1: "x" has 2 steps but "y" has 1'),
        (LISTS, "sequence(poisson(x), length=gaussian)", "", "its length is a count"),
        (LISTS, "sequence(poisson(x), length=poisson(z))", "", "write it as in length=poisson"),
        (LISTS, "sequence(poisson(x), length=bernoulli)", "", "the length 2 is impossible"),
        (LISTS, "sequence(poisson(x), length=categorical)", "", "its length is a count"),
        ("[[1], [2]]", "poisson(x)", "", "a row needs an object"),
        (LISTS, "lda(x)", "", "a whole number of topics"),
        (LISTS, "hmm(12000, poisson(x))", "", "use fewer states"),
        ('{"x": []}', "markov(x)", "", 'every cell of column "x" is missing'),
        (
            '{"x": 1}\n\n{"x": [2]}',
            "poisson(x)",
            "",
            "a single value in row 1, but in a list in row 2",
        ),
        (
            '{"x": 1}\n\n{"x": 2',
            "poisson(x)",
            "",
            "row 2 (line 3): it is not one whole JSON object",
        ),
        ('{"x": 1} {"x": 2}', "poisson(x)", "", "row 1 (line 1): it is not one whole JSON object"),
        ('{"x": one}', "poisson(x)", "", "text needs double quotes"),
        ('{"x": 1, "x": 2}', "poisson(x)", "", 'the key "x" twice'),
        (
            '{"x": [1]}\n{"x": [2, 2.5]}',
            "sequence(poisson(x))",
            "",
            'row 2, column "x": 2.5 is impossible',
        ),
    ],
)
def test_what_does_not_suit_is_refused_with_the_fix(service, text, model, flags, message):
    Path("data").write_text(text)
    assert message in service.refusal("fit", "data", "--model", model, *flags.split())
