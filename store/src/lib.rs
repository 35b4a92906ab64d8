//! Internal to hexzero: what a run keeps.
