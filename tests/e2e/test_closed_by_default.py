"""Without a token a service is its user's alone, and one machine's world stays off the network."""

import os
import socket
import struct
import subprocess
from contextlib import contextmanager
from pathlib import Path

import grpc
import pytest
from faults import rank
from grpc_health.v1 import health_pb2, health_pb2_grpc
from harness import (
    BIN,
    FREE_PORTS,
    PATIENCE,
    SERVER,
    Service,
    assert_stays_on_loopback,
    command_line,
    listeners_below,
    serve,
    two_clusters,
    write_csv,
)
from test_access import NO_PROXY, TOKEN, certify, code_of, list_services
from users import OTHER, OWNER, acting_as, as_user, needs_root, open_copy

import emfold as ef

REFLECTION = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"


@pytest.fixture(scope="module")
def prefix():
    with open_copy(Path(SERVER).resolve().parents[1]) as folder:
        yield folder


def run_as(user, prefix, *words):
    words = [*as_user(user), prefix / "bin/emfold", *words]
    return subprocess.run(words, capture_output=True, text=True, cwd=prefix, timeout=PATIENCE)


def serve_as(user, prefix, *flags):
    words = [*as_user(user), prefix / "bin/emfold", "serve", *FREE_PORTS, *flags]
    return Service(words, Path("service.log").resolve(), cwd=prefix)


@contextmanager
def channel_of(user, address, credentials=None):
    # Channels would otherwise share a connection.
    options = [*NO_PROXY, ("grpc.use_local_subchannel_pool", 1)]
    with (
        grpc.secure_channel(address, credentials, options)
        if credentials
        else grpc.insecure_channel(address, options)
    ) as channel:
        with acting_as(user):
            health = health_pb2_grpc.HealthStub(channel)
            answer = health.Check(health_pb2.HealthCheckRequest(), PATIENCE)
        assert answer.status == answer.SERVING
        yield channel


@needs_root
@pytest.mark.parametrize("encrypts", [False, True])
def test_another_user_is_denied_every_call_but_health(stubs, encrypts):
    certify("server")
    flags = ["--tls-cert", "server.pem", "--tls-key", "server.key"] * encrypts
    trust = grpc.ssl_channel_credentials(Path("server.pem").read_bytes()) if encrypts else None
    with (
        serve(1, "service.log", *flags) as service,
        channel_of(0, service.address, trust) as own,
        channel_of(OTHER, service.address, trust) as other,
    ):
        methods = [
            f"/{name}/{method.name}"
            for name in list_services(own, [])
            if name.startswith("emfold.")
            for method in stubs.descriptors.DESCRIPTOR.pool.FindServiceByName(name).methods
        ]
        assert len(methods) >= 23
        for method in [*methods, REFLECTION]:
            assert code_of(other, method, []) == grpc.StatusCode.PERMISSION_DENIED, method
            assert code_of(own, method, []) != grpc.StatusCode.PERMISSION_DENIED, method
        with acting_as(OTHER):
            counts = service.metric("emfold_rpcs_total")
        assert counts['code="PERMISSION_DENIED",method="DeleteDataset"'] == 1


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@needs_root
@pytest.mark.parametrize(
    ("listen", "hosts"),
    [
        ("127.0.0.1", ["127.0.0.1", "[::ffff:127.0.0.1]"]),
        ("127.0.0.9", ["127.0.0.9"]),
        ("[::1]", ["[::1]"]),
        ("localhost", ["localhost", "127.0.0.1", "[::1]"]),
    ],
)
def test_only_the_owner_and_root_get_in_on_any_kind_of_loopback(prefix, listen, hosts):
    if "::" in str(hosts) and not has_ipv6():
        pytest.skip("it needs IPv6")
    with serve_as(OWNER, prefix, "--listen", f"{listen}:0") as service:
        for host in hosts:
            server = ["--server", f"{host}:{service.address.rpartition(':')[2]}"]
            for user in (OWNER, 0):
                assert run_as(user, prefix, "jobs", *server).returncode == 0
            denied = run_as(OTHER, prefix, "jobs", *server)
            assert (denied.returncode, denied.stdout) == (1, "")
            assert "only its own user and root" in denied.stderr


@needs_root
def test_python_names_the_denial():
    with serve(1) as service, acting_as(OTHER), pytest.raises(ef.UnavailableError) as caught:
        ef.connect(service.address).jobs()
    assert caught.value.code == "PERMISSION_DENIED"


