"""Finds or installs a Rust that can build for WebAssembly. Only developers need one."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

from . import cache, cargo
from .messages import SetupError, say

TARGET = "wasm32-unknown-unknown"


def environment() -> dict[str, str]:
    """The environment for a cargo that has the target."""
    variables = cargo.environment()
    conda = cache.root() / "rust-wasm"
    # It is written last, so it vouches for the rest.
    record = conda / "installed"
    if _has_target() or (not record.exists() and _add_with_rustup()):
        return variables
    if not record.exists():
        with cache.locked():
            if not record.exists():
                _install_with_micromamba(conda)
                record.touch()
    # The compiler must be the very one that built the target's standard library.
    variables["PATH"] = os.pathsep.join([str(conda / "bin"), variables["PATH"]])
    return variables


def _has_target() -> bool:
    command = ["rustc", "--print=target-libdir", f"--target={TARGET}"]
    folder = subprocess.check_output(command, cwd=cargo.REPOSITORY, text=True).strip()
    return any(Path(folder).glob("libstd-*"))


def _add_with_rustup() -> bool:
    if not shutil.which("rustup"):
        return False
    say(f"adding {TARGET} with rustup: about 25 MB to download")
    command = ["rustup", "target", "add", TARGET]
    return subprocess.call(command, cwd=cargo.REPOSITORY) == 0 and _has_target()


def _install_with_micromamba(folder: Path) -> None:
    cure = f"Run `rustup target add {TARGET}`, or install your system's package of that target."
    if not shutil.which("micromamba"):
        raise SetupError(f"this Rust cannot build for {TARGET}. {cure}")
    say(
        f"installing conda-forge's Rust with {TARGET} in {folder}: "
        "about 400 MB to download, 1.9 GB on disk"
    )
    shutil.rmtree(folder, ignore_errors=True)
    command = ["micromamba", "create", "-qy", "-p", str(folder), "-c", "conda-forge"]
    if subprocess.call([*command, "rust", f"rust-std-{TARGET}"], stdout=subprocess.DEVNULL) != 0:
        raise SetupError(f"micromamba could not install Rust. {cure}")
