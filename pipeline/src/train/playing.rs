//! A thread's share of self-play.

use anyhow::Result;
use crossbeam::channel::Sender;
use hexzero_selfplay::SelfPlay;
use hexzero_store::GameRecord;

use super::hub::Hub;
use super::plan::Plan;
use crate::feed::Feed;

/// Self-play waits while this many deliveries of games lie unread.
const UNREAD: usize = 4096;

pub struct Playing<'a> {
    self_play: SelfPlay,
    feed: &'a Feed,
    generation: u64,
    games: Sender<Vec<GameRecord>>,
}

impl<'a> Playing<'a> {
    pub fn new(
        plan: &Plan,
        feed: &'a Feed,
        games: Sender<Vec<GameRecord>>,
        seed: u64,
    ) -> Result<Playing<'a>> {
        let generation = feed.generation();
        let (settings, search) = (plan.settings.get("selfplay")?, plan.settings.get("search")?);
        let self_play =
            SelfPlay::new(&plan.board, feed.network(), settings, search, feed.games, seed);
        Ok(Playing { self_play, feed, generation, games })
    }

    /// Evaluates one batch, unless the trainer has too much to do. Returns whether it did.
    pub fn work(&mut self, hub: &Hub) -> Result<bool> {
        if hub.trainer_is_behind() || self.games.len() >= UNREAD {
            return Ok(false);
        }
        let generation = self.feed.generation();
        if generation != self.generation {
            self.generation = generation;
            self.self_play.replace_network(self.feed.network());
        }
        let (games, work) = self.self_play.step()?;
        hub.evaluations.add(work.evaluations);
        if !games.is_empty() {
            self.games.send(games)?;
        }
        Ok(true)
    }
}
