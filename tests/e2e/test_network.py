"""A world on three hosts, which are network namespaces of the test's own."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from faults import FIT, await_checkpoint, outcome, start_hog, submit, write_rows
from harness import Service, command_line, emfold, wait_until

PREFIX = f"emfold{os.getpid()}-"
# It stands in for ssh. Open MPI needs each host to have a name of its own.
AGENT = f"""#!/bin/sh
number="${{1##*.}}"
shift
exec ip netns exec {PREFIX}$number unshare --uts sh -c "hostname host$number; exec env $*"
"""


def ip(host, *words):
    subprocess.run(["ip", "-n", f"{PREFIX}{host}", *map(str, words)], check=True)


@pytest.fixture
def hosts():
    """Hosts 1 to 3, and a switch on host 0."""
    if not shutil.which("ip") or subprocess.run(["ip", "netns", "add", f"{PREFIX}0"]).returncode:
        pytest.skip("it needs iproute2, and the privilege to make network namespaces")
    try:
        ip(0, "link", "add", "switch", "up", "type", "bridge")
        for host in (1, 2, 3):
            subprocess.run(["ip", "netns", "add", f"{PREFIX}{host}"], check=True)
            ip(
                0,
                "link",
                "add",
                f"port{host}",
                "type",
                "veth",
                "peer",
                "eth0",
                "netns",
                f"{PREFIX}{host}",
            )
            ip(0, "link", "set", f"port{host}", "master", "switch", "up")
            ip(host, "address", "add", f"10.77.0.{host}/24", "dev", "eth0")
            for link in ("lo", "eth0"):
                ip(host, "link", "set", link, "up")
        yield
    finally:
        for host in range(4):
            subprocess.run(["ip", "netns", "delete", f"{PREFIX}{host}"], capture_output=True)


@pytest.mark.usefixtures("hosts")
def test_a_job_finishes_after_a_link_is_cut_and_restored(monkeypatch):
    expected = outcome(json.loads(emfold("fit", write_rows(), *FIT, "--json").stdout))
    agent = Path("agent").resolve()
    agent.write_text(AGENT)
    agent.chmod(0o700)
    monkeypatch.setenv("OMPI_MCA_plm_rsh_agent", str(agent))
    Path("hosts").write_text("".join(f"10.77.0.{host} slots=1\n" for host in (1, 2, 3)))
    flags = ["--hostfile", "hosts", "--state-dir", "state", "--rank-timeout", "3s", "--threads", 1]
    words = command_line("serve", *flags, "--listen", "unix:socket", "--metrics-listen", "off")
    with Service([agent, "10.77.0.1", *words], "service.log") as service:
        assert [rank["host"] for rank in service.json("status")["ranks"]] == [
            "host1",
            "host2",
            "host3",
        ]
        service.run("load", "rows.csv", "--name", "rows")
        hog = start_hog(service)
        job = submit(service, "@rows", *FIT, "--priority", -2)
        await_checkpoint(Path("state"), job)

        # The host sees its link stay up, as when a cable further on is cut.
        ip(0, "link", "set", "port3", "nomaster")
        wait_until(lambda: "restarting" in service.log.read_text())
        assert "rank 2 on host3 has not answered rank 0" in service.log.read_text()
        ip(0, "link", "set", "port3", "master", "switch")

        service.run("cancel", hog, "--wait", "100s")
        assert outcome(service.json("watch", job)) == expected
        assert f"{job} resumed from step" in service.log.read_text()
