"""Plays a game with an exported model and ONNX Runtime alone. docs/onnx.md defines the input.

hexzero export shipped:hex -o hex.onnx && python3 examples/play_onnx.py hex.onnx 9 9
"""

import sys

import numpy as np
import onnxruntime
from numpy.typing import NDArray

Grid = NDArray[np.int64]  # [row, column]: 0 is empty, 1 is Black, 2 is White
STEPS = [(-1, 0), (1, 0), (0, -1), (0, 1), (-1, 1), (1, -1)]


def sides(kind: str, stones: Grid, player: int) -> list[NDArray[np.bool_]]:
    row, column = np.indices(stones.shape)
    if kind == "y":
        return [row == 0, column == 0, row + column == row.max()]
    if player == 1:
        return [row == 0, row == row.max()]
    return [column == 0, column == column.max()] if kind == "hex" else []


def encode(kind: str, stones: Grid, mover: int) -> NDArray[np.float32]:
    none = np.zeros(stones.shape, bool)
    cells = np.indices(stones.shape).sum(axis=0) < len(stones) if kind == "y" else ~none
    own, other = (np.any([none, *sides(kind, stones, p)], axis=0) for p in (mover, 3 - mover))
    loop = none | (kind == "cylinder" and mover == 2)
    planes = [cells, stones == mover, stones == 3 - mover, stones == 0, own, other, loop, none]
    board = (np.stack(planes) & cells).astype(np.float32)
    return board.transpose(0, 2, 1) if kind == "hex" and mover == 2 else board


def has_won(kind: str, stones: Grid, row: int, column: int) -> bool:
    # The cylinder is unrolled, so a ring reaches one stone in two different columns.
    player, (rows, columns) = int(stones[row, column]), stones.shape
    group, stack = {(row, column): column}, [(row, column)]
    while stack:
        here = stack.pop()
        for r, c in ((here[0] + down, here[1] + across) for down, across in STEPS):
            cell = (r, c % columns if kind == "cylinder" else c)
            if 0 <= r < rows and 0 <= cell[1] < columns and stones[cell] == player:
                if cell not in group:
                    stack.append((r, c))
                if group.setdefault(cell, c) != c and player == 2:
                    return True
    wanted = sides(kind, stones, player)
    return bool(wanted) and all(any(side[cell] for cell in group) for side in wanted)


def main(path: str, columns: str, rows: str) -> None:
    session = onnxruntime.InferenceSession(path)
    kind = session.get_modelmeta().custom_metadata_map["game"].split(":")[0]
    stones, mover = np.zeros((int(rows), int(columns)), np.int64), 1
    while True:
        board = encode(kind, stones, mover)
        policy, _value = session.run(["policy", "value"], {"board": board[None]})
        legal = np.where(board[3] == 1, policy[0], -np.inf)
        legal = legal.T if kind == "hex" and mover == 2 else legal
        row, column = divmod(int(legal.argmax()), int(columns))
        stones[row, column] = mover
        print(f"{chr(ord('a') + column)}{row + 1}", end=" ")
        if has_won(kind, stones, row, column):
            print("\nblack wins" if mover == 1 else "\nwhite wins")
            return
        mover = 3 - mover


if __name__ == "__main__":
    main(*sys.argv[1:])
