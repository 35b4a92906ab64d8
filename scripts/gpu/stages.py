"""The check of a real device. Each stage is a process of its own, and saves each figure at once."""

from __future__ import annotations

import json
import math
import multiprocessing
import os
import re
import shutil
import signal
import statistics
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import peers
from measure.program import REPOSITORY, Hexzero, MeasureError

from . import load

# The largest error in a probability or a value that 16-bit arithmetic explains.
TOLERANCE = 0.05
# Samples of the GPU's load are left out for this share of the run at each end, which are its
# start-up and its last match.
ENDS = 0.08
# A stage that takes this long has hung.
STAGE_SECONDS = 900
# hexzero goes on after these warnings, but what it then measures is not what it should do.
SETBACK = re.compile(r"warning: .*(?:without a CUDA graph|self-check|out of memory).*")


@dataclass
class Form:
    """What the check measures and trains."""

    game: str
    net: str
    seconds: float
    peer_batches: list[int]
    limit: list[str]
    # The least share of winning moves that shows learning. A random move gets about 12%.
    least_policy: float
    match: list[str]


FULL = Form(
    *("hex:11", "10x128", 3.0, [1024, 2048, 4096], ["--minutes", "8"], 0.7),
    match=["--pairs", "100", "--seconds", "0.05"],
)
SHORT = Form(
    *("hex:5", "2x16", 0.1, [32], ["--games", "1500", "--net", "2x16"], 0.5),
    match=["--pairs", "4", "--visits", "4"],
)


@dataclass
class Check:
    hexzero: Hexzero
    device: str
    form: Form
    folder: Path
    opponent: str
    has_torch: bool

    def row(self, name: str, shown: str, **figures: object) -> None:
        print(f"{name:<44}{shown}", flush=True)
        with (self.folder / "figures.jsonl").open("a", encoding="utf-8") as file:
            print(json.dumps({"name": name, "shown": shown, **figures}), file=file)

    def trained(self) -> Path:
        if not (self.folder / "run").exists():
            raise MeasureError(f"{self.folder} has no run: give the --folder of a `train` stage")
        return self.folder / "run"

    def agrees(self, name: str, *subject: object) -> bool:
        bench = ["bench", "--device", self.device, "--only", "accuracy"]
        figures = self.hexzero.figures(*bench, *subject, quiet=False)
        # JSON has no infinity, which is the error of an answer that is not a number.
        ways, heads = ["libtorch", "batched"], ["policy", "value"]
        errors = [figures[f"{way}_{head}_error"] for way in ways for head in heads]
        error = math.inf if None in errors else max(errors)
        verdict = "ok" if error <= TOLERANCE else f"FAILED: the limit is {TOLERANCE}"
        self.row(f"largest error, {name}", f"{error:.4f} {verdict}", bench=figures)
        return verdict == "ok"

    def answers(self) -> bool:
        games = [self.form.game, "y:9", "y-geodesic:4", "cylinder:5x7"]
        verdicts = [self.agrees(game, "--game", game, "--net", self.form.net) for game in games]
        return all(verdicts)

    def speed(self, part: str, figure: str) -> dict[str, Any]:
        figures = self.hexzero.figures(
            *("bench", "--device", self.device, "--set", "device.backend=libtorch"),
            *("--game", self.form.game, "--net", self.form.net, "--seconds", self.form.seconds),
            *("--only", part),
            quiet=False,
        )
        name = f"{figure.replace('_', ' ')}, {self.form.game} {self.form.net}"
        where = f"{figures['device']} and {figures['threads']} threads"
        self.row(name, f"{figures[figure]:,.0f}/s on {where}", bench=figures)
        return figures

    def aim(self, reached: float, aim: float) -> str:
        """A word on a figure that tuning should reach on a GPU. A miss fails no check."""
        return (
            "" if self.device == "cpu" else f" ({aim:.0%} {'met' if reached >= aim else 'MISSED'})"
        )

    def beside_pytorch(self, ours: float, aim: float, *task: object) -> None:
        if self.has_torch:
            peer = ["--device", self.device, "--net", self.form.net]
            peer += ["--side", self.form.game.partition(":")[2]]
            theirs, way = peers.trials(
                sys.executable, "torch", *peer, "--seconds", self.form.seconds / 3, *task
            )[0]
            shown = f"{ours / theirs:.0%} of its {theirs:,.0f}/s{self.aim(ours / theirs, aim)}"
            self.row("  beside bare PyTorch", shown, ours=ours, theirs=theirs, way=way)

    def busy(self, samples: list[float]) -> None:
        if samples:
            busy = statistics.mean(samples)
            self.row("  GPU busy", f"{busy:.0%}{self.aim(busy, 0.9)}", busy=busy)
        elif self.device != "cpu":
            self.row("  GPU busy", "unknown: nvidia-smi gave no samples")

    def self_play(self) -> bool:
        self.speed("libtorch", "libtorch_evaluations")
        with load.samples(self.device) as samples:
            ours = self.speed("self-play", "self_play_evaluations")["self_play_evaluations"]
        # Before these samples it starts up, and after them it ends.
        self.busy(samples[-int(self.form.seconds / load.SECONDS) : -int(1 / load.SECONDS)])
        self.beside_pytorch(ours, 0.85, "--batches", *self.form.peer_batches)
        return True

    def steps(self) -> bool:
        figures = self.speed("training", "trained_rows")
        batch = figures["training_batch"]
        self.beside_pytorch(figures["trained_rows"], 1.2, "--train", "--batches", batch)
        return True

    def train(self) -> bool:
        if (self.folder / "run").exists():
            raise MeasureError(f"{self.folder} has a run already: give another --folder")
        with load.samples(self.device) as samples:
            self.hexzero.run(
                *("train", self.form.game, *self.form.limit, "--run", self.folder / "run"),
                *("--seed", 1, "--device", self.device, "--set", "device.backend=libtorch"),
                quiet=False,
            )
        status = self.hexzero.figures("status", self.trained())
        self.row(
            f"training, {self.form.game} {status['settings']['net']}",
            f"{status['games']:,} games and {status['steps']:,} steps in {status['seconds']:.0f} s",
            status=status,
        )
        end = int(len(samples) * ENDS)
        self.busy(samples[end : len(samples) - end])
        self.hexzero.run("export", self.trained(), "-o", self.folder / "trained.safetensors")
        return True

    def strength(self) -> bool:
        run, game = self.trained(), self.form.game
        positions = REPOSITORY / "positions" / f"{game.replace(':', '-')}.jsonl"
        score = self.hexzero.figures("score", run, positions, "--device", self.device)
        learned = bool(score["policy"] >= self.form.least_policy)
        verdict = "ok" if learned else f"FAILED: it should reach {self.form.least_policy:.0%}"
        self.row("winning moves of the raw policy", f"{score['policy']:.1%} {verdict}", score=score)
        agrees = self.agrees("the trained net", "--model", run)
        result = self.hexzero.figures(
            "match", run, self.opponent, "--game", game, *self.form.match, "--device", "cpu"
        )
        shown = f"{result['points']:g} of {result['games']} games, {result['elo']:+.0f} Elo"
        shown += self.aim(result["score"], 0.5)
        self.row(f"against {self.opponent}, on the CPU", shown, match=result)
        return learned and agrees

    def resume(self) -> bool:
        # A run keeps the settings that it is resumed with.
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            copy = shutil.copytree(self.trained(), Path(scratch, "run"))
            self.hexzero.run(
                *("train", self.form.game, "--steps", 1, "--run", copy),
                *("--device", "cpu", "--set", "device.backend=native"),
                *("--set", "trainer.window_megabytes=10", "--set", "evaluator.gate_pairs=2"),
                *("--set", "evaluator.rating_pairs=1"),
            )
        self.row("its checkpoint goes on with the CPU", "ok")
        return True


