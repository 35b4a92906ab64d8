//! The keys of a run.
//!
//! ```text
//! manifests/N.json            the run's state; the highest N counts
//! games/WORKER/N.shard        each worker numbers its own shards
//! checkpoints/N.safetensors   the trainer's state
//! weights/N.safetensors       that checkpoint's weights, as a model file
//! models/N.safetensors        the Nth promoted model
//! metrics/N.json              the curves since the file before
//! ```

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::blobs::Blobs;
use crate::metrics::MetricsFile;
use crate::{GameRecord, Manifest, Metrics, Shard, Totals, manifest, metrics};

const LOCK: &str = "lock";
/// The manifests and checkpoints that are kept. A reader may still be opening the older one.
const KEPT: u64 = 2;

/// A run's store.
#[derive(Clone)]
pub struct Run {
    folder: PathBuf,
    blobs: Blobs,
}

/// The right to train a run. The system gives it up when its process ends.
pub struct Lock(#[allow(dead_code, reason = "closing the file unlocks it")] File);

/// Where a shard is stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShardKey {
    /// The worker that wrote it.
    pub worker: String,
    /// Its place among that worker's shards.
    pub number: u64,
    /// Its size.
    pub bytes: u64,
}

fn key(folder: &str, number: u64, extension: &str) -> String {
    format!("{folder}/{number:08}.{extension}")
}

fn shard_key(worker: &str, number: u64) -> String {
    key(&format!("games/{worker}"), number, "shard")
}

/// The folder and number of a key that ends in `.extension`.
fn parse<'a>(key: &'a str, extension: &str) -> Option<(&'a str, u64)> {
    let (folder, name) = key.strip_suffix(extension)?.strip_suffix('.')?.rsplit_once('/')?;
    Some((folder, name.parse().ok()?))
}

impl Run {
    /// The run in a folder, and its state.
    pub fn open(folder: &Path) -> Result<(Run, Manifest)> {
        Run::find(folder)?.with_context(|| {
            format!("{} is not a run: give the folder that `hexzero train` wrote", folder.display())
        })
    }

    /// The run in a folder, if there is one.
    pub fn find(folder: &Path) -> Result<Option<(Run, Manifest)>> {
        if !folder.join("manifests").is_dir() {
            return Ok(None);
        }
        let run = Run { folder: folder.to_owned(), blobs: Blobs::local(folder)? };
        Ok(run.manifest()?.map(|manifest| (run, manifest)))
    }

