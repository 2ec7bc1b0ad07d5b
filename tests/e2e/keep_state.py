"""Writes stored/state-N.tar.xz: a crashed service's state, with one of everything.

Run it once for each new format, by naming it to pytest, and commit the result.
"""

import json
import signal
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

from faults import await_checkpoint, rank, start_hog, submit, write_rows
from harness import ROOT, serve

SLOW = [
    "--model",
    "mixture(2..3, mvn(x, y))",
    "--restarts",
    4,
    "--tolerance",
    0,
    "--max-iterations",
    9000,
]


def test_keep_state(stubs):
    flags = ["--state-dir", "state", "--data-root", ".", "--max-running", 2]
    with serve(1, "service.log", *flags) as service, service.channel() as channel:
        service.run("load", write_rows(rows=200), "--name", "rows")
        service.run(
            "load", "--remote", write_rows("remote.csv", 50, seed=1), "--name", "rows", "--append"
        )
        first = service.json("fit", "@rows", *SLOW, "--name", "kept")
        service.run("update", "remote.csv", "--model-name", "kept")
        jobs = stubs.service.JobServiceStub(channel)
        request = stubs.job.SubmitScoreRequest(
            request_id="scored", dataset="rows", model="kept", keep_rows=True
        )
        score = jobs.SubmitScore(request).id
        batches = jobs.StreamScores(stubs.job.StreamScoresRequest(job=score))
        kept = {"score": score, "model": service.json("get", "kept")}
        kept["log_densities"] = [value for batch in batches for value in batch.log_density]
        service.run("cancel", start_hog(service))

        hog = start_hog(service, "@rows", "--deadline", "10s")
        running, queued = (submit(service, "@rows", *SLOW, "--priority", -2) for _ in range(2))
        await_checkpoint(Path("state"), running)
        states = {job["id"]: job["state"] for job in service.json("jobs")["jobs"]}
        assert [states[job] for job in (hog, running, queued)] == ["running", "running", "queued"]
        kept["states"] = states | {hog: "failed", running: "succeeded", queued: "succeeded"}
        kept["fits"] = dict.fromkeys([first["job"], running, queued], first["log_likelihood"])
        Path("expected.json").write_text(json.dumps(kept))

        rank(service, 0).send_signal(signal.SIGSTOP)
        with tarfile.open("state.tar.xz", "w:xz") as archive:
            for name in ("state", "remote.csv", "expected.json"):
                archive.add(name)
        rank(service, 0).send_signal(signal.SIGCONT)
    with closing(sqlite3.connect("state/catalog.sqlite")) as catalog:
        (version,) = catalog.execute("PRAGMA user_version").fetchone()
    with (ROOT / f"tests/e2e/stored/state-{version}.tar.xz").open("xb") as file:
        file.write(Path("state.tar.xz").read_bytes())
