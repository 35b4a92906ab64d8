"""A run's games, as arrays to learn from."""

from __future__ import annotations

import os
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from . import _native, _values


@dataclass(frozen=True, eq=False)
class Games:
    """One row for each searched move, in the order of play, as the player to move saw the board."""

    board: NDArray[np.uint8]
    """The network's input, `[rows, 8, board rows, board columns]`."""
    policy: NDArray[np.float32]
    """The search's probability of each square, `[rows, board rows, board columns]`."""
    value: NDArray[np.float32]
    """The trainer's value target, from -1 to 1. It averages later searches with the result."""
    result: NDArray[np.float32]
    """1 if the player to move went on to win, -1 if they lost, and 0 in a draw."""
    number: NDArray[np.int64]
    """The row's game, counted from 0."""


def read_games(
    run: str | os.PathLike[str], *, game: str | None = None, limit: int = 10_000
) -> Games:
    """The newest `limit` games that a run played on its own board, or on that of `game`."""
    found = _native.read_games(os.fspath(run), game, _values.count("limit", limit))
    rows, columns, data, targets, numbers = found
    grids = np.frombuffer(data, np.uint8).reshape(len(numbers), 2, rows, columns)
    # A run stores the square roots of the probabilities.
    policy = np.square(grids[:, 1], dtype=np.float32)
    policy /= policy.sum((1, 2), keepdims=True).clip(1)
    value, result = _values.floats(targets, len(numbers), 2).T.copy()
    return Games(_values.planes(grids[:, 0]), policy, value, result, np.array(numbers, np.int64))