    /// Takes a folder for training, and makes it if need be. It must be empty or hold a run.
    pub fn claim(folder: &Path) -> Result<(Run, Lock)> {
        let name = folder.display();
        let unusable = || format!("cannot write to {name}: choose another folder with --run");
        std::fs::create_dir_all(folder).with_context(unusable)?;
        let is_ours = [LOCK, "manifests"].iter().any(|entry| folder.join(entry).exists());
        ensure!(
            is_ours || folder.read_dir().with_context(unusable)?.next().is_none(),
            "{name} holds files that are not a run: choose an empty folder with --run"
        );
        let file = File::create(folder.join(LOCK)).with_context(unusable)?;
        // `is_training` holds the lock for an instant, which must not turn a trainer away.
        for _ in 0..10 {
            match file.try_lock() {
                Ok(()) => {
                    let run = Run { folder: folder.to_owned(), blobs: Blobs::local(folder)? };
                    return Ok((run, Lock(file)));
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
                Err(TryLockError::Error(error)) => return Err(error).with_context(unusable),
            }
        }
        bail!(
            "{name} is in use by another `hexzero train`: stop that one, or choose another folder with --run"
        )
    }

    /// The run's folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether a process holds the run's [`Lock`].
    pub fn is_training(&self) -> bool {
        File::open(self.folder.join(LOCK))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    fn read<T>(&self, key: &str, decode: impl FnOnce(Vec<u8>) -> Result<T>) -> Result<T> {
        let decoded = self.blobs.get(key).and_then(decode);
        decoded.with_context(|| format!("cannot read {}", self.folder.join(key).display()))
    }

    fn write(&self, key: &str, bytes: Vec<u8>) -> Result<()> {
        let path = self.folder.join(key);
        self.blobs.put(key, bytes).with_context(|| format!("cannot write {}", path.display()))
    }

    /// Writes a key that only a manifest gives meaning to. One that exists already was left by a
    /// trainer that died before its manifest.
    fn write_unclaimed(&self, key: &str, bytes: Vec<u8>) -> Result<()> {
        self.blobs.delete(key)?;
        self.write(key, bytes)
    }

    fn numbers(&self, folder: &str, extension: &str) -> Result<Vec<u64>> {
        let keys = self.blobs.list(folder)?;
        Ok(keys.iter().filter_map(|(key, _)| Some(parse(key, extension)?.1)).collect())
    }

    /// The newest manifest.
    pub fn manifest(&self) -> Result<Option<Manifest>> {
        let newest = self.numbers("manifests", "json")?.into_iter().max();
        let decode = |bytes: Vec<u8>| crate::from_versioned_json(&bytes, manifest::VERSION);
        newest.map(|number| self.read(&key("manifests", number, "json"), decode)).transpose()
    }

    /// Makes `manifest` the run's state, and deletes what is then out of date.
    pub fn commit(&self, manifest: &mut Manifest) -> Result<()> {
        manifest.number += 1;
        self.write(
            &key("manifests", manifest.number, "json"),
            serde_json::to_vec_pretty(manifest)?,
        )?;
        let checkpoint = manifest.checkpoint.unwrap_or(0);
        for (folder, extension, newest) in [
            ("manifests", "json", manifest.number),
            ("checkpoints", "safetensors", checkpoint),
            ("weights", "safetensors", checkpoint),
        ] {
            for number in self.numbers(folder, extension)? {
                if number + KEPT <= newest {
                    self.blobs.delete(&key(folder, number, extension))?;
                }
            }
        }
        Ok(())
    }

    /// Stores the trainer's state and its weights. They count once a manifest names them.
    pub fn put_checkpoint(&self, number: u64, state: Vec<u8>, weights: Vec<u8>) -> Result<()> {
        self.write_unclaimed(&key("checkpoints", number, "safetensors"), state)?;
        self.write_unclaimed(&key("weights", number, "safetensors"), weights)
    }

    /// Reads the trainer's state in a checkpoint.
    pub fn checkpoint<T>(&self, number: u64, decode: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        self.read(&key("checkpoints", number, "safetensors"), |bytes| decode(&bytes))
    }

    /// Reads the model file of a checkpoint.
    pub fn weights<T>(&self, number: u64, decode: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        self.read(&key("weights", number, "safetensors"), |bytes| decode(&bytes))
    }

    /// Stores a promoted model's file. It counts once a manifest's ladder holds it.
    pub fn put_model(&self, number: usize, bytes: Vec<u8>) -> Result<()> {
        self.write_unclaimed(&key("models", number as u64, "safetensors"), bytes)
    }

    /// Reads the file of a promoted model. The first is number 1.
    pub fn model<T>(&self, number: usize, decode: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        self.read(&key("models", number as u64, "safetensors"), |bytes| decode(&bytes))
    }

    /// Stores a worker's next shard.
    pub fn put_shard(&self, worker: &str, number: u64, shard: &Shard) -> Result<ShardKey> {
        let encoded = shard.to_bytes()?;
        let bytes = encoded.len() as u64;
        self.write(&shard_key(worker, number), encoded)?;
        Ok(ShardKey { worker: worker.to_owned(), number, bytes })
    }

    /// Every shard, by worker and then oldest first.
    pub fn shards(&self) -> Result<Vec<ShardKey>> {
        let shard = |(key, bytes): &(String, u64)| {
            let (folder, number) = parse(key, "shard")?;
            Some(ShardKey {
                worker: folder.strip_prefix("games/")?.to_owned(),
                number,
                bytes: *bytes,
            })
        };
        Ok(self.blobs.list("games")?.iter().filter_map(shard).collect())
    }

    /// Reads a shard.
    pub fn shard(&self, shard: &ShardKey) -> Result<Shard> {
        self.read(&shard_key(&shard.worker, shard.number), |bytes| Shard::from_bytes(&bytes))
    }

    /// The newest games of the workers, the newest first.
    pub fn recent_games(&self, count: usize) -> Result<Vec<GameRecord>> {
        let mut games = Vec::new();
        for key in self.shards()?.iter().rev() {
            if games.len() >= count {
                break;
            }
            games.extend(self.shard(key)?.games.into_iter().rev());
        }
        games.truncate(count);
        Ok(games)
    }

    /// Deletes a shard. A worker's newest must stay, since it holds the totals.
    pub fn delete_shard(&self, shard: &ShardKey) -> Result<()> {
        self.blobs.delete(&shard_key(&shard.worker, shard.number))
    }

    /// All the self-play that was ever stored.
    pub fn totals(&self) -> Result<Totals> {
        let mut totals = Totals::default();
        for shards in self.shards()?.chunk_by(|a, b| a.worker == b.worker) {
            totals += self.shard(&shards[shards.len() - 1])?.totals;
        }
        Ok(totals)
    }

    /// Stores the newest points of the curves, under the number of the checkpoint that they end at.
    pub fn put_metrics(&self, checkpoint: u64, points: Vec<Metrics>) -> Result<()> {
        let file = MetricsFile { version: metrics::VERSION, points };
        self.write_unclaimed(&key("metrics", checkpoint, "json"), serde_json::to_vec(&file)?)
    }

    /// The points of the curves, up to a checkpoint.
    pub fn metrics(&self, checkpoint: u64) -> Result<Vec<Metrics>> {
        let mut points = Vec::new();
        for number in self.numbers("metrics", "json")?.into_iter().filter(|&n| n <= checkpoint) {
            let decode = |bytes: Vec<u8>| crate::from_versioned_json(&bytes, metrics::VERSION);
            let file: MetricsFile = self.read(&key("metrics", number, "json"), decode)?;
            points.extend(file.points);
        }
        Ok(points)
    }
}
