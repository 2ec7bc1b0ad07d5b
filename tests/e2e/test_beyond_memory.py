"""With --scratch-dir, a dataset may be several times the memory limit."""

import hashlib
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv
import pytest
from faults import outcome
from harness import emfold, ranks_below, serve, write_csv

LIMIT = 48 * 2**20
TIGHT = ["--memory-limit", f"{LIMIT // 2**20}MiB", "--threads", 2]
SPILLING = [*TIGHT, "--scratch-dir", "scratch"]
QUICK = ["--restarts", 2, "--max-iterations", 3]


def write_table(rows, columns):
    random = np.random.default_rng(0)
    far = 4 * (random.random(rows) < 0.3)
    cells = {f"x{j}": random.normal(10 + far).round(5) for j in range(columns)}
    cells |= {"id": random.integers(500, size=rows), "time": random.integers(20_000, size=rows)}
    pyarrow.csv.write_csv(pyarrow.table(cells), "rows.csv")
    return "rows.csv"


def peak_bytes(service):
    def of_rank(process):
        status = Path(f"/proc/{process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024

    return max(map(of_rank, ranks_below(service.process.pid)))


@pytest.fixture(autouse=True)
def on_a_disk():
    words = ["fit", write_csv(x=[1, 2, 4]), "--scratch-dir", "scratch"]
    if "tmpfs" in emfold(*words, status=[0, 1, 2]).stderr:
        pytest.skip("the tests' folder is in memory")


def test_a_fit_of_rows_that_do_not_fit_has_the_same_bits_and_keeps_to_the_limit():
    data = write_table(1_000_000, 24)
    spec = ["mixture(2, record(gaussian(x1*), gamma(x2*)))", *QUICK]
    with serve(1, "ample.log") as ample:
        expected = outcome(ample.fit(data, *spec))
    with serve(1, "tight.log", *TIGHT) as tight:
        assert "--scratch-dir" in tight.run("load", data, "--name", "rows", status=[1, 2]).stderr
    with serve(1, "spilling.log", *SPILLING, "--state-dir", "state") as spilling:
        idle = peak_bytes(spilling)
        assert spilling.json("load", data, "--name", "rows")["bytes"] > 4 * LIMIT
        assert outcome(spilling.fit("@rows", *spec)) == expected
        # The rest is the upload's buffers and the parsers' working memory.
        assert peak_bytes(spilling) - idle < LIMIT + 24 * 2**20
        assert not list(Path("scratch").iterdir())
    with serve(2, "again.log", *SPILLING, "--state-dir", "state") as again:
        assert outcome(again.fit("@rows", *spec)) == expected


def test_so_do_sequences_appends_groups_and_scores():
    data = write_table(400_000, 4)

    def results(service):
        grouping = ["--group-by", "id", "--order-by", "time"]
        service.run("load", data, "--name", "rows", *grouping)
        service.run("load", data, "--name", "rows", "--append")
        by = service.fit("@rows", "sequence(gaussian(x0))", "--by", "id")
        fit = service.fit("@rows", "hmm(2, gaussian(x*))", *QUICK)
        service.run("score", "@rows", "--model-file", "model.json", "--output", "scores.csv")
        return outcome(by), outcome(fit), hashlib.sha256(Path("scores.csv").read_bytes()).digest()

    with serve(1, "ample.log") as ample, serve(2, "spilling.log", *SPILLING) as spilling:
        assert results(spilling) == results(ample)


def test_columns_too_short_to_spill_count_against_the_limit():
    data = write_table(3000, 200)
    with serve(1, "service.log", *SPILLING) as service:
        size = service.json("load", data, "--name", "first")["bytes"]
        assert service.json("status")["ranks"][0]["memory_claimed_bytes"] >= size


def test_a_folder_that_cannot_serve_stops_the_start():
    Path("file").touch()
    done = emfold("fit", "data.csv", "--ranks", 2, "--scratch-dir", "file/below", status=[1, 2])
    assert "--scratch-dir " in done.stderr
    assert "Not a directory" in done.stderr
