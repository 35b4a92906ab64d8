//! Writing a run to its store.

use std::collections::VecDeque;

use anyhow::Result;
use hexzero_model::{Model, Provenance, Weights};
use hexzero_store::{GameRecord, Ladder, Manifest, Metrics, Run, Shard, ShardKey, Totals};
use hexzero_trainer::{Checkpoint, TensorBoard, Trainer};

/// The name of the training process among the workers that store games.
const WORKER: &str = "trainer";
/// A shard is written early when it has this many positions.
const SHARD_POSITIONS: usize = 100_000;

/// The trainer's state at one step.
pub struct Snapshot {
    checkpoint: Checkpoint,
    weights: Weights,
    steps: u64,
}

impl Snapshot {
    pub fn of(trainer: &Trainer) -> Result<Snapshot> {
        // This fails if training has diverged, which leaves the last good checkpoint in place.
        let weights = trainer.weights()?;
        Ok(Snapshot { checkpoint: trainer.checkpoint()?, weights, steps: trainer.steps() })
    }
}

/// What the scribe is told.
pub enum Entry {
    Games(Vec<GameRecord>),
    Metrics(Metrics),
    Snapshot(Box<Snapshot>),
    /// The evaluator's records, and the weights that it has just promoted.
    Ladder(Ladder, Option<Weights>),
}

/// The run's time, and its self-play evaluations, when an entry is written.
#[derive(Clone, Copy)]
pub struct Moment {
    pub seconds: f64,
    pub evaluations: u64,
}

/// The one writer of a run.
pub struct Scribe {
    run: Run,
    pub manifest: Manifest,
    /// The multiply-accumulates of one forward pass.
    macs: u128,
    /// What the run has made, stored or pending.
    totals: Totals,
    pending: Vec<GameRecord>,
    pending_positions: usize,
    shards: VecDeque<ShardKey>,
    byte_limit: u64,
    metrics: Vec<Metrics>,
    curves: Option<TensorBoard>,
}

impl Scribe {
    pub fn new(run: Run, manifest: Manifest, macs: u128, megabytes: u64) -> Result<Scribe> {
        let shards: VecDeque<_> =
            run.shards()?.into_iter().filter(|s| s.worker == WORKER).collect();
        Ok(Scribe {
            totals: run.totals()?,
            run,
            manifest,
            macs,
            pending: Vec::new(),
            pending_positions: 0,
            shards,
            byte_limit: megabytes * 1_000_000,
            metrics: Vec::new(),
            curves: None,
        })
    }

    /// Starts TensorBoard's curves from the stored metrics.
    pub fn open_curves(&mut self, say: &dyn Fn(String)) {
        let (run, checkpoint) = (&self.run, self.manifest.checkpoint.unwrap_or(0));
        let folder = run.folder().join("tensorboard");
        let curves = run.metrics(checkpoint).and_then(|old| TensorBoard::rebuild(&folder, &old));
        self.curves = curves.inspect_err(|error| say(no_curves(error))).ok();
    }

    pub fn write(&mut self, entry: Entry, now: Moment, say: &dyn Fn(String)) -> Result<()> {
        self.manifest.seconds = now.seconds;
        let evaluations = now.evaluations - self.totals.evaluations;
        self.totals.evaluations += evaluations;
        self.totals.macs += u128::from(evaluations) * self.macs;
        match entry {
            Entry::Games(games) => self.add_games(games),
            Entry::Metrics(metrics) => {
                let curves = self.curves.as_mut();
                if let Some(Err(error)) = curves.map(|c| c.add(std::slice::from_ref(&metrics))) {
                    say(no_curves(&error));
                    self.curves = None;
                }
                self.metrics.push(metrics);
                Ok(())
            }
            Entry::Snapshot(snapshot) => self.save(*snapshot),
            Entry::Ladder(ladder, promoted) => {
                if let (Some(weights), Some(record)) = (promoted, ladder.models.last()) {
                    self.run.put_model(ladder.models.len(), self.model(weights, record.steps)?)?;
                }
                self.manifest.ladder = ladder;
                self.commit()
            }
        }
    }

    /// Makes what has been written the run's state.
    pub fn commit(&mut self) -> Result<()> {
        self.run.commit(&mut self.manifest)
    }

    fn add_games(&mut self, games: Vec<GameRecord>) -> Result<()> {
        let positions: usize = games.iter().map(|game| game.turns.len()).sum();
        self.totals.games += games.len() as u64;
        self.totals.positions += positions as u64;
        self.pending_positions += positions;
        self.pending.extend(games);
        if self.pending_positions >= SHARD_POSITIONS { self.store_games() } else { Ok(()) }
    }

    fn store_games(&mut self) -> Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        self.pending_positions = 0;
        let shard = Shard { totals: self.totals, games: std::mem::take(&mut self.pending) };
        let number = self.shards.back().map_or(1, |newest| newest.number + 1);
        self.shards.push_back(self.run.put_shard(WORKER, number, &shard)?);
        let mut bytes: u64 = self.shards.iter().map(|shard| shard.bytes).sum();
        // The newest shard always stays, since it holds the totals.
        while bytes > self.byte_limit && self.shards.len() > 1 {
            self.run.delete_shard(&self.shards[0])?;
            bytes -= self.shards.pop_front().map_or(0, |oldest| oldest.bytes);
        }
        Ok(())
    }

    fn save(&mut self, Snapshot { checkpoint, weights, steps }: Snapshot) -> Result<()> {
        self.store_games()?;
        let number = self.manifest.checkpoint.map_or(1, |newest| newest + 1);
        self.run.put_checkpoint(number, checkpoint.to_bytes()?, self.model(weights, steps)?)?;
        self.run.put_metrics(number, std::mem::take(&mut self.metrics))?;
        self.manifest.checkpoint = Some(number);
        self.manifest.steps = steps;
        self.commit()
    }

    fn model(&self, weights: Weights, steps: u64) -> Result<Vec<u8>> {
        let provenance = Provenance {
            program: concat!("hexzero ", env!("CARGO_PKG_VERSION")).into(),
            seed: self.manifest.seed,
            games: self.totals.games,
            steps,
            seconds: self.manifest.seconds,
            self_play_macs: self.totals.macs,
        };
        Model { game: self.manifest.game, weights, provenance }.to_bytes()
    }
}

fn no_curves(error: &anyhow::Error) -> String {
    format!("warning: training goes on without TensorBoard's curves: {error:#}")
}
