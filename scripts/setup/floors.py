"""What scripts/check-floors does."""

from __future__ import annotations

import json
import subprocess
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from . import cargo, targets
from .messages import SetupError, say

LIBRARY = "hexzero"
MOST_LIBRARY_PACKAGES = 100


class Floor(IntEnum):
    PLAY = 0
    TRAINING = 1
    FRONT_ENDS = 2


FLOORS_BY_FOLDER = {
    "play": Floor.PLAY,
    "model": Floor.PLAY,
    "training": Floor.TRAINING,
    "selfplay": Floor.TRAINING,
    "trainer": Floor.TRAINING,
    "apps": Floor.FRONT_ENDS,
}


class Crate(NamedTuple):
    floor: Floor
    dependencies: set[str]


def check() -> None:
    crates = _crates()
    _check_order(crates)
    _check_library()
    _check_wasm(play_floor())


def play_floor() -> list[str]:
    return [name for name, crate in _crates().items() if crate.floor == Floor.PLAY]


def _crates() -> dict[str, Crate]:
    crates = {}
    metadata = cargo.output("metadata", "--locked", "--no-deps", "--format-version=1")
    for package in json.loads(metadata)["packages"]:
        folder = Path(package["manifest_path"]).relative_to(cargo.REPOSITORY).parts[0]
        if folder not in FLOORS_BY_FOLDER:
            raise SetupError(
                f"{package['name']} is on no floor. Put it in one of {', '.join(FLOORS_BY_FOLDER)}."
            )
        dependencies = {dependency["name"] for dependency in package["dependencies"]}
        crates[package["name"]] = Crate(FLOORS_BY_FOLDER[folder], dependencies)
    return crates


def _check_order(crates: dict[str, Crate]) -> None:
    upward = [
        f"\n  {name} depends on {other}"
        for name, crate in crates.items()
        for other in sorted(crate.dependencies & crates.keys())
        if crates[other].floor > crate.floor
    ]
    if upward:
        raise SetupError(f"a crate may use only its own floor and lower ones:{''.join(upward)}")
    say(f"none of the {len(crates)} crates depends on a higher floor")


def _check_library() -> None:
    tree = cargo.output("tree", "--locked", "--package", LIBRARY, "--edges=normal", "--prefix=none")
    count = len({tuple(line.split()[:2]) for line in tree.splitlines() if line})
    if count > MOST_LIBRARY_PACKAGES:
        raise SetupError(
            f"the crate {LIBRARY} pulls {count} packages, and may pull {MOST_LIBRARY_PACKAGES}. "
            f"`cargo tree -p {LIBRARY} -e normal` shows what brings them in."
        )
    say(f"the crate {LIBRARY} pulls {count} packages, of at most {MOST_LIBRARY_PACKAGES}")


def _check_wasm(names: list[str]) -> None:
    # Clippy is `cargo check` with lints. One of them finds the calls that compile for WebAssembly
    # and then panic, which clippy.toml in this folder lists.
    command = ["cargo", "clippy", "--locked", f"--target={targets.WASM}"]
    command += [f"--package={name}" for name in names]
    command += ["--", "--allow=clippy::all", "--deny=clippy::disallowed_methods"]
    environment = dict(
        targets.environment(targets.WASM), CLIPPY_CONF_DIR=str(Path(__file__).parent)
    )
    if subprocess.call(command, cwd=cargo.REPOSITORY, env=environment) != 0:
        raise SetupError(f"the play floor is not fit for {targets.WASM}. See cargo's report above.")
    say(f"the {len(names)} crates of the play floor build for {targets.WASM}")