@needs_root
@pytest.mark.parametrize(
    ("flags", "status"),
    [
        (["--allow-local-users"], 0),
        (["--insecure"], 0),
        (["--token-file", "token"], 0),
        (["--listen", "unix:closed"], 1),
        (["--listen", "unix:open", "--allow-local-users"], 0),
    ],
)
def test_the_operator_can_let_others_in(prefix, flags, status):
    (prefix / "token").write_text(TOKEN)
    (prefix / "token").chmod(0o644)
    with serve_as(OWNER, prefix, *flags) as service:
        words = ["jobs", "--server", service.address, "--token-file", "token"]
        assert run_as(OTHER, prefix, *words).returncode == status


def frame(kind, flags, stream, body=b""):
    return struct.pack(">I", len(body))[1:] + struct.pack(">BBI", kind, flags, stream) + body


def call_as_bytes(method, message):
    """A whole connection of HTTP/2, for a caller that waits for no answer."""
    headers = {":method": "POST", ":scheme": "http", ":path": method, ":authority": "localhost"}
    headers |= {"content-type": "application/grpc", "te": "trailers"}
    block = b"".join(
        bytes([0, len(name), *name.encode(), len(value), *value.encode()])
        for name, value in headers.items()
    )
    body = struct.pack(">BI", 0, message.ByteSize()) + message.SerializeToString()
    preface = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(4, 0, 0)
    return preface + frame(1, 4, 1, block) + frame(0, 1, 1, body)


@needs_root
@pytest.mark.parametrize("resets", [False, True])
def test_a_caller_who_has_gone_is_taken_for_neither_root_nor_the_ports_next_user(stubs, resets):
    call = call_as_bytes(
        "/emfold.v1.DatasetService/DeleteDataset",
        stubs.dataset.DeleteDatasetRequest(dataset="rows"),
    )
    with serve(1) as service:
        service.run("load", write_csv(x=[1, 2, 4]), "--name", "rows")
        host, port = service.address.split(":")
        # The service meets the connection only after it has been closed.
        rank(service, 0).suspend()
        # A port that connect() picks may serve other connections too, so bind() would refuse it.
        unshared = (host, 0)
        try:
            with acting_as(OTHER), socket.create_connection((host, port), None, unshared) as gone:
                gone.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", resets, 0))
                gone.sendall(call)
                source = gone.getsockname()
            own = socket.create_connection((host, port), PATIENCE, source if resets else None)
        finally:
            rank(service, 0).resume()
        with own:
            assert len(service.json("datasets")["datasets"]) == 1
            # The same bytes do delete it for the owner.
            own.sendall(call)
            while b"grpc-status" not in (answer := own.recv(4096)):
                assert answer
            assert service.json("datasets")["datasets"] == []


@pytest.mark.parametrize("flags", [["--ranks", 2], ["--hostfile", "hosts"]])
def test_a_served_world_on_one_machine_listens_only_on_loopback(monkeypatch, flags):
    # As a cluster's modules might have it.
    monkeypatch.setenv("OMPI_MCA_btl", "self,tcp")
    Path("hosts").write_text(f"# Only this one.\n{socket.gethostname()} slots=2\n")
    with Service(command_line("serve", *flags, *FREE_PORTS), "service.log") as service:
        assert service.fit(write_csv(**two_clusters()), "mixture(2, gaussian(x))")["converged"]
        assert_stays_on_loopback(service.process.pid)


def test_so_does_a_private_one(monkeypatch):
    os.mkfifo("rows.csv")
    words = command_line("fit", "rows.csv", "--model", "gaussian(x)", "--ranks", 2)
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as command:
        # It reads the data once its service is up.
        with Path("rows.csv").open("w") as rows:
            assert_stays_on_loopback(command.pid)
            rows.write("x\n1\n2\n4\n")
        assert command.wait(PATIENCE) == 0

    monkeypatch.setenv("PATH", f"{BIN}:{os.environ['PATH']}")
    with ef.connect(ranks=2):
        assert_stays_on_loopback(os.getpid())


@pytest.mark.parametrize("preload", ["", "libm.so.6"])
def test_the_ranks_get_only_the_users_own_preload(monkeypatch, preload):
    if "asan" in BIN.parts and preload:
        pytest.skip("the sanitizer's library must be loaded first")
    monkeypatch.setenv("LD_PRELOAD", preload)
    with serve(2) as service:
        assert rank(service, 0).environ()["LD_PRELOAD"] == preload
        assert not any("local_only" in each.path for each in rank(service, 0).memory_maps())


@needs_root
def test_mpirun_hangs_up_on_another_user():
    with serve(2) as service:
        listeners = listeners_below(service.process.pid)
        addresses = [address for name, *address in listeners if name != "emfold-server"]
        assert addresses
        for address in addresses:
            with acting_as(OTHER), socket.create_connection(address, 10) as connection:
                assert connection.recv(1) == b""
        assert service.json("status")["restarts"] == 0
