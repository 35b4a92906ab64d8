"""The virtual environment that holds the linters and the tests' Python clients."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path

from . import cache, pip
from .messages import SetupError, say, size

REQUIREMENTS = Path(__file__).with_name("requirements.txt")
OLDEST_PYTHON = (3, 10)
DOWNLOAD_MB = 110
INSTALLED_MB = 450


def check_python() -> None:
    """Fails if the tools have to be installed and this Python cannot run them."""
    if sys.version_info < OLDEST_PYTHON and not _up_to_date(cache.root() / "venv"):
        raise SetupError("the test tools need Python 3.10 or later. Put one on PATH as python3.")


def ensure() -> Path:
    """The environment's `bin` folder."""
    check_python()
    venv = cache.root() / "venv"
    if not _up_to_date(venv):
        with cache.locked():
            if not _up_to_date(venv):
                _install(venv)
    return venv / "bin"


def _up_to_date(venv: Path) -> bool:
    # The link to Python dangles once the interpreter that made the environment is removed.
    record = venv / REQUIREMENTS.name
    return (
        (venv / "bin/python").exists()
        and record.exists()
        and record.read_bytes() == REQUIREMENTS.read_bytes()
    )


def _install(venv: Path) -> None:
    say(
        f"installing the test tools in {venv}: "
        f"about {size(DOWNLOAD_MB)} to download, {size(INSTALLED_MB)} on disk"
    )
    cache.require_space(DOWNLOAD_MB + INSTALLED_MB)
    # A venv cannot be moved into place, so a record that is written last vouches for it.
    record = venv / REQUIREMENTS.name
    record.unlink(missing_ok=True)
    if not pip.install(REQUIREMENTS, venv):
        raise SetupError(
            f"pip could not install {REQUIREMENTS}. "
            "Check the network and `python3 -m pip config list`, then run this again."
        )
    shutil.copyfile(REQUIREMENTS, record)
