"""Running services, private ones, and calls that meet a restart or Ctrl-C."""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest
from faults import strike
from harness import PATIENCE, is_alive, ranks_below, serve, wait_until
from joblib import Parallel, delayed
from sklearn.model_selection import GridSearchCV
from test_access import TOKEN, certify

import emfold as ef
from emfold import _sources, _workers
from emfold.hmm_compat import GaussianHMM
from emfold.sklearn import GaussianMixture

ENDLESS = {"tolerance": 0, "max_iterations": 2_000_000_000, "restarts": 1}
TWO = "mixture(2, gaussian(bill_*))"


def python(code, **environment):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.PIPE}
    command = [sys.executable, "-c", "import emfold as ef\n" + code]
    return subprocess.Popen(command, env=os.environ | environment, text=True, **pipes)


def test_datasets_jobs_and_models_by_name(service, clicks):
    dataset = service.upload(clicks[:600], name="clicks", group_by="user")
    with pytest.raises(ef.InputError, match="replace="):
        service.upload(clicks, name="clicks")
    with pytest.raises(ef.InputError, match="give group_by= to upload"):
        service.submit(dataset, group_by="user")
    assert service.upload(clicks[600:], name="clicks", append=True).rows == 1200
    dataset = service.upload(clicks, name="clicks", group_by="user", order_by="time", replace=True)
    assert "home" in str(service.dataset("clicks").describe())

    job = service.submit(dataset, ef.hmm(2, ef.categorical("page")), name="moods", request_id="r")
    model = job.result()
    assert (job.state, job.done(), job.cancel()) == ("succeeded", True, False)
    assert service.submit(dataset, request_id="r").id == job.id
    assert job.history()["log_likelihood"][-1] == pytest.approx(model.log_likelihood)
    assert service.job(job.id).history()["passes"].tolist() == job.history()["passes"].tolist()
    assert model.predict(dataset).index.equals(clicks.index)

    scoring = service.submit_score(dataset, service.model("moods"), keep_rows=True)
    assert scoring.result().log_likelihood == model.log_likelihood
    assert scoring.rows().state.equals(model.predict(clicks))
    assert service.submit_update(clicks, model).result().result.version == 2
    assert service.import_model(model, "copy").to_dict() == model.to_dict()
    assert {"moods", "copy"} <= {info.name for info in service.models()}

    service.delete_model(model.id)
    assert model.score(dataset) == model.log_likelihood
    job.delete()
    dataset.delete()
    assert job.id not in [each.id for each in service.jobs()]
    with pytest.raises(ef.NotFoundError, match="clicks"):
        service.dataset("clicks")


def test_taking_the_name_of_a_model_warns(service, birds):
    first = service.submit(birds, TWO, name="taken").result()
    with pytest.warns(ef.EmfoldWarning, match=f"stays as {first.id}"):
        second = service.submit(birds, TWO, name="taken").result()
    with pytest.warns(ef.EmfoldWarning, match=f"stays as {second.id}"):
        service.import_model(first, "taken")


def test_a_job_says_what_it_waits_for(birds, caplog):
    birds.to_csv("birds.csv", index=False)
    with serve(1, "service.log", "--state-dir", "state", "--data-root", ".") as running:
        running.run("load", "--remote", "birds.csv", "--name", "birds")
        Path("birds.csv").rename("aside")
        strike(running, "kill rank 0")
        with ef.connect(running.address) as service:
            job = service.submit(service.dataset("birds"), TWO)
            assert "birds.csv" in wait_until(lambda: job.waiting_for)
            with pytest.raises(TimeoutError):
                job.result(timeout=1)
            assert f"{job.id} waits for a file" in caplog.text
            Path("aside").rename("birds.csv")
            assert job.result().log_likelihood < 0
            assert job.waiting_for is None


def test_the_ranks_read_files_themselves(service, birds, tmp_path):
    birds.to_csv("birds.csv", sep=";", index=False)
    with pytest.warns(ef.EmfoldWarning, match="semicolons"):
        dataset = service.load(f"{tmp_path.name}/*.csv", "birds")
    assert ef.fit(dataset, TWO).log_likelihood == ef.fit(birds, TWO).log_likelihood


def test_passing_work_leaves_nothing_on_a_service(running, birds):
    model = ef.fit(birds, TWO)
    with ef.connect(running.address) as service:
        ef.use(service)

        def held():
            return len(service.datasets()), len(service.jobs()), len(service.models())

        before = held()
        copy = ef.Model(model.to_dict())
        assert copy.score(birds, priority=1) == model.log_likelihood
        with pytest.raises(ef.InputError):
            copy.score(birds.assign(bill_depth="deep"), priority=1)
        assert held() == (*before[:2], before[2] + 1)
        del copy
        gc.collect()
        assert held() == before


def test_cancelling_deadlines_and_timeouts(service, birds):
    job = service.submit(birds, TWO, **ENDLESS)
    with pytest.raises(TimeoutError):
        job.result(timeout=0.2)
    assert wait_until(lambda: len(job.history()["iteration"]))
    assert job.state == "running"
    assert job.cancel()
    with pytest.raises(ef.JobCancelledError):
        job.result()
    with pytest.raises(ef.JobCancelledError, match="deadline"):
        service.submit(birds, TWO, deadline=0.1, priority=1, **ENDLESS).result()


