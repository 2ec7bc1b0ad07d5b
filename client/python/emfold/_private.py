"""Starts a private service for this process, by running `emfold serve-private`.

The service stops when its standard input closes, so it ends however this process does.
"""

import os
import subprocess
import tempfile
import weakref

from emfold._errors import UnavailableError
from emfold._programs import HOW_TO_INSTALL, find_program

_ANNOUNCEMENT = "listening on "
_running: "weakref.WeakSet[PrivateService]" = weakref.WeakSet()


class PrivateService:
    """It stops when its standard input closes, and so however this process ends."""

    def __init__(self, flags: list[str]) -> None:
        program = find_program()
        if program is None:
            raise UnavailableError(HOW_TO_INSTALL)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        watched, lifeline = os.pipe()
        self._lifeline = os.fdopen(lifeline, "wb", buffering=0)
        try:
            # In a session of its own, Ctrl-C reaches only Python.
            self._process = subprocess.Popen(
                [program, "serve-private", *flags],
                stdin=watched,
                stdout=subprocess.PIPE,
                stderr=self._log,
                text=True,
                start_new_session=True,
            )
        finally:
            os.close(watched)
        _running.add(self)
        try:
            self.address = self._await_address()
        except BaseException:
            self.stop()
            raise

    def is_running(self) -> bool:
        return not self._lifeline.closed and self._process.poll() is None

    def stop(self) -> None:
        if not self._lifeline.closed:
            self._lifeline.close()
            self._process.communicate()
        self._log.close()

    def last_words(self) -> str:
        text = os.pread(self._log.fileno(), 1 << 16, 0).decode(errors="replace")
        return " ".join(text.strip().splitlines()[-3:])

    def _await_address(self) -> str:
        for line in self._process.stdout or ():
            if line.startswith(_ANNOUNCEMENT):
                return str(line.removeprefix(_ANNOUNCEMENT).strip())
        raise UnavailableError(f"the private service did not start: {self.last_words()}")


def _let_go_in_child() -> None:
    for service in _running:
        service._lifeline.close()


os.register_at_fork(after_in_child=_let_go_in_child)
