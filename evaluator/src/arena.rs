//! A match, on several threads.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use hexzero_games::Board;
use hexzero_search::Effort;
use hexzero_selfplay::opening::Opening;

use crate::book::Book;
use crate::table::Table;
use crate::{Backend, Pairs, Player};

/// The conditions of a match.
#[derive(Clone)]
pub struct Arena {
    /// The board.
    pub board: Arc<Board>,
    /// What runs the networks.
    pub backend: Arc<dyn Backend>,
    /// How the searching players choose.
    pub search: hexzero_search::Settings,
    /// How much they think about each move.
    pub effort: Effort,
    /// The threads that play.
    pub threads: usize,
}

/// A match so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// The results.
    pub pairs: Pairs,
    /// The forward passes and playouts that they cost.
    pub evaluations: u64,
}

/// When a match ends.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// The most pairs.
    pub pairs: u64,
    /// Sees each new tally, and says whether it is enough. Pairs that have begun are finished.
    pub enough: &'a (dyn Fn(Tally) -> bool + Sync),
    /// Says whether to drop the unfinished pairs at once.
    pub stop: &'a (dyn Fn() -> bool + Sync),
}

struct Progress {
    book: Book,
    tally: Tally,
    /// The pairs that may still begin.
    left: u64,
}

impl Arena {
    /// Plays pairs of games. The openings are those that the first network among the players
    /// thinks are close. A fixed number of pairs, between players with a number of visits, gives
    /// the same result on any number of threads.
    pub fn play(&self, players: [&Player; 2], seed: u64, limits: Limits) -> Result<Tally> {
        let weights = players.iter().find_map(|player| player.weights());
        let judge = weights.map(|weights| self.backend.network(weights, self.board.grid()));
        let book = Book::new(&self.board, judge.transpose()?, seed);
        let progress = Mutex::new(Progress { book, tally: Tally::default(), left: limits.pairs });
        let host = || {
            let outcome =
                Table::new(self, players, seed).and_then(|table| host(table, &progress, limits));
            outcome.inspect_err(|_| progress.lock().unwrap().left = 0)
        };
        match self.threads.min(limits.pairs as usize) {
            ..=1 => host()?,
            threads => {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
                pool.broadcast(|_| host()).into_iter().collect::<Result<()>>()?;
            }
        }
        let Progress { book, tally, .. } = progress.into_inner().unwrap();
        Ok(Tally { evaluations: tally.evaluations + book.evaluations, ..tally })
    }
}

/// Plays pairs at one table until none are left.
fn host(mut table: Table, progress: &Mutex<Progress>, limits: Limits) -> Result<()> {
    while !(limits.stop)() {
        let openings: Vec<Opening> = {
            let Progress { book, left, .. } = &mut *progress.lock().unwrap();
            let count = (table.width.max(1) as u64).min(*left);
            *left -= count;
            (0..count).map(|_| book.draw()).collect::<Result<_>>()?
        };
        if openings.is_empty() {
            break;
        }
        let pairs = table.play(&openings, limits.stop)?;
        let Progress { tally, left, .. } = &mut *progress.lock().unwrap();
        tally.pairs.0.iter_mut().zip(pairs.0).for_each(|(total, more)| *total += more);
        tally.evaluations += table.take_evaluations();
        if (limits.enough)(*tally) {
            *left = 0;
        }
    }
    Ok(())
}
