"""Play, evaluate and fine-tune hexzero's networks. It needs no libtorch.

Games and cells have the names of the command line, such as "hex:9" and "c4". The names in
`__all__`, and `hexzero.torch.Net`, keep working in later releases.
"""

from ._games import Games, read_games
from ._model import Model
from ._native import Error
from ._play import Bot, Choice, Colour, Position

__all__ = ["Bot", "Choice", "Colour", "Error", "Games", "Model", "Position", "read_games"]
