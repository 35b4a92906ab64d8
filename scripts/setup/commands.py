"""What scripts/hexzero, scripts/test and scripts/lint do."""

from __future__ import annotations

import os
import platform
import re
import signal
import subprocess
import sys
from pathlib import Path

from . import cache, cargo, libtorch, tools
from .messages import SetupError, say


def hexzero(arguments: list[str]) -> None:
    _set_up_libtorch()
    program = str(cargo.build() / "hexzero")
    if not os.path.exists(program):
        raise SetupError(f"the build made no {program}. Unset cargo's build.target, if it is set.")
    if not os.environ.get("LIBTORCH"):
        os.environ.pop("LIBTORCH", None)
    # Python ignores these two, and an ignored signal stays ignored across exec.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [program, *arguments])


def test(arguments: list[str]) -> None:
    tools.check_python()
    folder = _set_up_libtorch()
    python = tools.ensure() / "python"
    cargo.build()
    os.environ["HEXZERO_TEST_PYTHON"] = str(python)
    os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(
        filter(None, [str(folder / "lib"), os.environ.get("LD_LIBRARY_PATH")])
    )
    _run("cargo", "test", *cargo.RELEASE, *arguments)
    if not arguments:
        # These tests start the program without cargo, which would have told it of this libtorch.
        own = {"LIBTORCH": str(folder)} if os.environ.get("LIBTORCH") else {}
        _run(python, "-m", "pytest", "scripts/tests", **own)


def lint(arguments: list[str]) -> None:
    if arguments:
        raise SetupError("scripts/lint takes no arguments.")
    tools.check_python()
    _set_up_libtorch()
    programs = tools.ensure()
    _run("cargo", "fmt", "--check")
    # The release profile reuses the C++ bindings that the build has already compiled.
    _run("cargo", "clippy", *cargo.RELEASE, "--all-targets", "--", "-D", "warnings")
    _run(programs / "ruff", "check")
    _run(programs / "ruff", "format", "--check")
    _run(programs / "mypy")
    _run(programs / "shellcheck", *_shell_scripts())


def main(command: str, arguments: list[str]) -> None:
    # Unwinding stops pip or cargo, which a plain death would leave running.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        {"hexzero": hexzero, "test": test, "lint": lint}[command](arguments)
    except (SetupError, OSError) as error:
        say(f"error: {error}")
        sys.exit(1)
    except KeyboardInterrupt:
        say("interrupted. Run the same command again to carry on.")
        sys.exit(128 + signal.SIGINT)


def _set_up_libtorch() -> Path:
    if platform.system() != "Linux":
        raise SetupError(f"these scripts need Linux, and this is {platform.system()}.")
    cargo.check_toolchain()
    folder = libtorch.ensure()
    cache.point(cargo.LIBTORCH_LINK, folder)
    return folder


def _run(*command: Path | str, **variables: str) -> None:
    environment = dict(cargo.environment(), **variables)
    status = subprocess.run(command, cwd=cargo.REPOSITORY, env=environment, check=False).returncode
    if status != 0:
        sys.exit(status if status > 0 else 128 - status)


def _shell_scripts() -> list[Path]:
    files = [path for name in ("scripts", ".ci") for path in (cargo.REPOSITORY / name).rglob("*")]
    return [path for path in files if path.is_file() and re.match(rb"#!.*sh\n", path.read_bytes())]
