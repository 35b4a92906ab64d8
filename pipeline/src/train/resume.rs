//! The trainer of a run, new or as its store left it.

use anyhow::{Context, Result};
use hexzero_cli::report::say;
use hexzero_store::GameRecord;
use hexzero_trainer::{Checkpoint, Trainer};

use super::plan::Plan;

/// `positions` is the number that the run has made.
pub fn trainer(plan: &Plan, positions: u64) -> Result<Trainer> {
    let Plan { run, manifest, board, device, .. } = plan;
    let settings = plan.settings.get("trainer")?;
    let mut trainer = if let Some(weights) = &plan.first_weights {
        Trainer::new(device, board, settings, weights, manifest.seed)?
    } else {
        let number = manifest.checkpoint.context("the run has no checkpoint: start a new one")?;
        let checkpoint = run.checkpoint(number, Checkpoint::from_bytes)?;
        let mut trainer = Trainer::resume(device, board, settings, &checkpoint)?;
        trainer.catch_up(positions);
        refill(plan, &mut trainer, positions)?;
        if manifest.finished {
            trainer.warm_up_again();
        }
        let (folder, steps, rows) =
            (run.folder().display(), trainer.steps(), trainer.window_size().0);
        say(format!("resuming {folder} at step {steps}, with {rows} positions to learn from"));
        trainer
    };
    if device.uses_graphs()
        && let Err(error) = trainer.capture()
    {
        say(format!("training without a CUDA graph: {error:#}"));
    }
    Ok(trainer)
}

/// Fills the window from the newest games. They are read twice, so that only one shard is in
/// memory at a time.
fn refill(plan: &Plan, trainer: &mut Trainer, positions: u64) -> Result<()> {
    let wanted = trainer.window_limits(positions).0;
    let (mut needed, mut rows) = (Vec::new(), 0);
    for key in plan.run.shards()?.into_iter().rev() {
        if rows >= wanted {
            break;
        }
        match plan.run.shard(&key).and_then(|shard| count_rows(plan, &shard.games)) {
            Ok(count) => {
                rows += count;
                needed.push(key);
            }
            Err(error) => say(format!("warning: leaving some stored games out: {error:#}")),
        }
    }
    for key in needed.iter().rev() {
        plan.run.shard(key)?.games.iter().for_each(|game| trainer.recall(game));
    }
    Ok(())
}

/// Fails if a game does not fit the board or its rules.
fn count_rows(plan: &Plan, games: &[GameRecord]) -> Result<u64> {
    games.iter().map(|game| game.replay(&plan.board).map(|_| game.turns.len() as u64)).sum()
}
