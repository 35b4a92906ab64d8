//! The file format of games.

use std::ops::AddAssign;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{Envelope, GameRecord};

const FILE: Envelope = Envelope { magic: b"HXZGAMES", version: 1, what: "a shard of games" };

/// Counts of self-play.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    /// Finished games.
    pub games: u64,
    /// Their searched moves.
    pub positions: u64,
    /// Forward passes.
    pub evaluations: u64,
    /// The multiply-accumulates of those. A GPU passes 2^64 within days.
    pub macs: u128,
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Totals) {
        self.games += other.games;
        self.positions += other.positions;
        self.evaluations += other.evaluations;
        self.macs += other.macs;
    }
}

/// Some games of one worker.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    /// All that the worker has stored, this shard included. Counts so outlive pruned shards.
    pub totals: Totals,
    /// The games, oldest first.
    pub games: Vec<GameRecord>,
}

impl Shard {
    /// The shard as a file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        FILE.seal(self)
    }

    /// Reads a shard's file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Shard> {
        FILE.open(bytes)
    }
}
