"""Finds the program `emfold`. Its modules are in ../lib/emfold, from the folder that it is in."""

import shutil
import sysconfig
from importlib import metadata
from pathlib import Path

HOW_TO_INSTALL = (
    "the program `emfold` is not on the PATH, and did not come with this package. Install the "
    "wheel that `./dev wheel` makes in a checkout of emfold, or run `./dev build` there and add "
    "its build/bin to the PATH. To use a running service instead, set EMFOLD_SERVER or call "
    "emfold.connect(address)"
)


def find_program() -> Path | None:
    """The one that pip installed with this package has its version, so it comes before the PATH."""
    # A notebook's kernel often runs without its environment's folder on the PATH.
    for folders in (_installed_folder(), None, sysconfig.get_path("scripts")):
        if program := shutil.which("emfold", path=folders):
            return Path(program).resolve()
    return None


def _installed_folder() -> str:
    """Empty if the package was installed alone, or runs from a checkout."""
    site_packages = str(Path(__file__).parent.parent)
    for distribution in metadata.distributions(name="emfold", path=[site_packages]):
        for file in distribution.files or ():
            if file.match("bin/emfold"):
                return str(Path(site_packages, file.parent))
    return ""
