import os
import shutil
import subprocess
from pathlib import Path

import pytest
from container import Container
from harness import ROOT

os.environ.pop("EMFOLD_SERVER", None)


def pytest_addoption(parser):
    parser.addoption(
        "--mpijob-schema", type=Path, help="the MPI Operator's CustomResourceDefinition"
    )
    parser.addoption(
        "--debian-root", type=Path, help="a minimal Debian 12, which is left unchanged"
    )
    parser.addoption(
        "--pythons", type=Path, help="a folder with the installations `oldest` and `newest`"
    )


@pytest.fixture(scope="session")
def cluster_tools():
    for tool in ("kubectl", "kube-apiserver", "etcd", "grpcurl", "docker-compose"):
        if not shutil.which(tool):
            pytest.skip(f"it needs {tool}, which ./dev installs with micromamba")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def package():
    (file,) = (ROOT / "build/package").glob("emfold_*")
    return file


@pytest.fixture
def unpacked(package):
    if package.suffix != ".deb":
        pytest.skip("the conda toolchain makes no .deb")
    subprocess.check_call(["dpkg-deb", "--extract", package, "root"])
    return Path("root/usr").resolve()


@pytest.fixture(scope="session")
def image(request, tmp_path_factory, package):
    """The root that the Dockerfile's last stage would make."""
    base = request.config.getoption("--debian-root")
    if base is None or os.geteuid() != 0:
        pytest.skip("it needs --debian-root, and root")
    root = tmp_path_factory.mktemp("image") / "root"
    subprocess.run(["cp", "--archive", base, root], check=True)
    shutil.copytree(ROOT / "deploy/image", root / "tmp/image")
    shutil.copy(package, root / "tmp/image")
    Container.build_step(root, Container.instruction("RUN"))
    yield root
    shutil.rmtree(root)
