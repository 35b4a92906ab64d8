//! What a run keeps: its games, its manifest, and the keys of everything else.
//!
//! This crate is internal to hexzero and its API may change in any release.

mod blobs;
mod envelope;
mod manifest;
mod metrics;
mod record;
mod run;
mod shard;

pub use envelope::Envelope;
pub use manifest::{Ladder, Manifest, MatchResult, Promotion};
pub use metrics::Metrics;
pub use record::{GameRecord, Turn};
pub use run::{Lock, Run, ShardKey};
pub use shard::{Shard, Totals};

/// Refuses a format that this program does not know.
fn check_version(found: u32, known: u32) -> anyhow::Result<()> {
    anyhow::ensure!(
        found <= known,
        "it was written by a newer hexzero (format version {found}): upgrade hexzero"
    );
    Ok(())
}

/// Reads a JSON document whose `version` field says how to read the rest.
fn from_versioned_json<T: serde::de::DeserializeOwned>(
    bytes: &[u8],
    known: u32,
) -> anyhow::Result<T> {
    #[derive(serde::Deserialize)]
    struct Header {
        version: u32,
    }
    check_version(serde_json::from_slice::<Header>(bytes)?.version, known)?;
    Ok(serde_json::from_slice(bytes)?)
}
