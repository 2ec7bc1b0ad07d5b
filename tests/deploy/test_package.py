"""The .deb, the installed C++ client, and the manual's grpcurl commands."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import (
    BIN,
    FREE_PORTS,
    ROOT,
    Service,
    assert_stays_on_loopback,
    serve,
    two_clusters,
    write_csv,
)
from users import OTHER, OWNER, as_user, needs_root, open_copy


def output_of(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def examples(heading, language):
    section = (
        (ROOT / "docs/api.md").read_text().partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    )
    return re.findall(rf"```{language}\n(.*?)```", section, flags=re.DOTALL)


def test_the_package_holds_what_it_should(package, unpacked):
    for path in (
        "bin/emfold",
        "bin/emfold-server",
        "include/emfold/v1/service.proto",
        "lib/emfold/arrow_reader.so",
        "lib/emfold/parquet_writer.so",
        "lib/systemd/system/emfold.service",
        "share/doc/emfold/arrow/NOTICE.txt",
        "share/doc/emfold/docs/monitoring.md",
    ):
        assert (unpacked / path).is_file(), path
    assert {"openmpi-bin", "libsqlite3-0"} <= set(
        re.findall(r"[\w+.-]+", output_of("dpkg-deb", "--field", package, "Depends"))
    )
    output_of("zsh", "-n", unpacked / "share/zsh/vendor-completions/_emfold")


@needs_root
@pytest.mark.parametrize("settings", [{}, {"EMFOLD_ALLOW_LOCAL_USERS": "true"}])
def test_the_units_command_serves_root_on_loopback_as_a_user_with_no_home(unpacked, settings):
    text = (unpacked / "lib/systemd/system/emfold.service").read_text()
    unit = dict(re.findall(r"^(\w+)=(.*)", text, flags=re.MULTILINE))
    with open_copy(unpacked) as prefix:
        name, value = unit["Environment"].replace("%S", str(prefix)).split("=")
        environment = {name: value, "PATH": f"{prefix}/bin:/usr/bin", "EMFOLD_RANKS": "2"}
        words = [*as_user(OWNER), *unit["ExecStart"].split(), *FREE_PORTS]
        with Service(words, "service.log", env=environment | settings, cwd="/") as service:
            assert service.json("status")["durable"]
            assert_stays_on_loopback(service.process.pid)
            call = [*as_user(OTHER), prefix / "bin/emfold", "jobs", "--server", service.address]
            assert subprocess.run(call, capture_output=True).returncode == (0 if settings else 1)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("emfold s", {"sample", "score", "serve", "show", "status"}),
        ("emfold fit x --ou", {"--output"}),
        ("emfold serve --max-r", {"--max-running"}),
        ("emfold fit da", set()),
    ],
)
def test_bash_completes_subcommands_and_flags(unpacked, line, expected):
    script = f"""
        source {unpacked}/share/bash-completion/completions/emfold
        COMP_WORDS=({line}) COMP_CWORD={line.count(" ")}
        _emfold {unpacked}/bin/emfold
        echo "${{COMPREPLY[@]}}"
    """
    assert set(output_of("bash", "-c", script).split()) == expected


def test_the_manuals_program_builds_against_the_installed_client():
    output_of("cmake", "--install", BIN.parent, "--prefix", "installed")
    # It must not depend on where it was installed.
    prefix = Path("installed").rename("moved").resolve()
    assert not any(str(ROOT) in file.read_text() for file in prefix.rglob("*.cmake"))
    Path("CMakeLists.txt").write_text(*examples("From C++", "cmake"))
    Path("main.cc").write_text(*examples("From C++", "cpp"))
    output_of("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", "build")
    with serve(1) as service:
        service.run("load", write_csv(spend=two_clusters()["x"]), "--name", "customers")
        expected = service.fit("@customers", "mixture(2, gaussian(spend))")["log_likelihood"]
        assert float(output_of("build/example", service.address)) == pytest.approx(
            expected, rel=1e-5
        )


@pytest.mark.usefixtures("cluster_tools")
def test_the_manuals_grpcurl_commands_upload_fit_and_score():
    write_csv("data.csv", **two_clusters())
    with serve(1) as service:
        environment = os.environ | {"EMFOLD_SERVER": service.address}
        text = output_of(
            "bash", "-euo", "pipefail", "-c", *examples("From a shell", "sh"), env=environment
        )
    assert "JOB_STATE_SUCCEEDED" in text
    assert re.search(r'"component": \[\s*0,\s*1\s*\]', text)
