"""A real file system that fills up, under the state directory."""

import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from faults import FIT, outcome, start_hog, strike, submit, waiting_for, write_rows
from harness import ENDLESS, serve, wait_until, write_csv

STATE = Path("state")
SMALL = ["--model", "mixture(2, gaussian(x))", "--restarts", 1]


def durable(*flags, ranks=1):
    return serve(ranks, "service.log", "--state-dir", STATE, "--data-root", ".", *flags)


@pytest.fixture(autouse=True)
def small_disk():
    STATE.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=30m", "none", STATE]).returncode:
        pytest.skip("it needs the privilege to mount a small disk")
    yield
    subprocess.run(["umount", "--lazy", STATE], check=True)


def fill_disk():
    with (
        (STATE / "filler").open("ab", buffering=0) as file,
        pytest.raises(OSError, match="No space"),
    ):
        any(file.write(bytes(4096)) < 0 for _ in range(10**6))


def has_ballast():
    return (STATE / "ballast").stat().st_size > 7e6


def test_a_full_disk_fails_one_request_and_loses_no_job():
    with durable() as service:
        service.run("load", write_rows(), "--name", "rows")
        expected = outcome(service.json("fit", "@rows", *FIT, "--name", "kept"))
        Path("large.csv").write_text("x\n" + "".join(f"{k}.5\n" for k in range(4_000_000)))
        assert "is full" in service.run("load", "large.csv", "--name", "large", status=1).stderr
        service.run("load", "--remote", "large.csv", "--name", "large")
        service.fit(write_csv(x=[1, 2]), "gaussian(x)")
        assert (
            "is full"
            in service.run(
                "score", "@large", "--model-file", "model.json", "--output", "out.csv", status=1
            ).stderr
        )
        assert {file.suffix for file in (STATE / "files").iterdir()} == {".rows", ".model"}

        hog = start_hog(service)
        job = submit(service, "@rows", *FIT, "--priority", -2)
        fill_disk()
        wait_until(lambda: service.metric("emfold_checkpoints_total")['result="failed"'])
        assert "is full" in service.run("load", "rows.csv", "--name", "again", status=1).stderr
        fill_disk()
        assert service.json("get", "kept")
        assert service.state_of(job) in ("queued", "running")
        service.run("cancel", hog)
        service.run("delete", "@large")
        (STATE / "filler").unlink()
        assert outcome(service.json("watch", job)) == expected
        service.run("load", "rows.csv", "--name", "again")


def test_jobs_are_cancelled_time_out_and_are_deleted_on_a_disk_that_stays_full():
    with durable("--max-running", 2) as service:
        service.run("load", write_rows(rows=300), "--name", "rows")
        kept = service.json("fit", "@rows", *SMALL, "--name", "kept")
        jobs = [submit(service, "@rows", *SMALL, *ENDLESS) for _ in range(12)]
        late = submit(service, "@rows", *SMALL, *ENDLESS, "--deadline", "1s")
        fill_disk()
        assert "its deadline" in service.run("watch", late, status=1).stderr
        # A job's end shows before the ballast that recorded it has been put back.
        wait_until(has_ballast)
        # Whatever room a change frees, something else takes.
        for job in jobs[1:]:
            for verb in ("cancel", "delete"):
                fill_disk()
                service.run(verb, job)
        fill_disk()
        assert strike(service, "kill rank 0")["restarts"] == 1
        service.run("cancel", jobs[0])
        states = {job["id"]: job["state"] for job in service.json("jobs")["jobs"]}
        assert states == {kept["job"]: "succeeded", jobs[0]: "cancelled", late: "failed"}
        wait_until(has_ballast)


@pytest.mark.parametrize("is_upgrade", [False, True])
def test_the_service_starts_on_a_full_disk_and_its_jobs_wait_for_room(is_upgrade, monkeypatch):
    other = write_rows("other.csv", 50)
    subprocess.run(["mount", "-o", "remount,size=80m", STATE.resolve()], check=True)
    with durable() as service:
        service.run("load", write_rows(rows=300), "--name", "rows")
        expected = [outcome(service.json("fit", data, *SMALL)) for data in ("@rows", other)]
        hogs = [start_hog(service, "@rows", "--name", name) for name in "ab"]
        jobs = [
            submit(service, data, *SMALL, "--name", name)
            for data, name in (("@rows", "a"), (other, "b"))
        ]
    if is_upgrade:
        with closing(sqlite3.connect(STATE / "catalog.sqlite")) as database:
            database.executescript(
                "ALTER TABLE items DROP COLUMN is_read_as_format_1; PRAGMA user_version = 1"
            )
    for hog in hogs:
        (STATE / "files" / f"{hog}.checkpoint").unlink(missing_ok=True)
    fill_disk()
    # As on a machine with one disk. A longer path would not be used.
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        Path(short, "tmp").symlink_to(STATE.resolve())
        monkeypatch.setenv("TMPDIR", f"{short}/tmp")
        service = durable(ranks=2)
    with service:
        for hog in hogs:
            service.run("cancel", hog)
        wait_until(lambda: "is full" in (waiting_for(service, jobs[0]) or ""))
        (STATE / "filler").unlink()
        assert [outcome(service.json("watch", job)) for job in jobs] == expected
