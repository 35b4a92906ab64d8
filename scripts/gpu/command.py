"""Checks a GPU's answers against the reference, measures it, and trains and scores a net on it."""

from __future__ import annotations

import argparse
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from measure.program import BUILT, REPOSITORY, Hexzero, MeasureError
from setup.messages import SetupError

from . import pack, pytorch, scenarios, stages, stand_in


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="gpu-check", description=__doc__)
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--device", default="cuda", help="cuda, cuda:N, or cpu for a short form")
    instead.add_argument(
        "--stand-in", action="store_true", help="train on a stand-in for a GPU, which needs no card"
    )
    instead.add_argument(
        "--pack", type=Path, metavar="DIR", help="make a folder that runs the check without Rust"
    )
    parser.add_argument(
        "--only",
        nargs="+",
        metavar="STAGE",
        help=f"of {', '.join(stages.STAGES)}; or with --stand-in, of {', '.join(scenarios.ALL)}",
    )
    parser.add_argument(
        "--folder", type=Path, help="keeps the figures and the run [default: a new one in runs/]"
    )
    parser.add_argument(
        "--opponent", default="shipped:hex", metavar="MODEL", help="what the trained net plays"
    )
    parser.add_argument(
        "--minutes", type=float, metavar="M", help="how long the train stage trains [default: 8]"
    )
    parser.add_argument("--programs", type=Path, help="the folder of hexzero and hexzero-torch")
    options = parser.parse_args()
    known = list(scenarios.ALL if options.stand_in else stages.STAGES)
    if unknown := set(options.only or []) - set(known):
        parser.error(f"there is no stage {min(unknown)}: choose from {', '.join(known)}")
    options.only = [name for name in known if name in (options.only or known)]
    return options


def programs(options: argparse.Namespace, scratch: Path) -> Hexzero:
    if options.programs:
        return Hexzero(options.programs.absolute())
    if pack.PROGRAMS.exists():
        return Hexzero(pack.unpack(scratch / "programs"))
    build = [str(REPOSITORY / "scripts/hexzero"), "--version"]
    if subprocess.call(build, stdout=subprocess.DEVNULL) != 0:
        raise MeasureError("hexzero could not be built")
    return Hexzero(BUILT.absolute())


def check(options: argparse.Namespace, hexzero: Hexzero, scratch: Path) -> bool:
    if options.stand_in:
        return scenarios.run(stand_in.build(hexzero, scratch), options.only)
    is_short = options.device == "cpu"
    dated = Path("runs", time.strftime("gpu-check-%Y%m%d-%H%M%S"))
    folder = options.folder or (scratch if is_short else dated)
    folder.mkdir(parents=True, exist_ok=True)
    if folder != scratch:
        print(f"The figures, the logs and the run go to {folder}.", flush=True)
    form, has_torch = stages.SHORT if is_short else stages.FULL, pytorch.adopt(options.device)
    if options.minutes is not None:
        form = replace(form, limit=["--minutes", str(options.minutes)])
    subject = stages.Check(hexzero, options.device, form, folder, options.opponent, has_torch)
    return stages.run(subject, options.only)


def main() -> None:
    options = arguments()
    # Unwinding stops the stage that is running, which would otherwise keep the GPU.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _frame: sys.exit(128 + number))
    try:
        with tempfile.TemporaryDirectory() as scratch:
            hexzero = programs(options, Path(scratch))
            if options.pack:
                megabytes = pack.make(hexzero.folder, options.pack)
                start = options.pack / "gpu-check"
                print(f"Packed {megabytes:.0f} MB. Run {start} beside PyTorch 2.11.")
                return
            passed = check(options, hexzero, Path(scratch))
    except (MeasureError, SetupError, OSError) as error:
        sys.exit(f"gpu-check: {error}")
    except KeyboardInterrupt:
        sys.exit("gpu-check: interrupted")
    print("All checks passed." if passed else "A check FAILED.")
    sys.exit(0 if passed else 1)
