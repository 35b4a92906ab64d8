"""Positions, and the bot that chooses moves in them."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from . import _native, _values
from ._model import Model


class Colour(str, Enum):
    """A player. Black moves first. Each equals its name in small letters."""

    Black = "black"
    White = "white"

    def __str__(self) -> str:
        return self.value


class Position:
    """A board with its stones and the player to move. It prints as a diagram."""

    def __init__(self, game: str) -> None:
        """The start of a game, such as "hex:9"."""
        self._inner = _native.Position(game)

    def play(self, cell: str) -> None:
        """Plays a cell, such as "c4", for the player to move. An illegal move changes nothing."""
        self._inner.play(cell)

    def legal_moves(self) -> list[str]:
        """The cells that may be played. There are none once the game is over."""
        return self._inner.legal_moves()

    def to_move(self) -> Colour:
        """The player to move."""
        return list(Colour)[self._inner.to_move()]

    def is_over(self) -> bool:
        """Whether the game is over by its rules."""
        return self._inner.is_over()

    def winner(self) -> Colour | None:
        """The winner. There is none during the game, or after a draw."""
        winner = self._inner.winner()
        return None if winner is None else list(Colour)[winner]

    def planes(self) -> NDArray[np.uint8]:
        """The network's input, `[8, rows, columns]`, as the player to move sees the board."""
        rows, columns, squares = self._inner.squares()
        return _values.planes(np.frombuffer(squares, np.uint8).reshape(rows, columns))

    def cells(self) -> list[str | None]:
        """The name of the cell on each square of `planes`, row by row, where there is one."""
        return self._inner.cells()

    def __str__(self) -> str:
        return self._inner.diagram()

    def __copy__(self) -> Position:
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), _inner=self._inner.copy())
        return copy

    def __deepcopy__(self, _memo: object) -> Position:
        return self.__copy__()


@dataclass(frozen=True)
class Choice:
    """A move that a bot has chosen, and the chance from 0 to 1 that its player wins."""

    cell: str
    win_rate: float


class Bot:
    """A model with a search, on the calling thread. It reuses its search from move to move."""

    def __init__(self, model: Model) -> None:
        _values.check_type("model", model, Model)
        self._inner = _native.Bot(model._inner)

    def choose(self, position: Position, visits: int) -> Choice:
        """Its move after at most `visits` evaluations. Other Python threads run meanwhile."""
        _values.check_type("position", position, Position)
        return Choice(*self._inner.choose(position._inner, _values.count("visits", visits)))
