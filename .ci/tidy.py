"""Runs clang-tidy on every C++ file of a build, except those that have passed as they stand."""

import argparse
import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# Earlier versions also match inside system headers, which takes three times as long.
CLANG_TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Unit:
    source: Path
    command: str
    inputs: list[Path]

    def fingerprint(self) -> str:
        """Covers all that can change the verdict, and not where the checkout lies."""
        settings = [folder / ".clang-tidy" for folder in self.source.parents]
        parts = [tidy_version(), self.command.replace(str(ROOT), "")]
        parts += [digest(path) for path in settings if path.is_relative_to(ROOT) and path.exists()]
        parts += sorted(digest(path) for path in self.inputs)
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def tidy_version() -> str:
    return subprocess.check_output([CLANG_TIDY, "--version"], text=True).splitlines()[0]


def inputs_of_objects(build: Path) -> dict[str, list[Path]]:
    listing = subprocess.check_output(["ninja", "-C", build, "-t", "deps"], text=True)
    records = [record.splitlines() for record in listing.split("\n\n") if record.strip()]
    return {
        title.partition(": ")[0]: [build / line.strip() for line in lines]
        for title, *lines in records
    }


def units_of(build: Path) -> list[Unit]:
    inputs = inputs_of_objects(build)
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if not source.is_relative_to(build):
            output = entry["command"].partition(" -o ")[2].split()[0]
            units.append(Unit(source, entry["command"], inputs[output]))
    return units


def passes(unit: Unit, build: Path, cache: Path) -> bool:
    stamp = cache / unit.fingerprint()
    if stamp.exists():
        return True
    result = subprocess.run(
        [CLANG_TIDY, "--quiet", "-p", build, unit.source],
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode == 0:
        stamp.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("cache", type=Path)
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    build = options.build.resolve()

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(lambda unit: passes(unit, build, options.cache), units_of(build)))
    print(f"clang-tidy: {sum(verdicts)} of {len(verdicts)} files are clean")
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
