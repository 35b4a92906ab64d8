//! Internal to hexzero: the GTP engine.
