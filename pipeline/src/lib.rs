//! Internal to hexzero: the loop that joins self-play, trainer and evaluator.
