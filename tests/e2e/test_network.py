"""A world on three hosts, which are network namespaces of the test's own."""

import json
from pathlib import Path

from faults import FIT, await_checkpoint, outcome, start_hog, submit, write_rows
from harness import Service, command_line, emfold, wait_until
from network import PREFIX, hosts, plug

# It stands in for ssh. Open MPI needs each host to have a name of its own.
AGENT = f"""#!/bin/sh
number="${{1##*.}}"
shift
exec ip netns exec {PREFIX}$number unshare --uts sh -c "hostname host$number; $*"
"""


def test_a_job_finishes_after_a_link_is_cut_and_restored(monkeypatch):
    expected = outcome(json.loads(emfold("fit", write_rows(), *FIT, "--json").stdout))
    agent = Path("agent").resolve()
    agent.write_text(AGENT)
    agent.chmod(0o700)
    monkeypatch.setenv("OMPI_MCA_plm_rsh_agent", str(agent))
    Path("hosts").write_text("".join(f"10.77.0.{host} slots=1\n" for host in (1, 2, 3)))
    flags = ["--hostfile", "hosts", "--state-dir", "state", "--rank-timeout", "3s", "--threads", 1]
    words = command_line("serve", *flags, "--listen", "unix:socket", "--metrics-listen", "off")
    with hosts(3), Service([agent, "10.77.0.1", "exec", *words], "service.log") as service:
        assert [rank["host"] for rank in service.json("status")["ranks"]] == [
            "host1",
            "host2",
            "host3",
        ]
        service.run("load", "rows.csv", "--name", "rows")
        hog = start_hog(service)
        job = submit(service, "@rows", *FIT, "--priority", -2)
        await_checkpoint(Path("state"), job)

        plug(3, False)
        wait_until(lambda: "restarting" in service.log.read_text())
        assert "rank 2 on host3 has not answered rank 0" in service.log.read_text()
        plug(3, True)

        service.run("cancel", hog, "--wait", "100s")
        assert outcome(service.json("watch", job)) == expected
        assert f"{job} resumed from step" in service.log.read_text()
