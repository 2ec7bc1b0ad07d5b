"""What a container engine would do with the image, by way of bubblewrap."""

import json
import signal
import subprocess
from pathlib import Path

import psutil
from harness import PATIENCE, ROOT
from network import on_host

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def sandbox(root):
    devices = [
        "--dev",
        "/dev",
        "--perms",
        "1777",
        "--tmpfs",
        "/dev/shm",
        "--proc",
        "/proc",
        "--ro-bind",
        "/sys",
        "/sys",
    ]
    namespaces = ["--unshare-pid", "--unshare-uts", "--unshare-ipc", "--die-with-parent"]
    return [
        "bwrap",
        "--bind",
        root,
        "/",
        *devices,
        *namespaces,
        "--cap-add",
        "ALL",
        "--clearenv",
        "--setenv",
        "PATH",
        PATH,
    ]


class Container:
    """It has a read-only root and no capabilities, and its program is process 1."""

    @staticmethod
    def instruction(name):
        """The argument of one in the Dockerfile's last stage."""
        stage = (ROOT / "deploy/image/Dockerfile").read_text().rpartition("\nFROM ")[2]
        (line,) = (line for line in stage.splitlines() if line.startswith(f"{name} "))
        return line.removeprefix(f"{name} ")

    @staticmethod
    def build_step(root, script):
        """As root, with this machine's way to Debian's packages."""
        shared = [
            word
            for file in ("/etc/hosts", "/etc/resolv.conf")
            for word in ("--ro-bind", file, file)
        ]
        done = subprocess.run(
            [*sandbox(root), *shared, "sh", "-c", script], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr

    def __init__(self, root, args, name, host, *, mounts, environment=None, command=None):
        """`mounts` has the source of each path. One that ends in :ro is read-only."""
        user, group = self.instruction("USER").split(":")
        variable, value = self.instruction("ENV").split("=")
        words = [*on_host(host), *sandbox(root), "--as-pid-1", "--hostname", name]
        for key, text in ({variable: value, "HOME": "/home/emfold"} | (environment or {})).items():
            words += ["--setenv", key, text]
        for path, source in mounts.items():
            # bubblewrap would make it for root alone.
            (root / path.lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
            words += [
                "--ro-bind" if path.endswith(":ro") else "--bind",
                source,
                path.removesuffix(":ro"),
            ]
        words += ["--remount-ro", "/", "--chdir", self.instruction("WORKDIR")]
        words += ["setpriv", "--reuid", user, "--regid", group, "--clear-groups", "--no-new-privs"]
        words += ["--inh-caps=-all", "--ambient-caps=-all", "--bounding-set=-all", "--"]
        words += [*(command or json.loads(self.instruction("ENTRYPOINT"))), *args]
        self.log = Path(f"{name}.log").resolve()
        with self.log.open("a") as errors:
            self.process = subprocess.Popen(
                list(map(str, words)),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )

    def output(self):
        text = self.process.communicate(timeout=PATIENCE)[0]
        assert self.process.returncode == 0, self.log.read_text()
        return text

    def stop(self, number=signal.SIGKILL):
        """Returns the exit status."""
        if self.process.poll() is None:
            for first in psutil.Process(self.process.pid).children():
                first.send_signal(number)
        self.process.communicate(timeout=PATIENCE)
        return self.process.returncode


def open_folder(path):
    """One that any user can write to, as an emptyDir is."""
    path = Path(path).resolve()
    path.mkdir(exist_ok=True)
    path.chmod(0o1777)
    return path
