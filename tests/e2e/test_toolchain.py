"""How ./dev chooses its toolchain, on a PATH with neither a package manager nor conda."""

import shutil
import subprocess
from pathlib import Path

import pytest
from harness import ROOT


@pytest.fixture
def dev(tmp_path):
    Path("bin").mkdir()
    for tool in ("bash", "cat", "cut", "dirname", "rm", "sha256sum"):
        Path("bin", tool).symlink_to(shutil.which(tool))
    environment = {"PATH": str(tmp_path / "bin"), "HOME": str(tmp_path)}

    def run(*words):
        done = subprocess.run(
            [ROOT / "dev", *words], env=environment, capture_output=True, text=True
        )
        assert done.returncode != 0
        return done.stderr

    return run


def test_it_turns_to_conda_and_says_how_to_get_one(dev):
    message = dev("build")
    assert "uses conda-forge's" in message
    assert "needs micromamba, mamba or conda" in message


@pytest.mark.parametrize("program", ["micromamba", "mamba", "conda"])
def test_it_asks_any_of_the_three_for_the_committed_environment(dev, program):
    Path("bin", program).write_text('#!/bin/sh\necho "asked: $*"\nexit 1\n')
    Path("bin", program).chmod(0o700)
    assert "asked: env create" in (message := dev("--toolchain=conda", "build"))
    assert "--file environment.yml" in message


def test_nothing_is_installed_for_a_command_that_cannot_run(dev):
    assert dev("--toolchain", "conda", "biuld").startswith("Usage")
    assert "needs the system toolchain" in dev("--toolchain", "conda", "lint")


def test_the_system_toolchain_names_what_it_cannot_install(dev):
    assert "needs root and apt-get, to install g++" in dev("--toolchain", "system", "build")
    assert "system or conda" in dev("--toolchain", "nix", "build")
