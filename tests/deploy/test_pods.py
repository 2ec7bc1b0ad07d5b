"""The production overlay, laid out as the operator would, on hosts that are network namespaces."""

import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from container import Container, open_folder
from faults import FIT, await_checkpoint, outcome, start_hog, submit, write_rows
from harness import Service, emfold, wait_until
from manifests import full_name, hostfile, only, pod, pod_names, render
from network import address_of, hosts, on_host

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("cluster_tools")]

API = "emfold-api.emfold.svc"
CLIENT_HOST = 9
GROUP = int(Container.instruction("USER").partition(":")[2])
# The kubelet dials the pod's address, in plain text.
PROBE = """
import json, socket, sys, grpc
from grpc_health.v1 import health_pb2 as messages, health_pb2_grpc as stubs
address, probe = sys.argv[1], json.loads(sys.argv[2])
timeout = probe.get("timeoutSeconds", 1)
if "tcpSocket" in probe:
    socket.create_connection((address, probe["tcpSocket"]["port"]), timeout)
else:
    target = f"{address}:{probe['grpc']['port']}"
    health = stubs.HealthStub(grpc.insecure_channel(target, [("grpc.enable_http_proxy", 0)]))
    answer = health.Check(messages.HealthCheckRequest(service=probe["grpc"]["service"]), timeout)
    sys.exit(answer.status != answer.SERVING)
"""


def publish(volume, files, mode=0o644):
    """As the kubelet does: links into a folder that is swapped whole, for the pod's group."""
    folder = Path(tempfile.mkdtemp(prefix="..", dir=volume))
    folder.chmod(0o755)
    for name, text in files.items():
        (folder / name).write_text(text)
        (folder / name).chmod(mode)
        os.chown(folder / name, 0, GROUP)
        if not Path(volume, name).is_symlink():
            Path(volume, name).symlink_to(f"..data/{name}")
    Path(volume, "..next").symlink_to(folder.name)
    Path(volume, "..next").replace(Path(volume, "..data"))


class Cluster:
    """Volumes are folders, and the cluster's DNS is a hosts file that every pod shares."""

    def __init__(self, image):
        self.image, self.running, self.host_of = image, {}, {}
        self.spare_hosts = iter(range(1, CLIENT_HOST))
        for volume in ("emfold-tls", "emfold-token", "emfold-ssh", "emfold-config", "emfold-state"):
            Path(volume).mkdir()
        # What fsGroup does.
        os.chown("emfold-state", 0, GROUP)
        Path("emfold-state").chmod(0o2775)
        self.make_secrets()
        self.make_ssh_key()

    @staticmethod
    def make_secrets():
        subject = ["-subj", "/CN=emfold", "-addext", f"subjectAltName=DNS:{API}"]
        files = ["-keyout", "tls.key", "-out", "tls.crt"]
        subprocess.run(
            ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files],
            check=True,
            capture_output=True,
        )
        publish(
            "emfold-tls", {name: Path(name).read_text() for name in ("tls.key", "tls.crt")}, 0o440
        )
        publish("emfold-token", {"token": secrets.token_hex(32)}, 0o440)

    @staticmethod
    def make_ssh_key():
        subprocess.run(
            [
                "ssh-keygen",
                "-q",
                "-t",
                "ecdsa",
                "-b",
                "521",
                "-m",
                "PEM",
                "-N",
                "",
                "-f",
                "id_rsa",
            ],
            check=True,
        )
        publish(
            "emfold-ssh",
            {
                "id_rsa": Path("id_rsa").read_text(),
                "authorized_keys": Path("id_rsa.pub").read_text(),
            },
        )

    def apply(self, workers, overlay="production"):
        """Pods go at once, and the new hostfile reaches the launcher only later."""
        self.job = only(render(overlay, workers), "MPIJob")
        for name in self.running.keys() - pod_names(self.job):
            self.delete(name)
            time.sleep(2)
        publish("emfold-config", {"hostfile": hostfile(self.job)})

    def publish_names(self):
        """The launcher's full name is left out, as it is until that pod is ready."""
        launcher = pod_names(self.job)[0]
        lines = [
            f"{address_of(host)} {name} {API if name == launcher else full_name(self.job, name)}\n"
            for name, host in self.host_of.items()
        ]
        Path("dns").write_text("127.0.0.1 localhost\n" + "".join(lines))

    def start(self, index):
        """A pod that was deleted comes back with another address."""
        spec = pod(self.job, index)["spec"]
        container, name = spec["containers"][0], spec["hostname"]
        security = spec["securityContext"]
        assert f"{security['runAsUser']}:{security['runAsGroup']}" == Container.instruction("USER")
        self.host_of[name] = self.host_of.get(name) or next(self.spare_hosts)
        self.publish_names()
        mounts = {"/etc/hosts:ro": "dns"}
        for mount in container["volumeMounts"]:
            (volume,) = (each for each in spec["volumes"] if each["name"] == mount["name"])
            (source,) = (value for key, value in volume.items() if key != "name")
            folder = source.get("secretName") or source.get("claimName") or source.get("name")
            is_writable = "emptyDir" in volume or "persistentVolumeClaim" in volume
            mounts[mount["mountPath"] + ("" if is_writable else ":ro")] = folder or open_folder(
                f"tmp-{self.host_of[name]}"
            )
        environment = {each["name"]: each["value"] for each in container["env"]}
        self.running[name] = Container(
            self.image,
            container["args"],
            name,
            self.host_of[name],
            mounts=mounts,
            environment=environment,
            command=container.get("command"),
        )
        return self.running[name]

    def delete(self, name):
        self.running.pop(name).stop()
        del self.host_of[name]
        self.publish_names()

    def probes(self, index):
        """Whether each passes."""
        spec = pod(self.job, index)["spec"]
        words = [
            *on_host(CLIENT_HOST),
            sys.executable,
            "-c",
            PROBE,
            address_of(self.host_of[spec["hostname"]]),
        ]
        return [
            subprocess.run([*words, json.dumps(probe)], capture_output=True).returncode == 0
            for key, probe in spec["containers"][0].items()
            if key.endswith("Probe")
        ]


