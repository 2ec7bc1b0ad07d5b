"""The worked examples run as printed, and give the tables that they show."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import BIN, PATIENCE, ROOT

EXAMPLES = re.findall(
    r"## ([^\n]+)\n.*?```sh\n(.*?)```\n\n```\n(.*?)```",
    (ROOT / "docs/examples.md").read_text(),
    re.DOTALL,
)
NUMBER = r"-?\d+\.?\d*(?:e-?\d+)?"


@pytest.mark.parametrize(
    ("commands", "shown"), [each[1:] for each in EXAMPLES], ids=[each[0] for each in EXAMPLES]
)
def test_an_example(service, commands, shown):
    Path("docs").symlink_to(ROOT / "docs")
    environment = os.environ | {
        "PATH": f"{BIN}:{os.environ['PATH']}",
        "EMFOLD_SERVER": service.address,
    }
    printed = subprocess.check_output(
        ["bash", "-ec", commands], env=environment, text=True, timeout=PATIENCE
    )
    table = printed.split("\n\n")[1]
    assert re.sub(NUMBER, "", table).split() == re.sub(NUMBER, "", shown).split()
    found, wanted = ([float(x) for x in re.findall(NUMBER, text)] for text in (table, shown))
    assert found == pytest.approx(wanted, rel=0.01, abs=0.002)
