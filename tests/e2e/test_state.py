"""The state directory: what it keeps, and what it refuses."""

import json
import os
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path
from unittest.mock import ANY

import pytest
from faults import FIT, await_checkpoint, outcome, start_hog, submit, write_rows
from harness import FREE_PORTS, ROOT, emfold, serve, wait_until
from keep_readings import TOTAL, results

STATE = Path("state")
MODEL = "mixture(2, mvn(x, y))"


def durable(ranks=1, *flags):
    return serve(ranks, "service.log", "--state-dir", STATE, "--data-root", ".", *flags)


def stored(pattern):
    (file,) = (STATE / "files").glob(pattern)
    return file


def flip_a_byte(file):
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data)


def everything(service):
    datasets = [each | {"shards": None} for each in service.json("datasets")["datasets"]]
    return datasets, service.json("jobs"), service.json("models"), service.json("get", "kept")


def test_all_is_there_after_a_restart_and_only_for_its_owner():
    Path("more.jsonl").write_text('{"x": 1, "y": 2, "id": "new"}\n')
    with durable(2) as service:
        service.run("load", write_rows(rows=2000), "--name", "rows")
        service.run(
            "load", "--remote", write_rows("second.csv", 900, seed=1), "--name", "rows", "--append"
        )
        service.run("load", "more.jsonl", "--name", "rows", "--append")
        fit = outcome(service.fit("@rows", MODEL, "--name", "kept"))
        service.run("update", "second.csv", "--model-name", "kept")
        before = everything(service)
        modes = {path.stat().st_mode & 0o777 for path in [STATE, *STATE.rglob("*")]}
        assert modes == {0o600, 0o700}
    with durable(3) as service:
        assert everything(service) == before
        assert outcome(service.fit("@rows", MODEL)) == fit
        service.run("delete", "@rows")
        assert not list((STATE / "files").glob("*.rows"))


def refusal_to_start():
    return emfold("serve", *FREE_PORTS, "--state-dir", STATE, status=1).stderr


def test_a_newer_or_damaged_catalog_is_refused_and_left_alone():
    with durable() as service:
        service.run("load", write_rows(rows=100), "--name", "rows")
    catalog = STATE / "catalog.sqlite"
    with closing(sqlite3.connect(catalog)) as database:
        database.execute("PRAGMA user_version = 4")
    before = catalog.read_bytes()
    assert "has format 4, but this emfold reads only up to 3" in refusal_to_start()
    assert catalog.read_bytes() == before
    catalog.write_bytes(b"not a database" * 100)
    assert "catalog.sqlite is damaged" in refusal_to_start()
    assert stored("*.rows")


def test_damage_is_reported_and_a_bad_checkpoint_costs_only_time():
    with durable() as service:
        service.run("load", write_rows("other.csv", 500), "--name", "other")
        upload = stored("*.rows")
        service.run("load", write_rows(), "--name", "rows")
        expected = service.json("fit", "@rows", *FIT, "--name", "kept")
        hog = start_hog(service)
        job = submit(service, "@rows", *FIT, "--priority", -2)
        await_checkpoint(STATE, job)
    for file in (upload, stored("*.model"), stored(f"{job}.checkpoint")):
        flip_a_byte(file)
    with durable() as service:
        service.run("cancel", hog)
        assert outcome(service.json("watch", job)) == outcome(expected)
        assert f"{job} starts again" in service.log.read_text()
        assert f"{upload.name} is damaged" in service.run("fit", "@other", status=1).stderr
        assert ".model is damaged" in service.run("get", "kept", status=1).stderr
        service.run("delete", "@other")
        service.run("delete", "kept")


@pytest.mark.parametrize("change", ["touched", "longer", "one digit"])
def test_a_remote_file_is_used_again_only_if_its_bytes_are_the_same(change):
    file = Path(write_rows(rows=5000))
    with durable(2) as service:
        service.run("load", "--remote", file, "--name", "rows")
        expected = outcome(service.fit("@rows", MODEL))
    text, facts = file.read_bytes(), file.stat()
    file.write_bytes(
        {"longer": text + b"1,2,3\n", "one digit": text.replace(b"7", b"8", 1)}.get(change, text)
    )
    if change == "one digit":
        os.utime(file, ns=(facts.st_atime_ns, facts.st_mtime_ns))
    with durable() as service:
        if change != "touched":
            assert "rows.csv has changed since" in service.refusal("fit", "@rows", "--model", MODEL)
            file.write_bytes(text)
        assert outcome(service.fit("@rows", MODEL)) == expected


def models(service):
    return {model["id"]: model for model in service.json("models")["models"]}


def test_jobs_unnamed_models_and_old_versions_expire_but_not_a_replaced_model():
    with durable(1, "--retention", "2s") as service:
        service.run("load", write_rows(rows=300), "--name", "rows")
        first = service.fit("@rows", MODEL, "--name", "kept")
        assert first["warnings"] == []
        replaced = first["model_id"]
        said = service.run("fit", "@rows", "--model", MODEL, "--name", "kept").stderr
        assert f'"kept" was in use; the model that it replaced stays as {replaced}' in said
        assert list(models(service).values())[-1]["replaced"] == replaced
        update = service.json("update", "@rows", "--model-name", "kept")
        assert update["warnings"] == []
        service.fit("@rows", MODEL)
        hog = start_hog(service)
        wait_until(lambda: [job["id"] for job in service.json("jobs")["jobs"]] == [hog])
        wait_until(lambda: list(models(service)) == [replaced, update["model_id"]])
        assert models(service)[replaced]["former_name"] == "kept"
        assert f"{replaced}  (was kept)" in service.run("models").stdout
        assert service.json("get", replaced)["components"] == first["model"]["components"]
        service.run("delete", replaced)
        assert stored("*.model").stem == update["model_id"]


