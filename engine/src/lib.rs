//! Play for people and their tools: the GTP engine.
//!
//! This crate is internal to hexzero and its API may change in any release.

mod engine;
mod gtp;

pub use engine::{Engine, Move, Oracles, Swap};
pub use gtp::serve;