class Client(Service):
    """The image's own command, in a pod of its own."""

    def __init__(self, image):
        self.image = image

    def run(self, *words, status=0):
        access = [
            "--server",
            f"{API}:50051",
            "--wait",
            "100s",
            "--ca-file",
            "/mnt/emfold-tls/tls.crt",
        ]
        access += ["--token-file", "/mnt/emfold-token/token"]
        Path.cwd().chmod(0o755)
        pod = Container(
            self.image,
            [*words, *access],
            "client",
            CLIENT_HOST,
            mounts={"/etc/hosts:ro": "dns", "/mnt:ro": Path.cwd()},
        )
        return subprocess.CompletedProcess(words, status, pod.output())

    def hosts(self):
        return [rank["host"].partition(".")[0] for rank in self.json("status")["ranks"]]


@pytest.fixture
def cluster(image):
    with hosts(CLIENT_HOST):
        cluster = Cluster(image)
        yield cluster
        for container in cluster.running.values():
            container.stop()
            print(container.log.read_text())


def test_a_job_outlives_its_pods(cluster, image):
    expected = outcome(json.loads(emfold("fit", write_rows(), *FIT, "--json").stdout))
    cluster.apply(workers=2)
    launcher, client = cluster.start(0), Client(image)
    wait_until(lambda: "waiting for emfold-worker-0" in launcher.log.read_text())
    assert cluster.probes(0) == [False] * 3
    for index in (1, 2):
        cluster.start(index)
        wait_until(lambda index=index: cluster.probes(index) == [True])
    wait_until(lambda: cluster.probes(0) == [True] * 3)
    assert client.hosts() == pod_names(cluster.job)
    assert all(json.loads(line)["message"] for line in launcher.log.read_text().splitlines())

    client.run("load", "/mnt/rows.csv", "--name", "rows")
    assert outcome(client.json("fit", "@rows", *FIT)) == expected
    hog = start_hog(client)
    job = submit(client, "@rows", *FIT, "--priority", -5)
    await_checkpoint(Path("emfold-state/state"), job)

    cluster.delete("emfold-worker-1")
    wait_until(lambda: not any(cluster.probes(0)))
    cluster.start(2)
    assert client.json("status")["restarts"] == 1

    # Exit status 0 would end the service for good.
    assert launcher.stop(signal.SIGTERM) == 143
    assert cluster.running["emfold-worker-0"].stop(signal.SIGTERM) == 143
    cluster.start(1)
    assert "draining" in launcher.log.read_text()
    cluster.start(0)
    assert client.json("status")["restarts"] == 1

    # It serves on until the new worker is there.
    cluster.apply(workers=3)
    time.sleep(3)
    assert all(cluster.probes(0))
    cluster.start(3)
    wait_until(lambda: client.hosts() == pod_names(cluster.job))
    cluster.apply(workers=1)
    wait_until(lambda: client.hosts() == pod_names(cluster.job))

    # The client now has only the new token, and trusts only the new certificate.
    restarts = client.json("status")["restarts"]
    cluster.make_secrets()
    time.sleep(3)
    assert client.json("status")["restarts"] == restarts

    assert client.state_of(job) == "running"
    client.run("cancel", hog)
    assert outcome(client.json("watch", job)) == expected


def test_the_trial_needs_no_secret(cluster, image):
    cluster.apply(workers=2, overlay="trial")
    for index in range(3):
        cluster.start(index)
    words = ["status", "--server", f"{API}:50051", "--wait", "100s", "--json"]
    status = Container(image, words, "client", CLIENT_HOST, mounts={"/etc/hosts:ro": "dns"})
    assert len(json.loads(status.output())["ranks"]) == 3


def test_the_image_fits_as_its_own_user(image):
    folder = open_folder("work")
    write_rows(folder / "rows.csv", 2000)
    words = [
        "fit",
        "/mnt/rows.csv",
        "--model",
        "mixture(3, mvn(x, y))",
        "--ranks",
        2,
        "--output",
        "/mnt/model.json",
    ]
    with hosts(1):
        fit = Container(
            image, words, "alone", 1, mounts={"/mnt": folder, "/tmp": open_folder("tmp")}
        )
        assert "converged" in fit.output()
    assert (folder / "model.json").stat().st_uid not in (0, os.getuid())
    assert not list((image / "etc/ssh").glob("*key*"))
    assert not (image / "usr/bin/gcc").exists()
