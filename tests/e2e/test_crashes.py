"""Whatever dies, and whenever, every job that was acknowledged ends with the undisturbed bits."""

import json
import os
import signal
import subprocess
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import grpc
import pytest
from faults import (
    CHAIN,
    FIT,
    await_checkpoint,
    outcome,
    rank,
    start_hog,
    strike,
    submit,
    write_rows,
)
from grpc_health.v1 import health_pb2, health_pb2_grpc
from harness import (
    ENDLESS,
    FREE_PORTS,
    PATIENCE,
    Service,
    command_line,
    emfold,
    is_alive,
    ranks_below,
    serve,
    wait_until,
)

STATE = Path("state")
WATCHFUL = ["--state-dir", STATE, "--rank-timeout", "2s"]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    rows, model, scores = (
        write_rows(folder / "rows.csv"),
        folder / "chain.json",
        folder / "scores.csv",
    )
    grouped = [rows, "--group-by", "id"]
    emfold(
        "fit", *grouped, "--model", CHAIN, "--max-iterations", 0, "--restarts", 1, "--output", model
    )
    emfold("score", *grouped, "--model-file", model, "--output", scores)
    fit = outcome(json.loads(emfold("fit", rows, *FIT, "--json").stdout))
    return SimpleNamespace(rows=rows, model=model, scores=scores.read_text(), fit=fit)


def start_in_background(service, *words):
    words = command_line(*words, "--server", service.address, "--json")
    return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def result_of(command):
    output, errors = command.communicate(timeout=PATIENCE)
    assert command.returncode == 0, errors
    return json.loads(output)


def await_newest_job(service, count):
    def newest():
        jobs = service.json("jobs")["jobs"]
        return len(jobs) == count and jobs[-1]["state"] == "running" and jobs[-1]["id"]

    return wait_until(newest)


def begin_upload(service, stubs, channel, release):
    def messages():
        yield stubs.dataset.UploadDatasetRequest(name="torn", content=b"x\n" + b"1.5\n" * 700_000)
        yield stubs.dataset.UploadDatasetRequest(content=b"2.5\n" * 700_000)
        release.wait(PATIENCE)

    before = sum(service.metric("emfold_rank_parsed_bytes_total").values())
    call = stubs.service.DatasetServiceStub(channel).UploadDataset.future(messages())
    wait_until(lambda: sum(service.metric("emfold_rank_parsed_bytes_total").values()) > before)
    return call


@pytest.mark.parametrize("phase", ["load", "fit", "score"])
@pytest.mark.parametrize("fault", ["kill rank 0", "kill a worker", "kill mpirun", "stop a worker"])
def test_a_job_outlives_its_world(undisturbed, stubs, monkeypatch, fault, phase):
    monkeypatch.setenv("OMPI_MCA_btl", "self,vader")
    monkeypatch.setenv("OMPI_MCA_pml", "ob1")
    hosts, next_size = Path("hosts"), {"load": 3, "fit": 3, "score": 1}[phase]
    hosts.write_text("localhost slots=2\n")
    words = command_line("serve", "--hostfile", hosts, *FREE_PORTS, *WATCHFUL)
    with Service(words, "service.log") as service, service.channel() as channel:
        service.run("load", undisturbed.rows, "--name", "rows")
        hog = start_hog(service)
        if phase == "score":
            data = [undisturbed.rows, "--group-by", "id", "--model-file", undisturbed.model]
            command = start_in_background(
                service, "score", *data, "--output", "scores.csv", "--priority", -5
            )
        else:
            command = start_in_background(service, "fit", undisturbed.rows, *FIT, "--priority", -2)
        job = await_newest_job(service, 2)
        release = threading.Event()
        if phase == "fit":
            await_checkpoint(STATE, job)
        upload = begin_upload(service, stubs, channel, release) if phase == "load" else None

        hosts.write_text(f"localhost slots={next_size}\n")
        status = strike(service, fault)
        release.set()
        assert (len(status["ranks"]), status["restarts"]) == (next_size, 1)
        assert service.json("jobs")["jobs"][-1]["resumes"] == 1
        service.run("cancel", hog)
        result = result_of(command)

        if phase == "score":
            assert Path("scores.csv").read_text() == undisturbed.scores
        else:
            assert outcome(result) == undisturbed.fit
        if upload:
            assert upload.exception(PATIENCE).code() == grpc.StatusCode.UNAVAILABLE
        assert [each["name"] for each in service.json("datasets")["datasets"]] == ["rows"]
        wait_until(
            lambda: (
                len([file for file in (STATE / "files").iterdir() if file.suffix != ".model"]) == 1
            )
        )
    log = service.log.read_text()
    assert phase != "fit" or f"{job} resumed from step" in log
    assert ("rank 1 on" in log) == (fault == "stop a worker")


