"""Trains several settings with several seeds for equal time, and rates them in one pool."""

from __future__ import annotations

import argparse
import hashlib
import itertools
import json
import math
import shlex
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .program import BUILT, Hexzero, MeasureError

# Student's t at 97.5%, by degrees of freedom from 1. Beyond these it is near 2.1.
STUDENT = (12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23, 2.20, 2.18)
ELO = 400 / math.log(10)

# For two players, the first one's points and the games.
Results = dict[tuple[Path, Path], tuple[float, int]]


@dataclass(frozen=True)
class Arm:
    name: str
    arguments: tuple[str, ...]

    @staticmethod
    def parse(text: str) -> Arm:
        """NAME:WORDS, where a word KEY=VALUE is a setting and any other goes to `train`."""
        name, _, words = text.partition(":")
        arguments = [
            f"--set={word}" if "=" in word and not word.startswith("-") else word
            for word in shlex.split(words)
        ]
        return Arm(name, tuple(arguments))


def fit(players: list[Path], results: Results) -> dict[Path, float]:
    """Bradley-Terry ratings in Elo. One drawn game is added to each match, to keep them finite."""
    strength = dict.fromkeys(players, 1.0)
    for _ in range(500):
        points, expected = dict.fromkeys(players, 0.0), dict.fromkeys(players, 0.0)
        for (a, b), (score, games) in results.items():
            for player, own in ((a, score), (b, games - score)):
                points[player] += own + 0.5
                expected[player] += (games + 1) / (strength[a] + strength[b])
        strength = {p: math.sqrt(strength[p] * points[p] / expected[p]) for p in players}
    return {player: ELO * math.log(value) for player, value in strength.items()}


def half_interval(groups: list[list[float]]) -> float:
    """Half the 95% interval of a difference of two groups' means, from the spread within groups."""
    freedom = sum(len(group) - 1 for group in groups)
    if freedom == 0:
        return math.inf
    squares = sum(statistics.pvariance(group) * len(group) for group in groups)
    factor = STUDENT[freedom - 1] if freedom <= len(STUDENT) else 2.1
    return factor * math.sqrt(2 * squares / freedom / len(groups[0]))


class Study:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.program = Hexzero(options.programs)
        self.arms = [Arm.parse(text) for text in options.arms]
        self.runs = {
            arm: [self._folder(arm, seed) for seed in range(1, options.seeds + 1)]
            for arm in self.arms
        }

    def _folder(self, arm: Arm, seed: int) -> Path:
        """A run is reused only for the same game, time, threads and arguments."""
        options = self.options
        recipe = repr((options.game, options.minutes, options.threads, arm.arguments))
        digest = hashlib.sha256(recipe.encode()).hexdigest()[:8]
        return Path(options.folder, f"{arm.name}-{digest}-{seed}")

    def train(self) -> None:
        options = self.options

        def one(job: tuple[int, Arm]) -> None:
            seed, arm = job
            print(f"training {arm.name}, seed {seed}", file=sys.stderr)
            run, limit = self.runs[arm][seed - 1], ("--total-minutes", options.minutes)
            fixed = ("--seed", seed, "--threads", options.threads)
            self.program.run("train", options.game, "--run", run, *limit, *fixed, *arm.arguments)

        # The arms take turns, so that a slow spell of the machine does not fall on one of them.
        with ThreadPoolExecutor(options.jobs) as pool:
            list(pool.map(one, itertools.product(range(1, options.seeds + 1), self.arms)))

    def _match(self, a: Path, b: Path) -> tuple[float, int]:
        options = self.options
        pace = ("--seconds", options.seconds) if options.seconds else ("--visits", options.visits)
        kept = a / f"against-{b.name}-{options.pairs}{pace[0]}-{pace[1]}.json"
        if not kept.exists():
            players = (f"{a}@latest", f"{b}@latest", "--game", options.game)
            seed = int(hashlib.sha256(f"{a.name} {b.name}".encode()).hexdigest()[:8], 16)
            rules = ("--pairs", options.pairs, *pace, "--seed", seed)
            kept.write_text(json.dumps(self.program.figures("match", *players, *rules)))
        played: dict[str, Any] = json.loads(kept.read_text())
        return played["points"], played["games"]

    def play(self) -> dict[Path, float]:
        """Each run meets every run of the first arm, and the other runs of its own seed."""
        players = [run for runs in self.runs.values() for run in runs]
        seed = {run: index for runs in self.runs.values() for index, run in enumerate(runs)}
        first = self.runs[self.arms[0]]
        pairs = [
            (a, b)
            for a, b in itertools.combinations(players, 2)
            if a in first or seed[a] == seed[b]
        ]
        print(f"playing {len(pairs)} matches", file=sys.stderr)
        return fit(players, {(a, b): self._match(a, b) for a, b in pairs})

    def report(self, ratings: dict[Path, float]) -> None:
        groups = [[ratings[run] for run in runs] for runs in self.runs.values()]
        zero, half = statistics.mean(groups[0]), half_interval(groups)
        print(f"Elo against {self.arms[0].name}, with 95% intervals from the spread of the seeds")
        for arm, group in zip(self.arms, groups, strict=True):
            seeds = " ".join(f"{rating - zero:+.0f}" for rating in group)
            lead = statistics.mean(group) - zero
            line = f"{arm.name:20} {lead:+5.0f} ± {half:<4.0f} seeds {seeds:20}"
            if positions := self.options.positions:
                marks = [
                    self.program.figures("score", f"{run}@latest", positions)
                    for run in self.runs[arm]
                ]
                for key in ("policy", "value"):
                    line += f" {key} {statistics.median(mark[key] for mark in marks):.1%}"
            print(line.rstrip())


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/ablate", description=__doc__)
    parser.add_argument("game")
    parser.add_argument(
        "arms",
        nargs="+",
        metavar="NAME:SETTINGS",
        help='such as "defaults:" and "wide:net=4x48 trainer.reuse=4"; the first is the zero',
    )
    parser.add_argument("--minutes", type=float, default=2.0, help="of each run")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=1, help="of each run")
    parser.add_argument("--jobs", type=int, default=1, help="runs that train at once")
    parser.add_argument("--pairs", type=int, default=100, help="of each match")
    parser.add_argument("--visits", type=int, default=16, help="of each move in the matches")
    parser.add_argument("--seconds", type=float, help="in place of visits, for nets of unlike size")
    parser.add_argument("--positions", help="solved positions to mark the raw nets on")
    parser.add_argument("--folder", default="runs/ablate", help="finished work here is reused")
    parser.add_argument("--programs", type=Path, default=BUILT, help="the folder of the programs")
    options = parser.parse_args()
    if len(set(options.arms)) < max(len(options.arms), 2) or options.seeds < 1:
        parser.error("give two or more different arms, and at least one seed")
    try:
        study = Study(options)
        study.train()
        study.report(study.play())
    except MeasureError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("interrupted. The same command goes on from here.")
