"""Fine-tunes a run's network on its own games in PyTorch, and lets it play the old one.

hexzero train hex:7 --minutes 1
python3 fine_tune.py runs/hex-7 tuned.safetensors
"""

import sys

import torch

from hexzero import Bot, Colour, Model, Position, read_games
from hexzero.torch import Net

run, output = sys.argv[1:]
old, games = Model.load(run), read_games(run)
board, policy, value = map(torch.from_numpy, (games.board, games.policy, games.value))

net = Net(old)
optimiser = torch.optim.Adam(net.parameters(), lr=1e-4)
for step in range(200):
    rows = torch.randint(len(board), (128,))
    logits, values = net(board[rows])
    # Plane 3 marks the empty cells, which are the legal moves.
    logits = logits.masked_fill(board[rows, 3] == 0, -1e4)
    loss = torch.nn.functional.cross_entropy(logits.flatten(1), policy[rows].flatten(1))
    loss = loss + torch.nn.functional.mse_loss(values, value[rows])
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    if step % 50 == 0:
        print(f"step {step}: loss {loss.item():.3f}")

new = net.to_model()
new.save(output)

position, bots = Position(new.game()), {Colour.Black: Bot(new), Colour.White: Bot(old)}
while not position.is_over():
    position.play(bots[position.to_move()].choose(position, 100).cell)
print(position)
print(f"{position.winner()} wins. The fine-tuned net was black.")