def test_crashes_during_a_remote_load_and_a_reload(undisturbed):
    with serve(2, "service.log", *WATCHFUL, "--data-root", undisturbed.rows.parent) as service:
        data = ["--remote", *[undisturbed.rows.name] * 60]
        model = ["--model", "mixture(2, mvn(x, y))", "--restarts", 1, "--max-iterations", 2]
        expected = outcome(service.json("fit", *data, *model))
        start_hog(service, undisturbed.rows)

        def await_parsing():
            before = service.metric("emfold_rank_parsed_bytes_total")['rank="1"']
            wait_until(
                lambda: service.metric("emfold_rank_parsed_bytes_total")['rank="1"'] > before + 1e6
            )

        command = start_in_background(service, "fit", *data, *model)
        await_parsing()
        strike(service, "kill a worker")
        job = await_newest_job(service, 3)
        strike(service, "kill rank 0")
        await_parsing()
        assert "reloaded: 1200000 rows" not in service.log.read_text()
        strike(service, "kill mpirun")
        service.run("cancel", service.json("jobs")["jobs"][1]["id"])
        assert result_of(command)["job"] == job
        assert outcome(service.json("watch", job)) == expected


def test_a_quiet_watch_has_its_whole_patience_for_each_outage(undisturbed):
    with serve(1, "service.log", *WATCHFUL) as service:
        hog = start_hog(service, undisturbed.rows, "--name", "one")
        job = submit(service, undisturbed.rows, *FIT, "--name", "one")
        command = start_in_background(service, "watch", job, "--wait", "3s")
        for seconds in (0.5, 4):
            time.sleep(seconds)
            strike(service, "kill rank 0")
        service.run("cancel", hog)
        assert outcome(result_of(command)) == undisturbed.fit


def follow(service, stubs, job):
    """Every event, taking the stream up again whenever it breaks."""
    events = []
    while True:
        with service.channel() as channel:
            request = stubs.job.WatchJobRequest(job=job, after_sequence=len(events))
            try:
                for event in stubs.service.JobServiceStub(channel).WatchJob(request):
                    events.append(event)
            except grpc.RpcError as error:
                assert error.code() == grpc.StatusCode.UNAVAILABLE  # noqa: PT017
                time.sleep(0.05)
            else:
                return events


def test_a_history_has_no_gap_and_no_repeat(undisturbed, stubs):
    words = ["@rows", "--model", "mixture(9, mvn(x, y))", "--restarts", 1, "--no-acceleration"]
    words += ["--tolerance", 0, "--max-iterations", 180]
    with serve(1, "service.log", *WATCHFUL) as service:
        service.run("load", undisturbed.rows, "--name", "rows")
        expected = service.history(stubs, service.json("fit", *words)["job"])
        hog = start_hog(service)
        job = submit(service, *words, "--priority", -3)
        seen = []
        watcher = threading.Thread(target=lambda: seen.extend(follow(service, stubs, job)))
        watcher.start()
        await_checkpoint(STATE, job)
        for _ in range(2):
            strike(service, "kill rank 0")
        assert service.state_of(job) == "running"
        service.run("cancel", hog)
        watcher.join(PATIENCE)
        assert [event.sequence for event in seen] == list(range(1, len(seen) + 1))
        assert [event.progress for event in seen if event.HasField("progress")] == expected
        assert seen == follow(service, stubs, job)


