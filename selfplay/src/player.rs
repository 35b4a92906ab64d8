//! One thread's games.

use std::sync::Arc;

use anyhow::Result;
use hexzero_games::Board;
use hexzero_model::Network;
use hexzero_search::{Oracle, Work};
use hexzero_store::GameRecord;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::Settings;
use crate::game::{Context, Slot};

/// A thread's cache holds about two moves' searches for each game, within these bounds.
const CACHE_BYTES: std::ops::RangeInclusive<usize> = 1 << 20..=1 << 26;

/// Many games in flight, whose evaluations share batches.
pub struct SelfPlay {
    slots: Vec<Slot>,
    context: Context,
}

impl SelfPlay {
    /// Starts `games` games. No batch is larger than that.
    pub fn new(
        board: &Arc<Board>,
        network: Box<dyn Network>,
        settings: Settings,
        search: hexzero_search::Settings,
        games: usize,
        seed: u64,
    ) -> SelfPlay {
        let mut rng = Pcg64Mcg::seed_from_u64(seed);
        let entry = board.cell_count() * size_of::<f32>();
        let wanted = 4 * games * settings.simulations * entry;
        let entries = wanted.clamp(*CACHE_BYTES.start(), *CACHE_BYTES.end()) / entry;
        let mut context = Context {
            board: Arc::clone(board),
            settings,
            oracle: Oracle::network(network, board, entries, rng.random()),
            rng,
            finished: Vec::new(),
            policy: vec![0.0; board.cell_count()],
        };
        SelfPlay { slots: (0..games).map(|_| Slot::new(search, &mut context)).collect(), context }
    }

    /// Goes on with newer weights, in the middle of the games.
    pub fn replace_network(&mut self, network: Box<dyn Network>) {
        self.context.oracle.replace_network(network);
    }

    /// Advances every game by one evaluation. Returns the games that ended, and the work done.
    pub fn step(&mut self) -> Result<(Vec<GameRecord>, Work)> {
        for slot in &mut self.slots {
            slot.advance(&mut self.context);
        }
        self.context.oracle.flush()?;
        Ok((std::mem::take(&mut self.context.finished), self.context.oracle.take_work()))
    }
}
