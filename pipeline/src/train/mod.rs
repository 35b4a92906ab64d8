//! `train`: self-play, trainer and evaluator, side by side in one process.

mod clerk;
pub(crate) mod crew;
mod health;
mod hub;
mod judging;
mod learning;
mod plan;
mod playing;
mod resume;
mod schedule;
mod scribe;
mod watch;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use anyhow::{Result, anyhow};
use crossbeam::channel::{bounded, unbounded};
use hexzero_cli::arguments::Train;
use hexzero_cli::commands::status::Standing;
use hexzero_cli::report;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use self::clerk::Clerk;
use self::crew::Worker;
use self::hub::{EndOnDrop, Hub, INTERRUPTED, News};
use self::judging::Judging;
use self::learning::Learning;
use self::plan::Plan;
use self::playing::Playing;
use self::schedule::{Done, Schedule};
use self::scribe::{Entry, Scribe, Snapshot};
use crate::feed::Feed;
use crate::hardware;

/// The entries that may wait for the disk before the trainer does.
const UNWRITTEN: usize = 1024;

/// Trains until the limit or a signal, and prints where the run stands.
pub fn run(arguments: &Train) -> Result<()> {
    let started = Instant::now();
    ctrlc::set_handler(|| INTERRUPTED.store(true, Relaxed))?;
    tch::set_num_threads(1);
    let (mut plan, lock) = Plan::new(arguments)?;
    let totals = plan.run.totals()?;
    let Plan { manifest, .. } = &plan;
    let before = Done { seconds: manifest.seconds, games: totals.games, steps: manifest.steps };
    let schedule = Schedule::new(arguments.limit, started, before);
    if schedule.progress(before) >= 1.0 && !manifest.ladder.models.is_empty() && manifest.finished {
        report::say("the run has had its time: give it more to go on");
    } else {
        plan.device = hardware::configure(plan.device, &plan.settings, &plan.board)?;
        train(&plan, schedule)?;
    }
    drop(lock);
    report::print(Standing::of(plan.run.folder())?)
}

fn train(plan: &Plan, schedule: Schedule) -> Result<()> {
    let Plan { manifest, settings, board, device, .. } = plan;
    let totals = plan.run.totals()?;
    let trainer = resume::trainer(plan, totals.positions)?;
    let weights = Arc::new(trainer.weights()?);
    let players = crew::players(device.is_gpu(), plan.threads);
    let feed = Feed::new(device, settings, board, &weights, players)?;

    let macs = weights.architecture.macs(board.cell_count());
    let megabytes = settings.get("store.megabytes")?;
    let scribe = Scribe::new(plan.run.clone(), manifest.clone(), macs.into(), megabytes)?;
    let hub = Hub::new(schedule, News::new(weights, trainer.steps(), &manifest.ladder));
    hub.games.set(totals.games);
    hub.steps.set(trainer.steps());
    hub.evaluations.set(totals.evaluations);
    let mut clerk = Clerk::new(&hub, scribe);
    clerk.file(Entry::Snapshot(Box::new(Snapshot::of(&trainer)?)))?;

    let latest = settings.get::<String>("selfplay.follow")? == "latest";
    let (games, new_games) = unbounded();
    let mut learning = Learning::new(plan, trainer, latest.then_some(&feed), new_games)?;
    let mut judging = Judging::new(plan, (!latest).then_some(&feed))?;
    // A resumed run must not play its first games again.
    let mut seeds = Pcg64Mcg::seed_from_u64(manifest.seed ^ totals.games.rotate_left(32));
    let players = (0..players).map(|_| Playing::new(plan, &feed, games.clone(), seeds.random()));
    let players = players.collect::<Result<_>>()?;
    let crew = crew::assign(device.is_gpu(), &mut learning, &mut judging, players);
    let outcome = work(crew, &hub, &mut clerk);

    // Whatever has failed, save what can be saved.
    let saved = learning.finish(&hub, &mut |entry| clerk.file(entry));
    outcome.and(saved)?;
    if let Some(entry) = judging.finish(&hub, plan.threads)? {
        clerk.file(entry)?;
    }
    clerk.close(hub.progress() >= 1.0)
}

/// Runs the workers to their end, while this thread stores and shows what they do.
fn work(crew: Vec<Worker>, hub: &Hub, clerk: &mut Clerk) -> Result<()> {
    std::thread::scope(|scope| {
        let end = EndOnDrop(hub);
        let (scribe, entries) = bounded(UNWRITTEN);
        let mut threads = Vec::new();
        for worker in crew {
            let scribe = scribe.clone();
            let thread = std::thread::Builder::new().name("worker".into());
            threads.push(thread.spawn_scoped(scope, move || worker.work(hub, &scribe))?);
        }
        drop(scribe);
        let served = clerk.serve(entries);
        drop(end);
        let joined = threads.into_iter().map(|thread| thread.join());
        joined.fold(served, |first, next| {
            first.and(next.unwrap_or_else(|_| Err(anyhow!("a thread failed: this is a bug"))))
        })
    })
}
