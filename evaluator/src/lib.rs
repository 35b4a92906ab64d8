//! Internal to hexzero: matches, the sequential test, ratings and scoring.