STAGES: dict[str, Callable[[Check], bool]] = {
    "answers": Check.answers,
    "self-play": Check.self_play,
    "steps": Check.steps,
    "train": Check.train,
    "strength": Check.strength,
    "resume": Check.resume,
}


def _stage(check: Check, name: str, log: Path) -> None:
    # In a group of its own, all that it starts can be stopped with it.
    os.setsid()
    with log.open("w") as file:
        os.dup2(file.fileno(), sys.stderr.fileno())
    try:
        sys.exit(0 if STAGES[name](check) else 1)
    except (MeasureError, OSError) as error:
        check.row(name, str(error).strip())
        sys.exit(1)


def _passes(check: Check, name: str) -> bool:
    log = check.folder / f"{name}.log"
    process = multiprocessing.get_context("fork").Process(target=_stage, args=(check, name, log))
    process.start()
    try:
        process.join(STAGE_SECONDS)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid or 0, signal.SIGKILL)
    said = log.read_text(errors="replace")
    setbacks = SETBACK.findall(said)
    for setback in setbacks:
        check.row("  a speed-up was lost", setback)
    if process.exitcode != 0:
        sys.stderr.writelines(said.splitlines(keepends=True)[-20:])
    if process.exitcode != 0 or setbacks:
        verdict = "FAILED: it hung" if process.exitcode is None else "FAILED"
        check.row(f"the stage {name}", verdict)
        return False
    return True


def run(check: Check, names: list[str]) -> bool:
    """Runs each of these stages, whatever became of the others, and tells whether all passed."""
    verdicts = [_passes(check, name) for name in names]
    return all(verdicts)
