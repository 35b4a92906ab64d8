"""Runs pip, with the user's own configuration. Call these with the cache locked."""

from __future__ import annotations

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from . import cache
from .messages import SetupError


def _python(python: Path | str, *arguments: Path | str) -> bool:
    # Wheels of this size can overflow a /tmp that lives in memory. pip's own rule against running
    # outside a venv guards the system's packages, which nothing here changes.
    environment = dict(os.environ, TMPDIR=str(cache.scratch()), PIP_REQUIRE_VIRTUALENV="0")
    finished = subprocess.run(
        [python, *arguments],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
        close_fds=False,  # Hands down the cache's lock.
        check=False,
    )
    return finished.returncode == 0


def _pip(python: Path | str, *arguments: Path | str) -> bool:
    # pip's cache would keep a second copy of everything.
    return _python(python, "-m", "pip", "--no-cache-dir", "--disable-pip-version-check", *arguments)


def _make_venv(folder: Path, *options: str) -> Path:
    if not _python(sys.executable, "-m", "venv", "--clear", *options, folder):
        raise SetupError(
            f"{sys.executable} cannot make a virtual environment with pip. Install pip and venv "
            "(Debian and Ubuntu: apt install python3-pip python3-venv)."
        )
    return folder / "bin/python"


def download(requirement: str, folder: Path, index: str | None = None) -> bool:
    """Saves the one wheel for `requirement` in `folder`, and tells whether that worked."""
    python = Path(sys.executable)
    if not find_spec("pip"):
        python = cache.scratch() / "pip/bin/python"
        if not python.exists():
            _make_venv(cache.scratch() / "pip")
    # The C++ libraries are the same for every Python, so one fixed tag serves them all.
    tag = ["--python-version=3.11", "--implementation=cp", "--abi=cp311", "--only-binary=:all:"]
    source = ["--index-url", index] if index else []
    return _pip(python, "download", "--no-deps", *tag, *source, "--dest", folder, requirement)


def install(requirements: Path, venv: Path) -> bool:
    """Makes a new `venv` that holds `requirements`, and tells whether that worked."""
    arguments = ["install", "--quiet", "--no-user", "--requirement", str(requirements)]
    if find_spec("pip") and not find_spec("ensurepip"):
        # Debian packages the two apart, and the system's pip can fill a bare venv.
        return _pip(sys.executable, "--python", _make_venv(venv, "--without-pip"), *arguments)
    return _pip(_make_venv(venv), *arguments)
