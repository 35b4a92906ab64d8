//! Internal to hexzero: openings and self-play games.