def test_ctrl_c_cancels_the_job_under_its_progress_bar(running, service):
    known = {job.id for job in service.jobs()}
    code = f"ef.fit(list(range(99)), 'mixture(2, gaussian(x0))', progress=True, **{ENDLESS})"
    process = python(code, EMFOLD_SERVER=running.address)
    shown = ""
    while "log-likelihood" not in shown:
        character = process.stderr.read(1)
        assert character, shown
        shown += character
    process.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in process.communicate(timeout=PATIENCE)[1]
    assert [job.state for job in service.jobs() if job.id not in known] == ["cancelled"]


@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_one_private_service_is_reused_and_goes_with_python(ending, tmp_path):
    code = (
        "for _ in range(2): ef.fit([1, 2, 4], 'gaussian(x0)')\nprint('done', flush=True); input()"
    )
    process = python(code, TMPDIR="/tmp")
    assert process.stdout.readline() == "done\n"
    (rank,) = ranks_below(process.pid)
    family = psutil.Process(process.pid).children(recursive=True)
    folder = Path(next(word for word in rank.cmdline() if "unix:" in word).split(":")[1]).parent
    if ending == "kill":
        process.kill()
    assert process.communicate("\n", timeout=PATIENCE)[1] == ""
    wait_until(lambda: not any(map(is_alive, family)))
    assert not folder.exists()


def test_a_private_service_that_dies_is_replaced(birds):
    model = ef.fit(birds, TWO)
    address = model._stored.home.address
    (rank,) = (each for each in ranks_below(os.getpid()) if f"--listen={address}" in each.cmdline())
    rank.kill()
    wait_until(lambda: not model._stored.home.is_open())
    assert model.score(birds, priority=1) == model.log_likelihood


def test_missing_programs_and_services_say_what_to_do(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ef.UnavailableError, match="dev wheel"):
        ef.connect()
    with pytest.raises(ConnectionError, match="emfold serve"):
        ef.connect("unix:nobody-listens")


def test_a_fit_and_an_append_carry_on_across_restarts(birds, monkeypatch):
    options = {"tolerance": 0, "max_iterations": 5000, "restarts": 1}
    with (
        serve(2, "service.log", "--state-dir", "state") as running,
        ef.connect(running.address) as service,
    ):
        hog = service.submit(birds, TWO, priority=5, **ENDLESS)
        job = service.submit(service.upload(birds, "birds"), TWO, priority=-5, **options)
        wait_until(lambda: job.state == "running")
        killer = threading.Thread(target=lambda: (strike(running, "kill mpirun"), hog.cancel()))
        killer.start()
        with pytest.warns(ef.EmfoldWarning):
            resumed, calm = job.result(), ef.fit(birds, TWO, **options)
        killer.join()
        assert resumed.to_dict() == calm.to_dict()
        assert job.info.resumes == 1
        assert (np.diff(job.history()["passes"]) > 0).all()

        faults = ["kill mpirun"]

        def disturbed(columns, batches=_sources.batches):
            yield from batches(columns)
            while faults:
                strike(running, faults.pop())

        monkeypatch.setattr(_sources, "batches", disturbed)
        assert service.upload(birds, "birds", append=True).rows == 600
        assert not faults


def test_tls_tokens_and_client_certificates(birds):
    certify("ca")
    certify("server", "ca")
    certify("client", "ca")
    Path("token").write_text(TOKEN + "\n")
    flags = ["--tls-cert", "server.pem", "--tls-key", "server.key", "--client-ca", "ca.pem"]
    access = {"ca_file": "ca.pem", "client_cert": "client.pem", "client_key": "client.key"}
    with serve(1, "service.log", *flags, "--token-file", "token") as running:
        for token in ({"token": TOKEN}, {"token_file": "token"}):
            with ef.connect(running.address, **access, **token) as service:
                assert service.submit(birds, TWO).result().n_components == 2
        with pytest.raises(ef.UnavailableError, match="token") as caught:
            ef.connect(running.address, **access, token="wrong")
        assert caught.value.code == "UNAUTHENTICATED"
        with pytest.raises(ef.UnavailableError, match="certificates"):
            ef.connect(running.address, ca_file="ca.pem", token=TOKEN)


def test_workers_use_the_chosen_service_even_if_their_pool_is_older(birds):
    X = birds[["bill_length", "bill_depth"]]
    search = GridSearchCV(GaussianMixture(), {"n_components": [1, 3]}, cv=2, n_jobs=2, refit=False)
    Parallel(2)(delayed(abs)(n) for n in range(4))
    Path("token").write_text(TOKEN + "\n")
    for _ in range(2):
        with (
            serve(1, "service.log", "--token-file", "token") as running,
            ef.connect(running.address, token=TOKEN) as service,
        ):
            ef.use(service)
            assert search.fit(X).best_params_ == {"n_components": 3}
            calls = running.metric("emfold_rpcs_total")
            assert sum(n for labels, n in calls.items() if "UploadDataset" in labels) == 4
            assert TOKEN.encode() not in pickle.dumps(search)
            assert _workers._path().stat().st_mode & 0o077 == 0
        assert not _workers._path().exists()


def test_healthy_estimators_cause_no_errors_on_the_service(birds):
    X = birds[["bill_length", "bill_depth"]].to_numpy()
    with serve(1, "service.log") as running, ef.connect(running.address) as service:
        ef.use(service)
        GaussianMixture(3, random_state=0).fit(X).partial_fit(X).predict(X)
        GaussianHMM(2, random_state=0).fit(X).decode(X)
        ef.fit(birds, TWO).predict(birds)
        calls = running.metric("emfold_rpcs_total")
        assert [labels for labels, n in calls.items() if n and 'code="OK"' not in labels] == []
        assert service.datasets() == []
