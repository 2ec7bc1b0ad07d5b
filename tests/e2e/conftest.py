import importlib
import os
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness import serve

os.environ.pop("EMFOLD_SERVER", None)
# Open MPI leaks from plug-ins that it has unloaded by then, so no suppression can name them.
os.environ.setdefault("ASAN_OPTIONS", "detect_leaks=0")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with serve(2, tmp_path_factory.mktemp("service") / "service.log") as running:
        yield running


@pytest.fixture(scope="module")
def one_rank(tmp_path_factory):
    with serve(1, tmp_path_factory.mktemp("one") / "service.log") as running:
        yield running


@pytest.fixture(scope="module")
def three_ranks(tmp_path_factory):
    with serve(3, tmp_path_factory.mktemp("three") / "service.log") as running:
        yield running


@pytest.fixture(scope="session")
def data_root(tmp_path_factory):
    """Every test's own folder lies under it."""
    return tmp_path_factory.getbasetemp()


@pytest.fixture
def outside_root():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@pytest.fixture(scope="module")
def sharing(tmp_path_factory, data_root):
    """Two ranks of two threads, which can read the tests' files for themselves."""
    log = tmp_path_factory.mktemp("sharing") / "service.log"
    with serve(2, log, "--threads", 2, "--data-root", data_root) as running:
        yield running


@pytest.fixture(scope="session")
def stubs():
    """The modules that protoc generates from proto/, which the Python package carries."""
    modules = {
        name: f"emfold.v1.{name}_pb2" for name in ("dataset", "fit", "histogram", "job", "model")
    }
    modules["descriptors"] = "emfold.v1.service_pb2"
    modules["service"] = "emfold.v1.service_pb2_grpc"
    return SimpleNamespace(
        **{name: importlib.import_module(path) for name, path in modules.items()}
    )


@pytest.fixture(scope="module")
def api(service, stubs):
    with service.channel() as channel:
        yield SimpleNamespace(
            channel=channel,
            datasets=stubs.service.DatasetServiceStub(channel),
            jobs=stubs.service.JobServiceStub(channel),
            models=stubs.service.ModelServiceStub(channel),
        )
