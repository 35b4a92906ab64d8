//! Writing a run to its store, in an order that leaves it whole if the process is killed.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use hexzero_model::{Model, Provenance, Sizes, Weights};
use hexzero_store::{Delivery, Ladder, Lock, Manifest, Metrics, Run, Shard, ShardKey, Totals};
use hexzero_trainer::TensorBoard;

use super::Context;
use super::store::{Games, Snapshot};

/// A shard is written early when its policies take this many bytes.
const SHARD_BYTES: usize = 20_000_000;

/// The one writer of a run.
pub struct Writer<'a> {
    context: Context<'a>,
    run: &'a Run,
    lock: &'a Lock,
    manifest: Manifest,
    provenance: Provenance,
    /// The next shard so far, and the bytes of its policies.
    pending: (Shard, usize),
    shards: VecDeque<ShardKey>,
    metrics: Vec<Metrics>,
    curves: Option<TensorBoard>,
}

impl<'a> Writer<'a> {
    pub fn new(context: Context<'a>) -> Result<Writer<'a>> {
        let Context { plan, lock, front, .. } = context;
        let mut manifest = plan.manifest.clone();
        manifest.finished = false;
        // Starting the run has already warned of any of these that are damaged.
        let init = plan.run.init(&manifest, &drop)?;
        let newest = plan.run.newest_weights(&manifest, &drop)?;
        let trained = newest.as_ref().filter(|model| model.provenance.games > 0).or(init.as_ref());
        Ok(Writer {
            provenance: Provenance {
                program: concat!("hexzero ", env!("CARGO_PKG_VERSION")).into(),
                command: plan.command.clone(),
                hardware: plan.hardware()?,
                seed: manifest.seed,
                sizes: trained.map(Model::sizes),
                earlier_commands: newest.map_or(Vec::new(), |model| {
                    model.provenance.into_commands_before(&plan.command)
                }),
                earlier: init.map_or(Vec::new(), |model| model.provenance.into_lineage()),
                ..Provenance::default()
            },
            pending: (shard_after(manifest.totals, &plan.taken), 0),
            shards: plan.run.shards()?.into(),
            metrics: Vec::new(),
            curves: open_curves(&plan.run, &manifest).map_err(|e| front.say(no_curves(&e))).ok(),
            context,
            run: &plan.run,
            lock,
            manifest,
        })
    }

    pub fn ladder(&self) -> &Ladder {
        &self.manifest.ladder
    }

    /// Gives the next manifest its word on what the run waits for.
    pub fn set_waiting_for(&mut self, what: &str) {
        what.clone_into(&mut self.manifest.waiting_for);
    }

    pub fn add_games(&mut self, Games { harvest, deliveries }: Games) -> Result<()> {
        for game in harvest.games.iter().map(|record| record.game) {
            let sizes = self.provenance.sizes.unwrap_or(Sizes::of(game));
            self.provenance.sizes = Some(sizes.with(game));
        }
        let (shard, bytes) = &mut self.pending;
        *bytes += harvest.games.iter().map(|game| game.policies.len() + 100).sum::<usize>();
        shard.totals += harvest.totals;
        shard.games.extend(harvest.games);
        shard.deliveries.extend(deliveries);
        if *bytes >= SHARD_BYTES { self.store_games() } else { Ok(()) }
    }

    pub fn add_metrics(&mut self, metrics: Metrics) {
        if let Some(curves) = &mut self.curves
            && let Err(error) = curves.add(std::slice::from_ref(&metrics))
        {
            self.context.front.say(no_curves(&error));
            self.curves = None;
        }
        self.metrics.push(metrics);
    }

    pub fn save(&mut self, snapshot: Snapshot) -> Result<()> {
        let Snapshot { checkpoint, weights, steps, sizes_progress } = snapshot;
        let seconds = self.context.schedule.seconds();
        self.store_games()?;
        self.lock.check()?;
        let number = self.manifest.checkpoint.map_or(1, |newest| newest + 1);
        let model = self.model(weights, steps, seconds);
        self.run.put_checkpoint(number, checkpoint.to_bytes()?, model.to_bytes()?)?;
        self.run.put_metrics(number, std::mem::take(&mut self.metrics))?;
        self.manifest.checkpoint = Some(number);
        (self.manifest.steps, self.manifest.seconds) = (steps, seconds);
        self.manifest.sizes_progress = sizes_progress;
        self.commit()
    }

    pub fn save_ladder(&mut self, ladder: Ladder, promoted: Option<Arc<Weights>>) -> Result<()> {
        if let (Some(weights), Some(record)) = (promoted, ladder.models.last()) {
            self.lock.check()?;
            let seconds = self.context.schedule.seconds();
            let model = self.model(Arc::unwrap_or_clone(weights), record.steps, seconds);
            self.run.put_model(ladder.models.len(), &model)?;
        }
        self.manifest.ladder = ladder;
        self.commit()
    }

    /// Records that the command has ended, and whether it reached its limit.
    pub fn close(&mut self, finished: bool) -> Result<()> {
        self.manifest.finished = finished;
        self.manifest.seconds = self.context.schedule.seconds();
        self.commit()
    }

    /// Makes what has been written the run's state.
    fn commit(&mut self) -> Result<()> {
        self.lock.check()?;
        self.run.commit(&mut self.manifest)
    }

    fn store_games(&mut self) -> Result<()> {
        let (shard, bytes) = &mut self.pending;
        if shard.games.is_empty() {
            return Ok(());
        }
        self.lock.check()?;
        self.shards.push_back(self.run.put_shard(self.manifest.shard + 1, shard)?);
        (self.manifest.shard, self.manifest.totals) = (self.manifest.shard + 1, shard.totals);
        (*shard, *bytes) = (shard_after(shard.totals, &shard.deliveries), 0);
        let limit = self.context.plan.settings.store.megabytes * 1_000_000;
        let mut bytes: u64 = self.shards.iter().map(|shard| shard.bytes).sum();
        // The newest shard always stays, since it holds the totals.
        while bytes > limit && self.shards.len() > 1 {
            self.run.delete_shard(self.shards[0])?;
            bytes -= self.shards.pop_front().map_or(0, |oldest| oldest.bytes);
        }
        Ok(())
    }

    fn model(&self, weights: Weights, steps: u64, seconds: f64) -> Model {
        let totals = self.pending.0.totals;
        let provenance = Provenance {
            games: totals.games,
            steps,
            seconds,
            self_play_macs: totals.macs,
            positions: Some(totals.positions + self.manifest.inherited.unwrap_or(0)),
            ..self.provenance.clone()
        };
        Model { game: self.manifest.game, weights, provenance }
    }
}

/// Starts TensorBoard's curves from the stored metrics. Those of a remote run go to a folder that
/// is named after it, under `runs/`.
fn open_curves(run: &Run, manifest: &Manifest) -> Result<TensorBoard> {
    let local = || std::path::Path::new("runs").join(run.to_string().replace(['/', ':'], "-"));
    let folder = run.folder().map_or_else(local, Into::into).join("tensorboard");
    TensorBoard::rebuild(&folder, &run.metrics(manifest.checkpoint.unwrap_or(0))?)
}

/// A shard with no games yet, to follow one with these totals and deliveries.
fn shard_after(totals: Totals, deliveries: &[String]) -> Shard {
    Shard { totals, deliveries: Delivery::last_of_each(deliveries), games: Vec::new() }
}

fn no_curves(error: &anyhow::Error) -> String {
    format!("warning: training goes on without TensorBoard's curves: {error:#}")
}
