"""The wheel of `./dev wheel`, and pip's build from source, installed as a user would."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import tomllib
from container import open_folder, sandbox
from harness import BIN, FREE_PORTS, ROOT, Service, assert_stays_on_loopback, emfold
from users import OWNER, as_user

MODEL = "mixture(3, mvn(alcohol, flavanoids))"
FIT = ["fit", "wine.parquet", "--model", MODEL, "--restarts", "4", "--json"]
PYTHON_FIT = f"""
import pandas as pd
import emfold as ef
frame = pd.read_csv("wine.csv")
model = ef.fit(frame, "{MODEL}", restarts=4)
assert set(model.predict(frame)) == {{0, 1, 2}}
assert "/lib/emfold/scorer.so" in open("/proc/self/maps").read()
print(repr(model.log_likelihood))
"""
# What every manylinux system has.
SYSTEM_LIBRARIES = re.compile(r"ld-linux|lib(c|dl|gcc_s|m|pthread|rt|stdc\+\+|util|z)\.so")


def output_of(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout


def likelihood_of(*program):
    return json.loads(output_of(*program, *FIT, "--ranks", 2))["log_likelihood"]


def install(folder, *requirements):
    output_of(sys.executable, "-m", "venv", "--without-pip", folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    output_of(*pip, "install", "--no-compile", *requirements)
    return folder


@pytest.fixture(scope="module")
def wheel(package):
    if package.suffix != ".deb":
        pytest.skip("the conda toolchain makes no wheel")
    (file,) = (ROOT / "build/wheel").glob("*.whl")
    return file


@pytest.fixture
def expected(in_own_folder):
    """Writes the data, and gives the log-likelihood that the ordinary build finds."""
    pd.read_csv(shutil.copy(ROOT / "docs/examples/wine.csv", ".")).to_parquet("wine.parquet")
    return json.loads(emfold(*FIT).stdout)["log_likelihood"]


def test_the_wheel_is_small_and_carries_its_licences(wheel):
    assert wheel.stat().st_size <= 60e6
    assert re.match(r"emfold-[\d.]+-py3-none-manylinux", wheel.name)
    assert wheel.name.split("-")[1] == emfold("--version").stdout.split()[1]
    with zipfile.ZipFile(wheel) as archive:
        licences = "".join(
            archive.read(name).decode() for name in archive.namelist() if "/licenses/" in name
        )
    for project in ("Abseil", "Apache Arrow", "CLI11", "Eigen", "gRPC", "OpenSSL", "simdjson"):
        assert project.casefold() in licences.casefold()
    assert "Mozilla Public License Version 2.0" in licences


def test_both_forms_of_the_package_have_one_version_and_the_same_extras():
    whole, alone = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (ROOT, ROOT / "client/python")
    )
    for key in ("name", "version", "requires-python", "optional-dependencies"):
        assert whole[key] == alone[key]


def test_an_environment_that_is_not_on_the_path_fits_on_two_ranks(wheel, expected, monkeypatch):
    prefix = install(Path("an environment").resolve(), wheel, "pandas")
    for module in (BIN.parent / "lib/emfold").iterdir():
        assert (prefix / "lib/emfold" / module.name).exists()
    for file in [*prefix.glob("bin/emfold*"), *prefix.glob("lib/emfold/*.so")]:
        for library in re.findall(r"(/.*) \(0x", output_of("ldd", file)):
            assert str(prefix) in library or SYSTEM_LIBRARIES.match(Path(library).name), file

    # Another version of the programs, which Python must pass over.
    Path("emfold").write_text("#!/bin/sh\nexit 1\n")
    Path("emfold").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}:{os.defpath}")
    assert likelihood_of(prefix / "bin/emfold") == expected
    assert float(output_of(prefix / "bin/python", "-c", PYTHON_FIT)) == expected
    command = [prefix / "bin/emfold", "serve", "--ephemeral", "--ranks", "2", *FREE_PORTS]
    with Service(command, "service.log") as service:
        assert service.json(*FIT[:-1])["log_likelihood"] == expected
        assert_stays_on_loopback(service.process.pid)


def test_a_build_from_source_names_the_command_that_installs_what_is_missing(wheel, monkeypatch):
    Path("dpkg-query").write_text(
        '#!/bin/sh\ncase "$4" in g++ | libhwy-dev | ccache) exit 1 ;; esac\nprintf installed\n'
    )
    Path("dpkg-query").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}:{os.defpath}")
    done = subprocess.run(
        ["cmake", "-S", ROOT, "-B", "build", "-DSKBUILD=2"], capture_output=True, text=True
    )
    assert done.returncode != 0
    assert "apt-get install --no-install-recommends g++ libhwy-dev\n" in done.stderr
    assert "compiler identification" not in done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("version", ["oldest", "newest"])
def test_pip_is_all_that_a_user_of_a_bare_debian_needs(request, wheel, expected, version):
    root, pythons = map(request.config.getoption, ("--debian-root", "--pythons"))
    if root is None or pythons is None or os.geteuid() != 0:
        pytest.skip("it needs --debian-root, --pythons, and root")
    assert not [*root.glob("usr/bin/*cc"), *root.glob("usr/lib/*/lib*mpi*")]
    # The oldest Python also gets the oldest version of each dependency, and an old pyarrow.
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lowest = [each.replace(">=", "==") for each in project["dependencies"]]
    others = ["pandas", *([*lowest, "pyarrow==14.0.2"] if version == "oldest" else ["pyarrow"])]
    python = pythons / version
    output_of(python / "bin/python", "-m", "pip", "download", "--dest", "wheels", wheel, *others)

    mounts = ["--tmpfs", "/opt", "--ro-bind", python, "/opt/python", "--perms", "1777"]
    mounts += ["--tmpfs", "/tmp", "--bind", open_folder("."), "/home", "--remount-ro", "/"]
    bare = [*sandbox(root), *mounts, "--chdir", "/home", "--setenv", "HOME", "/home"]
    bare += as_user(OWNER)
    output_of(*bare, "/opt/python/bin/python", "-m", "venv", "venv")
    output_of(*bare, "venv/bin/pip", "install", "--no-index", "-f", "wheels", "emfold", *others)

    assert likelihood_of(*bare, "venv/bin/emfold") == expected
    assert (
        float(output_of(*bare, "venv/bin/python", "-c", f"import pyarrow{PYTHON_FIT}")) == expected
    )
    script = """
        venv/bin/emfold serve --ranks 2 --listen unix:socket --metrics-listen off >log &
        venv/bin/emfold load wine.parquet --name wine --server unix:socket --wait 1m >&2
        venv/bin/emfold fit @wine "$@" --server unix:socket
        kill $! && wait $!
    """
    printed = output_of(*bare, "sh", "-ec", script, "sh", *FIT[2:])
    assert json.loads(printed)["log_likelihood"] == expected


@pytest.mark.slow
@pytest.mark.parametrize("command", ["pipx install", "uv tool install"])
def test_installers_of_tools_put_the_command_on_the_path(wheel, expected, monkeypatch, command):
    installer, *words = command.split()
    tools = install(Path("tools").resolve(), installer)
    for name in ("PIPX_HOME", "UV_TOOL_DIR"):
        monkeypatch.setenv(name, str(Path("environments").resolve()))
    for name in ("PIPX_BIN_DIR", "PIPX_MAN_DIR", "UV_TOOL_BIN_DIR"):
        monkeypatch.setenv(name, str(Path("bin").resolve()))
    monkeypatch.setenv("UV_CACHE_DIR", str(Path("cache").resolve()))
    output_of(tools / "bin" / installer, *words, "--python", sys.executable, wheel)
    assert likelihood_of("bin/emfold") == expected


@pytest.mark.slow
def test_pip_builds_the_same_from_git(wheel, expected):
    # With the flags of `./dev wheel`, ccache has every object. Debian 12's pip wants a host.
    flag = "--config-settings=cmake.define.CMAKE_COMPILE_WARNING_AS_ERROR=ON"
    prefix = install(Path("built").resolve(), flag, f"git+file://localhost{ROOT}", "pandas")
    assert f"{prefix}/bin/../lib/libmpi" in output_of("ldd", prefix / "bin/emfold-server")
    assert likelihood_of(prefix / "bin/emfold") == expected
    assert float(output_of(prefix / "bin/python", "-c", PYTHON_FIT)) == expected