def test_the_command_takes_up_a_stream_of_scores_where_it_broke(undisturbed):
    with serve(1, "service.log", *WATCHFUL) as service:
        data = [write_rows(rows=60_000), "--group-by", "id", "--model-file", undisturbed.model]
        words = ["score", *data, "--output", "-"]
        expected = service.run(*words).stdout
        with subprocess.Popen(
            command_line(*words, "--server", service.address),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as command:
            # The pipe holds it up.
            first = command.stdout.readline()
            strike(service, "kill rank 0")
            assert first + command.stdout.read() == expected
            assert "waiting for the service" in command.stderr.read()


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_stopped_rank_0_is_replaced_and_temporary_state_survives(undisturbed, ranks):
    with serve(ranks, "service.log", "--rank-timeout", "2s") as service:
        service.run("load", undisturbed.rows, "--name", "rows")
        strike(service, "stop rank 0")
        wait_until(lambda: service.json("datasets", "@rows")["shards"])
    assert ("rank 0 on" if ranks > 1 else "fell silent, so rank 0") in service.log.read_text()


def start_one_long_round(service):
    """A score of one sequence, under a model that makes its first pass last for minutes."""
    states = 900
    model = {
        "family": "hmm",
        "initial": [1] + [0] * (states - 1),
        "transitions": [
            [(j in (i, (i + 1) % states)) / 2 for j in range(states)] for i in range(states)
        ],
        # The first step is so unlikely that the whole pass must run in logs.
        "states": [
            {"family": "gaussian", "columns": ["x"], "mean": k or 1e9, "variance": 1}
            for k in range(states)
        ],
    }
    Path("slow.json").write_text(json.dumps({"format": "emfold-model", "version": 1} | model))
    data = [write_rows("long.csv", rows=100_000), "--one-sequence"]
    count = len(service.json("jobs")["jobs"])
    command = start_in_background(service, "score", *data, "--model-file", "slow.json")
    return command, await_newest_job(service, count + 1)


def test_a_long_round_is_no_hang_and_gives_way(undisturbed):
    with serve(2, "service.log", *WATCHFUL) as service:
        command, job = start_one_long_round(service)
        rounds = service.metric("emfold_round_duration_seconds_count")
        time.sleep(5)
        assert service.metric("emfold_round_duration_seconds_count") == rounds
        assert outcome(service.json("fit", undisturbed.rows, *FIT)) == undisturbed.fit
        assert service.state_of(job) == "running"
        service.run("cancel", job)
        wait_until(lambda: not any(service.metric("emfold_rank_memory_claimed_bytes").values()))
        assert "cancelled" in command.communicate(timeout=PATIENCE)[1]
        assert service.json("status")["restarts"] == 0


def test_a_job_that_keeps_ending_the_world_fails_and_the_rest_go_on(undisturbed):
    with serve(1, "service.log", *WATCHFUL) as service:
        command, job = start_one_long_round(service)
        # It has a turn so seldom that it is hardly ever caught in one.
        behind = submit(service, undisturbed.rows, *FIT, "--priority", -5)
        strikes = 0
        while service.log.read_text().count(f"during the turn of {job}") < 3:
            strikes += 1
            wait_until(lambda: job in (STATE / "lock").read_text())
            strike(service, "kill rank 0")
        assert "went down 3 times in a row" in command.communicate(timeout=PATIENCE)[1]
        assert outcome(service.json("watch", behind)) == undisturbed.fit
    waits = [
        line.split()[-1] for line in service.log.read_text().splitlines() if "restarting" in line
    ]
    assert len(waits) == strikes


def test_a_world_that_cannot_start_is_retried_ever_more_slowly():
    with serve(1, "service.log", *WATCHFUL) as service:
        (STATE / "files").rename(STATE / "aside")
        (STATE / "files").touch()
        rank(service, 0).kill()
        wait_until(lambda: "restarting in 800ms" in service.log.read_text())
        (STATE / "files").unlink()
        assert service.json("status", "--wait", "60s")["restarts"] == 1
    assert all(f"restarting in {wait}ms" in service.log.read_text() for wait in (100, 200, 400))


@pytest.mark.parametrize("victim", ["the command", "its supervisor"])
def test_the_ranks_go_with_a_killed_supervisor(victim, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(Path.cwd()))
    with serve(2, "service.log", *WATCHFUL) as service:
        ranks = ranks_below(service.process.pid)
        supervisor = rank(service, 0).parent().parent()
        os.kill(service.process.pid if victim == "the command" else supervisor.pid, signal.SIGKILL)
        wait_until(lambda: not any(map(is_alive, [*ranks, supervisor])))


def health(channel, name):
    answer = health_pb2_grpc.HealthStub(channel).Check(
        health_pb2.HealthCheckRequest(service=name), wait_for_ready=True
    )
    return answer.status == health_pb2.HealthCheckResponse.SERVING


def test_sigterm_drains_and_probes_tell_the_story(undisturbed):
    flags = [*WATCHFUL, "--health-listen", "127.0.0.1:0"]
    options = [("grpc.enable_http_proxy", 0)]
    with (
        serve(2, "first.log", *flags) as first,
        grpc.insecure_channel(first.health_address, options) as probe,
    ):
        first.run("load", undisturbed.rows, "--name", "rows")
        job = submit(first, "@rows", "--model", "mixture(2, gaussian(x))", *ENDLESS)
        command, _ = start_one_long_round(first)
        command.kill()
        command.communicate()
        assert [health(probe, name) for name in ("", "readiness", "liveness")] == [True] * 3
        (STATE / "files" / f"{job}.checkpoint").unlink(missing_ok=True)

        # The next one starts, and waits for the directory.
        words = command_line("serve", *FREE_PORTS, *flags)
        with subprocess.Popen(
            words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        ) as second:
            with grpc.insecure_channel(second.stderr.readline().split()[-1], options) as starting:
                assert [health(starting, name) for name in ("", "readiness", "liveness")] == [
                    False,
                    False,
                    True,
                ]
            assert second.wait(PATIENCE) == 1
            assert "another service is using" in second.stderr.read()

        readiness = health_pb2_grpc.HealthStub(probe).Watch(
            health_pb2.HealthCheckRequest(service="readiness")
        )
        next(readiness)
        (STATE / "files" / f"{job}.checkpoint").unlink(missing_ok=True)
        first.process.terminate()
        assert next(readiness).status == health_pb2.HealthCheckResponse.NOT_SERVING
        assert health(probe, "liveness")
        assert first.process.wait(PATIENCE) == 0
    with serve(3, "second.log", *flags) as second:
        wait_until(lambda: f"{job} resumed from step" in second.log.read_text())
        assert second.json("status")["restarts"] == 0
