"""The manual's Python runs as printed."""

import re
from pathlib import Path

import pytest
from harness import ROOT


@pytest.mark.filterwarnings("ignore::emfold.EmfoldWarning")
def test_the_examples_run(running):
    Path("docs").symlink_to(ROOT / "docs")
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    names = {"token": "an open service takes any"}
    exec("".join(blocks).replace("host:50051", running.address), names)
    assert Path("fit.png").stat().st_size > 10_000
    assert names["newer"].n_components == 3
    assert names["states"].index.equals(names["visits"].index)
    assert names["chain"].transmat_.shape == (2, 2)
