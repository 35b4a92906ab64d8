//! Self-play: openings, and many games at once on one thread.
//!
//! This crate is internal to hexzero and its API may change in any release.

mod curriculum;
mod feed;
mod game;
mod mix;
pub mod opening;
mod player;

use serde::Deserialize;

pub use curriculum::Curriculum;
pub use feed::{Feed, NativeFeed};
pub use game::would_resign_wrongly;
pub use mix::{Harvest, Mix, PausedMix};
pub use player::SelfPlay;

/// How games are played. `configs/defaults.toml` documents each field.
#[derive(Clone, Copy, Debug, Deserialize)]
#[allow(missing_docs)]
pub struct Settings {
    pub simulations: usize,
    pub decided_simulations: usize,
    pub decided_value: f32,
    pub decided_moves: usize,
    pub resign_share: f64,
    pub openings: opening::Settings,
}
