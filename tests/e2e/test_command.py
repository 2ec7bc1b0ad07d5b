"""The emfold command: its output, its refusals and its signals."""

import contextlib
import json
import os
import pty
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest
from harness import (
    EMFOLD,
    ENDLESS,
    PATIENCE,
    ROOT,
    command_line,
    emfold,
    is_alive,
    ranks_below,
    read_model,
    two_clusters,
    wait_until,
    write_csv,
)

SUBCOMMANDS = [
    "fit",
    "score",
    "sample",
    "show",
    "serve",
    "load",
    "datasets",
    "jobs",
    "models",
    "watch",
    "cancel",
    "get",
    "delete",
]
MODEL = ["--model", "mixture(2, gaussian(x))"]


def start(*words, **options):
    # Under nohup, the command would inherit an ignored SIGHUP.
    command = ["env", "--default-signal", *command_line(*words)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def running_job(service):
    return wait_until(
        lambda: [j["id"] for j in service.json("jobs")["jobs"] if j["state"] == "running"]
    )[0]


@pytest.mark.parametrize("name", SUBCOMMANDS)
def test_help_has_examples(name):
    assert f"emfold {name}" in emfold(name, "--help").stdout.partition("Examples:")[2]


def test_the_demo_finds_its_segments():
    demo = ["bash", ROOT / "docs/demo/run.sh", EMFOLD, "demo"]
    shown = subprocess.run(
        demo, capture_output=True, text=True, timeout=PATIENCE, check=True
    ).stdout
    assert "log_density,component,p_0,p_1,p_2,status" in shown
    weights = json.loads(Path("demo/model.json").read_text())["weights"]
    assert weights == pytest.approx([0.55, 0.3, 0.15], abs=0.01)


def test_a_terminal_gets_progress_and_a_table():
    data = write_csv(**two_clusters())
    screen, terminal = pty.openpty()
    fit = subprocess.Popen(command_line("fit", data, *MODEL), stdout=terminal, stderr=terminal)
    os.close(terminal)
    shown = b""
    # Reading fails once the command has closed its end.
    with contextlib.suppress(OSError):
        while more := os.read(screen, 4096):
            shown += more
    os.close(screen)
    assert fit.wait() == 0
    for part in (b"uploading", b"\r\x1b[Kiteration 1,", b"converged", b"weight", b"variance"):
        assert part in shown
    assert emfold("fit", data, *MODEL).stderr == ""


def test_show_prints_every_parameter():
    data = write_csv(x=[1, 3, 1, 3], y=[0, 0, 2, 2], label="aaab")
    model = "record(mvn(x, y, mean=[2, 1], fixed=[mean]), categorical(label))"
    emfold("fit", data, "--model", model, "--output", "model.json")
    assert emfold("show", "model.json").stdout.splitlines() == [
        "record",
        "  mvn(x, y, form=full)",
        "    mean (fixed)  x  2",
        "                  y  1",
        "    covariance       x  y",
        "                  x  1  0",
        "                  y  0  1",
        "  categorical(label)",
        "    probabilities  a  0.75",
        "                   b  0.25",
    ]


def test_a_session_with_a_running_service(service, monkeypatch):
    monkeypatch.setenv("EMFOLD_SERVER", service.address)
    data = write_csv(**two_clusters())
    assert "400 rows" in emfold("load", data, "--name", "points").stdout
    assert "--replace" in emfold("load", data, "--name", "points", status=2).stderr
    emfold("load", data, "--name", "points", "--replace")
    assert "@points" in emfold("datasets").stdout

    job = emfold("fit", "@points", *MODEL, "--name", "pair", "--detach").stdout.strip()
    watched = json.loads(emfold("watch", job, "--json").stdout)
    assert job in emfold("jobs").stdout
    assert "pair" in emfold("models").stdout
    emfold("get", "pair", "--output", "pair.json")
    assert read_model("pair.json") == watched["model"]
    scored = json.loads(emfold("score", "@points", "--model-name", "pair", "--json").stdout)
    assert scored["log_likelihood"] == watched["log_likelihood"]
    assert "already succeeded" in emfold("cancel", job).stdout

    for thing in ("@points", "pair", job):
        emfold("delete", thing)
        assert "there is no" in emfold("delete", thing, status=2).stderr
    wait_until(lambda: not any(service.metric("emfold_rank_resident_bytes").values()))


@pytest.mark.parametrize(
    ("text", "model", "message"),
    [
        ("", "gaussian(x)", "the file is empty"),
        ("x,y\n", "gaussian(x)", "no rows"),
        ("x,y\n1,2\n3\n", "gaussian(x)", "row 2 (line 3): it has 1 cell"),
        ('x,y\n1,"2\n3,4\n', "gaussian(x)", "row 1 (line 2)"),
        ("x,y\n1,2\n3,abc\n", "gaussian(y)", 'row 2, column "y": "abc" is not a number'),
        ("x,y\n1,0\n2,\n", "von_mises_fisher(x, y)", 'row 2: "x = 2", "y = missing" is impossible'),
        (
            "a,b\n0.49,0.49\n0.7,0.7\n",
            "dirichlet(a, b)",
            'row 2: "a = 0.7", "b = 0.7" is impossible',
        ),
        ("x\n0\n1\n", "zero_inflated(optional(poisson(x)))", "put optional outside"),
        ("x\n0.5\n7\n", "beta(x)", 'row 2, column "x": 7 is impossible under beta'),
        ("height\n1\n", "gaussian(heigth)", 'did you mean "height"?'),
        ("x\n1\n2.5\n4\n", "mixture(2, poisson(x))", 'row 2, column "x": 2.5 is impossible'),
        ("x,y\n1,2\n3,0\n", "gamma(x, y)", 'row 2, column "y": 0 is impossible'),
        (
            "x,n\n-1,2.5\n1,1\n2,3\n",
            "record(mixture(gaussian(x), gamma(x)), poisson(n))",
            '"n": 2.5',
        ),
        ("x:y\n1:2\n", "gaussian(x)", "--separator"),
        ("x\n1\n", "gaussian(x", "at character 11"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(service, text, model, message):
    Path("data.csv").write_text(text)
    Path("model.json").write_text("earlier work")
    error = service.refusal("fit", "data.csv", "--model", model, "--output", "model.json")
    assert message in error
    assert error.count("emfold:") == 1
    assert Path("model.json").read_text() == "earlier work"
    assert service.json("datasets")["datasets"] == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "choose a subcommand"),
        (["scor"], 'did you mean "score"?'),
        (["fit"], "DATA"),
        (["fit", "absent.csv", *MODEL], "cannot read absent.csv"),
        (["fit", "data.csv", *MODEL, "--seed", "-1"], "--seed"),
        (["fit", "data.csv", *MODEL, "--output", "absent/model.json"], "cannot write"),
        (["fit", "data.csv", *MODEL, "--output", "data.csv"], "overwrite the input"),
        (["fit", "data.csv", *MODEL, "--detach"], "needs a running service"),
        (["fit", "@name", *MODEL], "needs a running service"),
        (["score", "data.csv", "--model-file", "data.csv"], "data.csv: it is not JSON"),
        (["jobs", "--server", "nowhere"], "HOST:PORT"),
    ],
)
def test_usage_mistakes_exit_2(words, message):
    write_csv(x=[1, 2, 3])
    assert message in emfold(*words, status=2).stderr


def test_missing_flags_shape_the_data(service):
    data = write_csv(x=[1, -999, 3], country=["NA", "FR", "NA"])
    assert service.fit(data, "gaussian(x)", "--missing", "-999")["model"]["mean"] == 2
    model = service.fit(data, "categorical(country)", "--no-default-missing")["model"]
    assert model["categories"] == ["FR", "NA"]
    assert "--no-default-missing" in service.score(data)[0]["warnings"][0]
    assert service.score(data, "--no-default-missing")[0]["warnings"] == []


def test_the_server_flag_beats_the_environment(service, monkeypatch):
    monkeypatch.setenv("EMFOLD_SERVER", "unix:nothing-listens-here")
    assert "unix:nothing-listens-here" in emfold("models", status=1).stderr
    assert "models" in service.json("models")


def test_ctrl_c_ends_an_upload_from_a_stalled_pipe(service):
    flags = ["--name", "stalled", "--server", service.address]
    with start("load", "-", *flags, stdin=subprocess.PIPE) as load:
        # More than a pipe holds, so the command is reading by the time this returns.
        load.stdin.write("x\n" + "1.5\n" * 100_000)
        load.stdin.flush()
        load.send_signal(signal.SIGINT)
        assert load.wait(PATIENCE) == 1
        assert load.stderr.read() == "emfold: interrupted\n"
    assert service.json("datasets")["datasets"] == []


def test_no_server_at_the_address():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        error = emfold("fit", write_csv(x=[1]), *MODEL, "--server", address, status=1).stderr
    assert error.startswith(f"emfold: no emfold service answers at {address}")
    assert error.count("\n") == 1


def test_ctrl_c_cancels_a_fit(service):
    fit = start("fit", write_csv(**two_clusters()), *MODEL, *ENDLESS, "--server", service.address)
    job = running_job(service)
    fit.send_signal(signal.SIGINT)
    assert "cancelled" in fit.communicate(timeout=PATIENCE)[1]
    assert (fit.returncode, service.state_of(job)) == (1, "cancelled")


def test_ctrl_c_only_detaches_a_watch(service):
    job = service.json("fit", write_csv(**two_clusters()), *MODEL, *ENDLESS, "--detach")["job"]
    wait_until(lambda: service.state_of(job) == "running")
    asked = 'code="OK",method="GetJob"'
    before = service.metric("emfold_rpcs_total")[asked]
    watch = start("watch", job, "--server", service.address)
    wait_until(lambda: service.metric("emfold_rpcs_total")[asked] > before)
    watch.send_signal(signal.SIGINT)
    assert "carries on" in watch.communicate(timeout=PATIENCE)[1]
    assert service.state_of(job) == "running"
    service.run("cancel", job)
    assert "cancelled" in service.run("watch", job, status=1).stderr


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("when", ["starting", "listening"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_no_signal_leaves_a_private_service_behind(ranks, when, number):
    data = write_csv(**two_clusters())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        environment = os.environ | {"TMPDIR": name}
        fit = start(
            "fit", data, *MODEL, *ENDLESS, "--ranks", ranks, env=environment, start_new_session=True
        )
        wait_until(lambda: list(folder.glob("*" if when == "starting" else "*/socket")))
        family = psutil.Process(fit.pid).children(recursive=True)
        os.killpg(fit.pid, number)
        fit.communicate(timeout=PATIENCE)
        assert fit.returncode == (-number if number == signal.SIGKILL else 1)
        wait_until(lambda: not any(map(is_alive, family)))
        assert list(folder.iterdir()) == []


def test_a_killed_rank_ends_the_command():
    with tempfile.TemporaryDirectory() as name:
        flags = [*MODEL, *ENDLESS, "--ranks", 2]
        fit = start("fit", write_csv(**two_clusters()), *flags, env=os.environ | {"TMPDIR": name})
        wait_until(lambda: list(Path(name).glob("*/socket")))
        ranks_below(fit.pid)[1].kill()
        assert "the private service" in fit.communicate(timeout=PATIENCE)[1]
        assert fit.returncode == 1
        assert list(Path(name).iterdir()) == []
