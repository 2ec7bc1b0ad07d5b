"""Generates emfold/v1 from proto/, as a hook of the build or when run by itself."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HERE = Path(__file__).resolve().parent
PROTO = HERE.parents[1] / "proto"


def generate() -> None:
    protos = sorted((PROTO / "emfold/v1").glob("*.proto"))
    outputs = [f"--python_out={HERE}", f"--pyi_out={HERE}"]
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTO}"]
    subprocess.run([*protoc, *outputs, *protos], check=True)
    subprocess.run(
        [*protoc, f"--grpc_python_out={HERE}", PROTO / "emfold/v1/service.proto"], check=True
    )
    (HERE / "emfold/v1/__init__.py").write_text('"""The messages and stubs of the gRPC API."""\n')


class StubsHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # A source distribution has the stubs already, and not the files that they came from.
        if not (HERE / "PKG-INFO").exists():
            generate()


if __name__ == "__main__":
    generate()