def test_every_way_of_taking_a_name_says_so(stubs):
    with durable() as service, service.channel() as channel:
        service.run("load", write_rows(rows=300), "--name", "rows")
        other = service.fit("@rows", MODEL, "--name", "other")["model_id"]
        fitted = service.fit("@rows", MODEL, "--name", "kept")["model_id"]
        piece = stubs.model.ImportModelRequest(name="kept", content=Path("model.json").read_bytes())
        imported = stubs.service.ModelServiceStub(channel).ImportModel(iter([piece]))
        assert imported.replaced == fitted
        update = service.json("update", "@rows", "--model-name", "kept", "--name", "other")
        assert other in update["warnings"][0]
        detached = service.run("fit", "@rows", "--model", MODEL, "--name", "kept", "--detach")
        assert imported.id in detached.stderr
        assert imported.id in service.json("watch", detached.stdout.strip())["warnings"][0]
        former_names = [model["former_name"] for model in models(service).values()]
        assert former_names == ["other", "kept", "kept", None, None]


def test_a_model_that_format_1_replaced_no_longer_expires():
    with durable() as service:
        service.run("load", write_rows(rows=300), "--name", "rows")
        _, replaced, _, successor = (
            service.fit("@rows", MODEL, *flags)["model_id"]
            for flags in [[], ["--name", "kept"]] * 2
        )
        newest = service.json("update", "@rows", "--model-name", "kept")["model_id"]
        job = models(service)[successor]["job"]
    # Format 1 marked it idle as its successor's job ended, and had one column less.
    with closing(sqlite3.connect(STATE / "catalog.sqlite")) as database:
        database.executescript(
            f"""UPDATE items SET idle_since = (SELECT idle_since FROM items WHERE id = '{job}')
                  WHERE id = '{replaced}';
                ALTER TABLE items DROP COLUMN is_read_as_format_1;
                PRAGMA user_version = 1"""
        )
    with durable(1, "--retention", "1s") as service:
        wait_until(lambda: successor not in models(service))
        assert list(models(service)) == [replaced, newest]


def unpack(archive):
    """Returns what it says to expect."""
    with tarfile.open(archive) as files:
        # Debian 12's Python has no filters.
        files.extraction_filter = getattr(tarfile, "data_filter", None)
        files.extractall()
    return json.loads(Path("expected.json").read_text())


@pytest.mark.parametrize(
    "archive",
    sorted((ROOT / "tests/e2e/stored").glob("state-*.tar.xz")),
    ids=lambda path: path.name,
)
def test_the_state_of_every_release_opens_whole(archive, stubs):
    """keep_state.py makes these. Another CPU may round differently, so sums need only be close."""
    kept = unpack(archive)
    with durable(2) as service, service.channel() as channel:
        assert service.json("get", "kept") == kept["model"]
        for job, expected in kept["fits"].items():
            assert service.json("watch", job)["log_likelihood"] == pytest.approx(expected, rel=1e-9)
        assert {job["id"]: job["state"] for job in service.json("jobs")["jobs"]} == kept["states"]
        jobs = stubs.service.JobServiceStub(channel)
        assert (
            jobs.SubmitScore(stubs.job.SubmitScoreRequest(request_id="scored")).id == kept["score"]
        )
        batches = jobs.StreamScores(stubs.job.StreamScoresRequest(job=kept["score"]))
        assert [value for batch in batches for value in batch.log_density] == kept["log_densities"]
        totals = service.json("score", "@rows", "--model-name", "kept")
        assert totals["log_likelihood"] == pytest.approx(sum(kept["log_densities"]), rel=1e-9)
    # That reload has turned any upload into encoded rows.
    assert not list((STATE / "files").glob("*.upload"))
    with durable(3) as service:
        assert service.json("score", "@rows", "--model-name", "kept") == totals | {"job": ANY}
        assert service.json("update", "@rows", "--model-name", "kept")["version"] == 3


def test_stored_files_are_read_by_the_rules_of_their_day():
    """keep_readings.py makes this. Most of its files would now be refused, or give other rows."""
    kept = unpack(ROOT / "tests/e2e/stored/readings-1.tar.xz")
    flags = ["service.log", "--state-dir", STATE, "--data-root", "root"]
    with serve(2, *flags) as service:
        service.run("cancel", kept["hog"])
        fit = service.json("watch", kept["queued"])
        assert fit["rows"] == kept["fit"]["rows"] == 21
        assert fit["log_likelihood"] == pytest.approx(kept["fit"]["log_likelihood"], rel=1e-9)
        for name, expected in kept["datasets"].items():
            close = {"log_densities": pytest.approx(expected["log_densities"], rel=1e-9)}
            assert results(service, name) == expected | close, name
        assert service.json("load", "root/total", "--name", "total", "--append")["rows"] == 21 + 20
    # Each part keeps its own rules.
    with serve(1, *flags) as service:
        fit = service.json("fit", "@total", "--model", "gaussian(units)")
        assert fit["model"]["mean"] == pytest.approx(3 * TOTAL / 41)
