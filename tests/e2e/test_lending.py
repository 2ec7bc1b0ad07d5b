"""A caller on the service's machine lends it large files, and gains no access by that."""

import gzip
import os
import socket
import subprocess
from pathlib import Path

import grpc
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from faults import outcome
from harness import command_line, serve, write_csv

import emfold
from emfold.v1.status_pb2 import GetStatusRequest

FIT = ["--model", "record(gaussian(x0, x7), categorical(town))"]
ROWS = 150_000


def large_table():
    random = np.random.default_rng(0)
    numbers = {f"x{j}": random.normal(size=ROWS) for j in range(8)}
    return pa.table(numbers | {"town": random.choice(["a", "b", "007"], ROWS)})


def calls(service, method):
    counts = service.metric("emfold_rpcs_total")
    return sum(count for labels, count in counts.items() if f'{method}"' in labels)


@pytest.mark.parametrize("write", [pyarrow.csv.write_csv, pq.write_table])
def test_a_lent_file_gives_what_its_upload_gives_and_outlives_it(write):
    write(large_table(), "rows")
    with serve(3, "first.log", "--state-dir", "state") as service:
        service.run("load", "rows", "--name", "lent")
        assert (calls(service, "LoadLentFiles"), calls(service, "UploadDataset")) == (1, 0)
        with Path("rows").open("rb") as file:
            words = command_line("load", "-", "--name", "sent", "--server", service.address)
            subprocess.run(words, stdin=file, check=True)
        assert calls(service, "UploadDataset") == 1
        lent, sent = service.json("datasets")["datasets"]
        assert lent["columns"] == sent["columns"]
        expected = outcome(service.json("fit", "@sent", *FIT))
    Path("rows").unlink()
    with serve(2, "second.log", "--state-dir", "state") as service:
        assert outcome(service.json("fit", "@lent", *FIT)) == expected


def test_the_parts_of_a_folder_are_lent_together_and_can_be_appended(service):
    pq.write_to_dataset(large_table(), "parts", partition_cols=["town"])
    before = calls(service, "LoadLentFiles"), calls(service, "UploadDataset")
    service.run("load", "parts", "--name", "parts")
    assert service.json("load", "parts", "--name", "parts", "--append")["rows"] == 2 * ROWS
    assert calls(service, "LoadLentFiles") == before[0] + 2
    assert calls(service, "UploadDataset") == before[1]
    assert service.fit("@parts", "categorical(town)")["model"]["categories"] == ["007", "a", "b"]


def test_a_file_that_the_ranks_cannot_share_is_uploaded_after_all(service):
    pyarrow.csv.write_csv(large_table(), "rows.csv")
    Path("rows.gz").write_bytes(gzip.compress(Path("rows.csv").read_bytes(), compresslevel=0))
    before = calls(service, "LoadLentFiles"), calls(service, "UploadDataset")
    assert service.json("describe", "rows.gz")["rows"] == ROWS
    with emfold.connect(service.address) as connected, pytest.warns(match="gzip"):
        assert connected.upload("rows.gz").rows == ROWS
    assert calls(service, "LoadLentFiles") == before[0] + 2
    assert calls(service, "UploadDataset") == before[1] + 2


def test_python_lends_too_and_an_error_names_the_file_and_the_line(service):
    pyarrow.csv.write_csv(large_table(), "rows.csv")
    before = calls(service, "LoadLentFiles")
    with emfold.connect(service.address) as connected:
        assert connected.upload("rows.csv").rows == ROWS
        with Path("rows.csv").open("a") as file:
            file.write("1," * 20 + "\n" + "1," * 8 + "a\n")
        with pytest.raises(emfold.InputError, match=rf"rows\.csv: .*\(line {ROWS + 2}\)"):
            connected.upload("rows.csv")
    assert calls(service, "LoadLentFiles") == before + 2


def desk_of(api, stubs):
    status = stubs.service.StatusServiceStub(api.channel).GetStatus(GetStatusRequest())
    return f"\0emfold-loans-{status.loan_desk}"


def lend(api, stubs, path, flags, claimed="ticket"):
    descriptor = os.open(path, flags)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as loan:
        loan.connect(desk_of(api, stubs))
        socket.send_fds(loan, [b"ticket"], [descriptor])
        os.close(descriptor)
        request = stubs.dataset.LoadDatasetRequest(request_id=claimed, paths=[path])
        return api.datasets.LoadLentFiles(request)


def test_callers_that_have_gone_leave_room_at_the_desk(api, stubs):
    for _ in range(100):
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET | socket.SOCK_NONBLOCK) as loan:
            loan.connect(desk_of(api, stubs))
    assert lend(api, stubs, write_csv(x=[1, 2, 3]), os.O_RDONLY).rows == 3


@pytest.mark.parametrize(
    ("path", "flags", "claimed", "message"),
    [
        ("data.csv", os.O_PATH, "ticket", "O_RDONLY"),
        ("data.csv", os.O_WRONLY, "ticket", "O_RDONLY"),
        (".", os.O_RDONLY, "ticket", "ordinary files"),
        ("data.csv", os.O_RDONLY, "tick", "no files were lent"),
        ("data.csv", os.O_RDONLY, "", "no files were lent"),
    ],
)
def test_only_the_holder_of_a_readable_file_can_have_it_loaded(
    api, stubs, path, flags, claimed, message
):
    assert lend(api, stubs, write_csv(x=[1, 2, 3]), os.O_RDONLY).rows == 3
    with pytest.raises(grpc.RpcError, match=message) as refusal:
        lend(api, stubs, path, flags, claimed=claimed)
    assert refusal.value.code() == grpc.StatusCode.FAILED_PRECONDITION
