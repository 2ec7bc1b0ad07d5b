"""Lends large files to a service on this machine, whose ranks then read them in parallel."""

import os
import socket
import struct
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from emfold._connection import Connection
from emfold._errors import InputError
from emfold._sources import Upload, name_of
from emfold.v1 import dataset_pb2

# Below this an upload is as fast.
_MIN_BYTES = 8_000_000
_MAX_FILES = 250
# A process, its user and its group.
_CREDENTIALS = struct.Struct("iII")


def load_by_lending(
    connection: Connection, upload: Upload, paths: Sequence[Path]
) -> dataset_pb2.Dataset | None:
    """Gives None if the files must be uploaded instead. `upload` has the name and the options."""
    if sys.platform != "linux" or len(paths) > _MAX_FILES:
        return None
    if sum(path.stat().st_size for path in paths) < _MIN_BYTES:
        return None
    request = dataset_pb2.LoadDatasetRequest(
        name=upload.name,
        replace=upload.replace,
        append=upload.append,
        read_options=upload.read_options,
        request_id=upload.request_id,
        paths=[name_of(path) for path in paths],
    )
    desk = connection.status().loan_desk
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as loan:
        if not desk or not _lend(loan, desk, upload.request_id, paths):
            return None
        try:
            return connection.channel.call("LoadLentFiles", request, dataset_pb2.Dataset)
        except InputError as error:
            if error.code != "FAILED_PRECONDITION":
                raise
    return None


def _lend(loan: socket.socket, desk: str, ticket: str, paths: Sequence[Path]) -> bool:
    loan.setblocking(False)
    try:
        loan.connect(f"\0emfold-loans-{desk}")
        peer = loan.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
        # If the service is elsewhere, anyone here could have taken its desk's name.
        if _CREDENTIALS.unpack(peer)[1] not in (0, os.geteuid()):
            return False
        with ExitStack() as opened:
            files = [opened.enter_context(path.open("rb")).fileno() for path in paths]
            socket.send_fds(loan, [ticket.encode()], files)
    except OSError:
        return False
    return True
