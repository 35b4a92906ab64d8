//! The trainer's job in a run: taking games, stepping, and handing out weights and checkpoints.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam::channel::{Receiver, Sender};
use hexzero_store::{GameRecord, Metrics};
use hexzero_trainer::{Losses, Trainer};

use super::hub::Hub;
use super::plan::Plan;
use super::scribe::{Entry, Snapshot};
use crate::feed::Feed;

/// Self-play waits when this many steps are due, and goes on at a quarter of it.
const BACKLOG: u64 = 64;
/// The steps between two points of the curves: a share of all the steps, within bounds.
const METRICS_SHARE: u64 = 50;
const METRICS_STEPS: (u64, u64) = (32, 2000);
/// Games go to the scribe in bundles of this many.
const BUNDLE: usize = 64;

pub struct Learning<'a> {
    trainer: Trainer,
    /// Where the newest weights go, if self-play follows them.
    feed: Option<&'a Feed>,
    games: Receiver<Vec<GameRecord>>,
    unsent: Vec<GameRecord>,
    publish_steps: u64,
    next_metrics: u64,
    checkpoint_gap: Duration,
    last_checkpoint: Instant,
    /// The trainer's threads while self-play runs, while it waits, and now.
    threads: (usize, usize, usize),
}

impl<'a> Learning<'a> {
    pub fn new(
        plan: &Plan,
        trainer: Trainer,
        feed: Option<&'a Feed>,
        games: Receiver<Vec<GameRecord>>,
    ) -> Result<Learning<'a>> {
        Ok(Learning {
            next_metrics: next_metrics(trainer.steps()),
            trainer,
            feed,
            games,
            unsent: Vec::new(),
            publish_steps: plan.settings.get("trainer.publish_steps")?,
            checkpoint_gap: Duration::from_secs_f64(plan.settings.get("store.checkpoint_seconds")?),
            last_checkpoint: Instant::now(),
            threads: ((plan.threads / 2).max(1), plan.threads, 0),
        })
    }

    /// Takes the new games, and one step if one is due. Returns whether it stepped. It ends the
    /// run at its limit.
    pub fn work(&mut self, hub: &Hub, scribe: &Sender<Entry>) -> Result<bool> {
        self.take_games(hub);
        if self.unsent.len() >= BUNDLE {
            scribe.send(self.games_entry())?;
        }
        if self.last_checkpoint.elapsed() >= self.checkpoint_gap {
            scribe.send(self.games_entry())?;
            scribe.send(self.snapshot()?)?;
            self.last_checkpoint = Instant::now();
        }
        let (progress, due) = (hub.progress(), self.trainer.steps_due());
        if progress >= 1.0 {
            hub.end();
            return Ok(true);
        }
        let behind = due > if hub.trainer_is_behind() { BACKLOG / 4 } else { BACKLOG };
        hub.set_trainer_behind(behind);
        if due == 0 {
            return Ok(false);
        }
        self.use_threads(behind);
        self.trainer.step(progress)?;
        let steps = self.trainer.steps();
        hub.steps.set(steps);
        if steps.is_multiple_of(self.publish_steps) {
            let weights = Arc::new(self.trainer.weights()?);
            self.feed.map_or(Ok(()), |feed| feed.publish(&weights))?;
            hub.news().weights = (weights, steps);
        }
        if steps >= self.next_metrics {
            self.next_metrics = next_metrics(steps);
            if let Some(metrics) = self.metrics(hub)? {
                scribe.send(metrics)?;
            }
        }
        Ok(true)
    }

    /// Stores what is left once self-play has stopped.
    pub fn finish(&mut self, hub: &Hub, store: &mut dyn FnMut(Entry) -> Result<()>) -> Result<()> {
        self.take_games(hub);
        store(self.games_entry())?;
        self.metrics(hub)?.map_or(Ok(()), &mut *store)?;
        store(self.snapshot()?)?;
        hub.news().weights = (Arc::new(self.trainer.weights()?), self.trainer.steps());
        Ok(())
    }

    fn take_games(&mut self, hub: &Hub) {
        // Only what has come so far, or fast self-play could keep the trainer here for ever.
        for game in self.games.try_iter().take(self.games.len()).flatten() {
            if hub.schedule.wants_game(hub.games.get()) {
                self.trainer.add(&game);
                self.unsent.push(game);
                hub.games.add(1);
            }
        }
    }

    fn use_threads(&mut self, behind: bool) {
        let (beside, alone, now) = &mut self.threads;
        let wanted = if behind { *alone } else { *beside };
        if std::mem::replace(now, wanted) != wanted {
            self.trainer.set_threads(wanted);
        }
    }

    fn games_entry(&mut self) -> Entry {
        Entry::Games(std::mem::take(&mut self.unsent))
    }

    fn snapshot(&self) -> Result<Entry> {
        Ok(Entry::Snapshot(Box::new(Snapshot::of(&self.trainer)?)))
    }

    fn metrics(&mut self, hub: &Hub) -> Result<Option<Entry>> {
        let Some(training) = self.trainer.take_losses()? else { return Ok(None) };
        let mut values = BTreeMap::new();
        for (group, losses) in [("loss", Some(training)), ("validation", self.trainer.validate()?)]
        {
            if let Some(Losses { policy, value, reply, ownership }) = losses {
                let named = [
                    ("policy", policy),
                    ("value", value),
                    ("reply", reply),
                    ("ownership", ownership),
                ];
                values.extend(named.map(|(name, loss)| (format!("{group}/{name}"), loss.into())));
            }
        }
        values.insert("trainer/learning_rate".into(), self.trainer.learning_rate(hub.progress()));
        values.insert("trainer/window_rows".into(), self.trainer.window_size().0 as f64);
        values.insert("selfplay/games".into(), hub.games.get() as f64);
        values.extend(hub.news().rating.map(|rating| ("evaluator/rating".into(), rating)));
        values.retain(|_, value| value.is_finite());
        let (steps, seconds) = (self.trainer.steps(), hub.schedule.seconds());
        Ok(Some(Entry::Metrics(Metrics { steps, seconds, values })))
    }
}

fn next_metrics(steps: u64) -> u64 {
    steps + (steps / METRICS_SHARE).clamp(METRICS_STEPS.0, METRICS_STEPS.1)
}
