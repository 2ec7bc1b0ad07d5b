"""The production overlay, laid out as the operator would, on hosts that are network namespaces."""

import json
import os
import signal
import subprocess
import sys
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


class Cluster:
    """Volumes are folders, and the cluster's DNS is a hosts file that every pod shares."""

    def __init__(self, image):
        self.image, self.running, self.host_of = image, {}, {}
        self.spare_hosts = iter(range(1, CLIENT_HOST))
        for volume in ("emfold-tls", "emfold-token", "emfold-ssh", "emfold-config", "emfold-state"):
            open_folder(volume)
        self.make_secrets()

    @staticmethod
    def make_secrets():
        subject = ["-subj", "/CN=emfold", "-addext", f"subjectAltName=DNS:{API}"]
        files = ["-keyout", "emfold-tls/tls.key", "-out", "emfold-tls/tls.crt"]
        subprocess.run(
            ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files],
            check=True,
            capture_output=True,
        )
        Path("emfold-token/token").write_text("a-token-from-a-secret\n")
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
                "emfold-ssh/id_rsa",
            ],
            check=True,
        )
        Path("emfold-ssh/authorized_keys").write_text(Path("emfold-ssh/id_rsa.pub").read_text())
        for file in Path().glob("emfold-*/*"):
            file.chmod(0o644)

    def apply(self, workers):
        self.job = only(render("production", workers), "MPIJob")
        Path("emfold-config/next").write_text(hostfile(self.job))
        Path("emfold-config/next").replace("emfold-config/hostfile")
        for name in self.running.keys() - pod_names(self.job):
            self.delete(name)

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
    assert launcher.stop(signal.SIGTERM) != 0
    assert "draining" in launcher.log.read_text()
    cluster.start(0)
    assert client.json("status")["restarts"] == 1

    for workers in (3, 1):
        cluster.apply(workers)
        if workers == 3:
            cluster.start(3)
        wait_until(lambda: client.hosts() == pod_names(cluster.job))

    assert client.state_of(job) == "running"
    client.run("cancel", hog)
    assert outcome(client.json("watch", job)) == expected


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
