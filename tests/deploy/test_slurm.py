"""The batch scripts, on a real Slurm of two nodes that are network namespaces."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from container import Container, sandbox
from faults import FIT, outcome, write_rows
from harness import PATIENCE, emfold, wait_until
from network import address_of, hosts, on_host

pytestmark = pytest.mark.slow

CONFIG = """
ClusterName=test
SlurmctldHost=node1
AuthType=auth/munge
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
StateSaveLocation=/tmp/state
SlurmdSpoolDir=/tmp/spool
SlurmdParameters=config_overrides
NodeName=node[1-2] CPUs=1 RealMemory=1000
PartitionName=all Nodes=ALL Default=YES
"""


@pytest.fixture
def slurm(image):
    """Runs a script on a login node. Every node sees the test's folder as /mnt."""
    root = Path("root").resolve()
    subprocess.run(["cp", "--archive", image, root], check=True)
    install = "apt-get install -y -qq --no-install-recommends slurmctld slurmd slurm-client"
    Container.build_step(root, f"apt-get update -qq && {install}")
    # This plug-in does nothing unless another asks, so the machine's cgroups stay as they are.
    (root / "etc/slurm/cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    (root / "etc/slurm/slurm.conf").write_text(CONFIG)
    (root / "etc/hosts").write_text(
        "127.0.0.1 localhost\n" + "".join(f"{address_of(host)} node{host}\n" for host in (1, 2, 3))
    )

    def on_node(host, script):
        own = [
            "--hostname",
            f"node{host}",
            "--tmpfs",
            "/tmp",
            "--tmpfs",
            "/run",
            "--bind",
            Path.cwd(),
            "/mnt",
            "--chdir",
            "/mnt",
        ]
        return [
            *on_host(host),
            *sandbox(root),
            *own,
            "bash",
            "-ec",
            f"mkdir /run/munge /tmp/spool; munged --force 2>/dev/null; {script}",
        ]

    def run(script):
        done = subprocess.run(on_node(3, script), capture_output=True, text=True, timeout=PATIENCE)
        assert done.returncode == 0, done.stderr + "".join(
            file.read_text() for file in Path().glob("*.out")
        )
        return done.stdout

    with hosts(3):
        nodes = [
            subprocess.Popen(on_node(1, "slurmctld; slurmd -D")),
            subprocess.Popen(on_node(2, "slurmd -D")),
        ]
        try:
            wait_until(lambda: run("sinfo --noheader --format '%D %T' || true") == "2 idle\n")
            yield run
        finally:
            for node in nodes:
                node.kill()
                node.wait()
    shutil.rmtree(root)


def test_one_script_fits_and_the_other_serves_and_drains(slurm, package):
    scripts = ("/usr" if package.suffix == ".deb" else "/opt/emfold") + "/share/emfold/slurm"
    expected = outcome(json.loads(emfold("fit", write_rows(), *FIT, "--json").stdout))
    words = " ".join(f"'{word}'" for word in FIT)
    submit = "sbatch --wait --nodes 2 --output fit.out --error errors.out"
    slurm(f"{submit} {scripts}/fit.sbatch rows.csv {words} --json")
    assert outcome(json.loads(Path("fit.out").read_text())) == expected
    assert "started: 2 ranks" in Path("errors.out").read_text()

    submit = "sbatch --parsable --nodes 2 --output serve.out"
    job = slurm(f"{submit} {scripts}/serve.sbatch --state-dir state --insecure").strip()
    status = json.loads(slurm("emfold status --server node1:50051 --wait 60s --json"))
    assert [rank["host"] for rank in status["ranks"]] == ["node1", "node2"]
    # What Slurm does shortly before the time is up.
    slurm(f"scancel --batch --signal TERM {job}")
    wait_until(lambda: "JobState=COMPLETED" in slurm(f"scontrol show job {job}"))
    assert Path("state/lock").read_text().startswith("stopped")
