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
from harness import BIN, FREE_PORTS, HAS_ARROW, PATIENCE, ROOT, Service, emfold, write_csv

PAGES = {
    page.name: page.read_text() for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
}
# They build or install, or need what only `./dev deploy-check` sets up.
ELSEWHERE = re.compile(r"^(\./dev|pip|docker|kubectl|sbatch|call\(\)) ", re.MULTILINE)


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", PAGES[page], re.DOTALL)
    return "".join(block for block in blocks if not ELSEWHERE.search(block))


@pytest.fixture(autouse=True)
def as_after_the_demo(in_own_folder, monkeypatch):
    Path("build/demo").mkdir(parents=True)
    Path("build/bin").symlink_to(BIN)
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
    here = {"README", "data", "online", "operations", "search", "security", "service"}
    assert {page for page in PAGES if commands(page)} == {
        f"{name}.md" for name in here | {"examples"}
    }


def test_the_readme():
    printed = run(commands("README.md"))
    assert printed.count(" free parameters\n") == 3
    assert "The service keeps it as segments" in printed
    assert Path("rows.csv").read_text().count("\n") == 2001


@pytest.mark.parametrize("page", ["online.md", "search.md"])
def test_pages_that_fit_the_readers_own_files(page):
    customers = Path("build/demo/customers.csv").read_text()
    for name in ("january", "february"):
        Path(f"{name}.csv").write_text(customers)
    Path("faithful.csv").write_text(customers.replace("age,visits,spend", "waiting,n,eruptions"))
    assert "log-likelihood" in run(commands(page))


@pytest.mark.skipif(not HAS_ARROW, reason="it needs the conda toolchain")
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


def test_the_python_of_the_readme_and_the_api(service):
    blocks = re.findall(r"```python\n(.*?)```", PAGES["api.md"] + PAGES["README.md"], re.DOTALL)
    script = "import pandas\ndf = pandas.read_csv('build/demo/customers.csv')\n" + "".join(blocks)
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
