"""The manual's commands run as printed, but on loopback and on a free port."""

import os
import re
import shlex
import socket
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from harness import BIN, FREE_PORTS, PATIENCE, ROOT, Service, emfold, write_csv
from manual import PAGES, assert_shows, examples

SOURCE_FOLDERS = (".ci", "client", "deploy", "docs", "proto", "server", "tests", "worker")
# They build or install, or need what only `./dev deploy-check` sets up.
ELSEWHERE = re.compile(r"^(\./dev|pip|docker|kubectl|sbatch|call\(\)) ", re.MULTILINE)


def commands(page):
    return "".join(code for code, _ in examples(PAGES[page], "sh") if not ELSEWHERE.search(code))


@pytest.fixture(autouse=True)
def as_after_the_demo(in_own_folder, monkeypatch):
    Path("build/demo").mkdir(parents=True)
    Path("build/bin").symlink_to(BIN)
    Path("docs").symlink_to(ROOT / "docs")
    monkeypatch.setenv("PATH", f"{BIN}:{os.environ['PATH']}")
    monkeypatch.setenv("EMFOLD_METRICS_LISTEN", "off")
    model = ["--model-file", ROOT / "docs/demo/segments.json"]
    emfold("sample", *model, "--rows", 2000, "--output", "build/demo/customers.csv")


def run(script):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    for old, new in {"50051": port, "0.0.0.0": "127.0.0.1", "$(hostname)": "localhost"}.items():
        script = script.replace(old, new)
    done = subprocess.run(
        ["bash", "-ec", f"trap 'jobs -p | xargs -r kill; wait' EXIT\n{script}"],
        env=os.environ | {"EMFOLD_LISTEN": f"127.0.0.1:{port}"},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_page_with_commands_has_a_test():
    here = {"README", "commands", "data", "online", "operations", "search", "security", "service"}
    assert {page for page in PAGES if commands(page)} == {
        f"{name}.md" for name in here | {"auto", "examples", "families", "groups", "uncertainty"}
    }


def test_the_readme():
    printed = run(commands("README.md"))
    assert_shows(printed, "".join(shown for _, shown in examples(PAGES["README.md"], "sh")))
    assert "The service keeps it as styles" in printed
    assert Path("rows.csv").read_text().count("\n") == 179


def test_the_page_on_commands():
    run(commands("commands.md"))
    assert Path("rows.csv").read_text().startswith("cultivar,log_density,component,")
    assert ",\n" in Path("survey.csv").read_text()
    assert ",\n" not in Path("filled.csv").read_text()


@pytest.mark.parametrize("page", ["auto.md", "families.md", "groups.md", "online.md", "search.md"])
def test_pages_on_fitting(page):
    customers = Path("build/demo/customers.csv").read_text()
    for name in ("january", "february"):
        Path(f"{name}.csv").write_text(customers)
    assert "log-likelihood" in run(commands(page))


def test_the_page_on_uncertainty():
    write_csv("survey.csv", x=[1, None, 3], y=[2, 1, 5])
    emfold("fit", "survey.csv", "--model", "gaussian(x, y)", "--output", "model.json")
    assert '"standard_errors":{' in run(commands("uncertainty.md"))


def test_the_page_on_data():
    pandas = pytest.importorskip("pandas")
    Path("customers").mkdir()
    frame = pandas.read_csv("build/demo/customers.csv")
    frame.assign(id=frame.index).to_parquet("customers/part-0.parquet")
    run(commands("data.md"))
    assert len(pandas.read_parquet("scores.parquet")) == 2000


def test_the_page_on_security():
    assert "queued" in run(commands("security.md"))


def test_each_way_to_start_a_service(monkeypatch):
    for name in ("OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"):
        monkeypatch.setenv(name, "1")
    Path("hosts").write_text("localhost slots=2\n")
    *starts, status = (
        shlex.split(line, comments=True) for line in commands("service.md").splitlines()
    )
    for words in starts:
        with Service([*words, *FREE_PORTS], "service.log") as service:
            assert len(service.json(*status[1:])["ranks"]) > 1


def test_a_backup_comes_back():
    Path("emfold").mkdir()
    write_csv("emfold/file", x=[1])
    run(commands("operations.md").replace("/var/lib", "."))
    with tarfile.open("emfold-state.tar.gz") as backup:
        assert "emfold/file" in backup.getnames()


def test_the_python_of_the_api(service):
    script = "".join(code for code, _ in examples(PAGES["api.md"], "python"))
    environment = {"PYTHONPATH": str(ROOT / "client/python"), "EMFOLD_SERVER": service.address}
    printed = subprocess.check_output(
        [sys.executable, "-c", script.replace("127.0.0.1:50051", service.address)],
        env=os.environ | environment,
        text=True,
        timeout=PATIENCE,
    )
    assert printed.count("log_density") == 2


def test_every_flag_and_link_in_the_manual_exists():
    subcommands = re.findall(r"^  ([a-z]+) {2,}", emfold("--help").stdout, re.MULTILINE)
    helps = "".join(emfold(name, "--help").stdout for name in subcommands)
    for page, text in PAGES.items():
        for line in re.findall(r"(?<!-n )emfold [a-z]+ [^`\n|]*", text):
            for flag in re.findall(r" (--[a-z-]+)", line):
                assert re.search(rf"{flag}\b(?!-)", helps), (page, line)
        prose = re.sub(r"```.*?```", "", text, flags=re.DOTALL)
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            path = ROOT / ("" if page == "README.md" else "docs") / (target or page)
            assert path.exists(), (page, target)
            if anchor:
                titles = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert anchor in slugs, (page, target, anchor)


def test_every_source_path_in_the_manual_exists():
    path = re.compile(rf"(?<![\w/.-])(?:{'|'.join(map(re.escape, SOURCE_FOLDERS))})/[\w/.*-]*")
    named = {
        # NAME stands for any file's name, as in the steps for adding a family.
        (page, found.rstrip("./").replace("NAME", "*"))
        for page, text in (PAGES | {"CONTRIBUTING": (ROOT / "CONTRIBUTING.md").read_text()}).items()
        for found in path.findall(text)
    }
    assert ("architecture.md", "client/cli/main.cc") in named
    absent = {(page, pattern) for page, pattern in named if not any(ROOT.glob(pattern))}
    assert not absent


def test_every_class_and_function_in_the_architecture_exists():
    code = "".join(
        file.read_text()
        for folder in ("client", "proto", "server", "worker")
        for file in (ROOT / folder).rglob("*")
        if file.suffix in (".h", ".cc", ".proto")
    )
    quoted = " ".join(re.findall(r"`([A-Z][\w:]+)`", PAGES["architecture.md"]))
    named = set(re.findall(r"\b[A-Z][a-z]\w+", quoted))
    assert "Node" in named
    unknown = named - set(re.findall(r"\w+", re.sub(r"//.*", "", code)))
    assert not unknown
