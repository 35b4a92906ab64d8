//! Internal to hexzero: replay window, losses, optimiser and checkpoints.
