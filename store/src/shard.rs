//! The file format of games.
//!
//! A shard is the magic, a little-endian u32 version, and one zstd frame with a checksum. The frame
//! holds the fields of [`Shard`] in postcard's encoding.

use std::io::{Read, Write};
use std::ops::AddAssign;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::GameRecord;

const MAGIC: &[u8; 8] = b"HXZGAMES";
const VERSION: u32 = 1;
/// Writers stay far below this, so a frame that grows past it is not one of ours.
const MAX_BYTES: u64 = 1 << 28;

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
    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut encoder = zstd::Encoder::new([&MAGIC[..], &VERSION.to_le_bytes()].concat(), 1)?;
        encoder.include_checksum(true)?;
        encoder.write_all(&postcard::to_stdvec(self)?)?;
        Ok(encoder.finish()?)
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Shard> {
        let rest = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk);
        let (version, frame) = rest.context("it is not a shard of games")?;
        crate::check_version(u32::from_le_bytes(*version), VERSION)?;
        let mut plain = Vec::new();
        zstd::Decoder::new(frame)?
            .take(MAX_BYTES)
            .read_to_end(&mut plain)
            .context("it is damaged")?;
        ensure!((plain.len() as u64) < MAX_BYTES, "it holds more than {MAX_BYTES} bytes");
        postcard::from_bytes(&plain).context("it is damaged")
    }
}
