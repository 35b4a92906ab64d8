"""Values on their way between Python and the native half."""

import operator
import sys
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ._native import Error

PLANES = 8


def floats(data: bytes, *shape: int) -> NDArray[np.float32]:
    return np.frombuffer(data, np.float32).reshape(shape).copy()


def planes(squares: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Turns `[..., rows, columns]`, with a bit for each plane, into `[..., 8, rows, columns]`."""
    return np.unpackbits(squares[..., None, :, :], axis=-3, bitorder="little")


def check_boards(shape: Sequence[int]) -> None:
    if len(shape) != 4 or shape[1] != PLANES:
        raise Error(f"boards have the shape [batch, {PLANES}, rows, columns], not {list(shape)}")


def count(name: str, number: int) -> int:
    if operator.index(number) < 1:
        raise Error(f"{name} is at least 1, not {number}")
    return min(number, sys.maxsize)


def check_type(name: str, value: object, wanted: type) -> None:
    if not isinstance(value, wanted):
        raise TypeError(f"{name} is a {wanted.__name__}, not {type(value).__name__}")
