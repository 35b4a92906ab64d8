//! One thread's games.

use std::sync::Arc;

use anyhow::Result;
use hexzero_games::{Board, Game};
use hexzero_model::Network;
use hexzero_search::{Oracle, Work};
use hexzero_store::GameRecord;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde::{Deserialize, Serialize};

use crate::Settings;
use crate::game::{Context, PausedSlot, Slot};

/// A search meets positions again from the searches of about this many moves before it.
const MOVES_RECALLED: usize = 3;
/// A thread's cache holds those searches for each game, within these bounds.
const CACHE_BYTES: std::ops::RangeInclusive<usize> = 1 << 20..=1 << 26;

/// A [`SelfPlay`] between two searches.
#[derive(Serialize, Deserialize)]
pub struct Paused {
    pub game: Game,
    pub seed: u64,
    rng: Pcg64Mcg,
    slots: Vec<PausedSlot>,
}

/// Many games in flight, whose evaluations share batches.
pub struct SelfPlay {
    slots: Vec<Slot>,
    context: Context,
    seed: u64,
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
        let wanted = MOVES_RECALLED * games * settings.simulations * entry;
        let entries = wanted.clamp(*CACHE_BYTES.start(), *CACHE_BYTES.end()) / entry;
        let mut context = Context {
            board: Arc::clone(board),
            settings,
            oracle: Oracle::network(network, board, entries, rng.random()),
            rng,
            finished: Vec::new(),
            walk: search.bridges.then(Default::default),
            policy: vec![0.0; board.cell_count()],
        };
        SelfPlay {
            slots: (0..games).map(|_| Slot::new(search, &mut context)).collect(),
            context,
            seed,
        }
    }

    pub(crate) fn pause(&mut self) -> Paused {
        let (rng, slots) = (self.context.rng.clone(), self.slots.iter().map(Slot::pause).collect());
        self.restart();
        Paused { game: self.context.board.game(), seed: self.seed, rng, slots }
    }

    pub(crate) fn resume(&mut self, paused: Paused) -> Result<()> {
        self.context.rng = paused.rng;
        for (slot, paused) in self.slots.iter_mut().zip(paused.slots) {
            slot.resume(paused, &self.context)?;
        }
        self.restart();
        Ok(())
    }

    fn restart(&mut self) {
        self.context.oracle.forget();
        self.slots.iter_mut().for_each(|slot| slot.restart(&mut self.context));
    }

    /// Goes on with newer weights, in the middle of the games. The games' last searches stay in the
    /// cache, since with many boards or many games the weights change about as often as a game moves.
    pub fn replace_network(&mut self, network: Box<dyn Network>) {
        let recent = MOVES_RECALLED * self.slots.len() * self.context.settings.simulations;
        self.context.oracle.replace_network(network, recent);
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
