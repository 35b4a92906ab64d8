//! The newest rows, to sample from.

use std::collections::VecDeque;

use hexzero_games::Board;
use rand::Rng;

use crate::rows::{GRIDS, GameRows};

#[derive(Default)]
pub struct Window {
    games: VecDeque<GameRows>,
    /// For each row, the serial number of its game and its turn.
    rows: VecDeque<(u32, u16)>,
    /// The serial number of the oldest game. Serial numbers wrap.
    oldest: u32,
    game_bytes: usize,
}

impl Window {
    pub fn len(&self) -> u64 {
        self.rows.len() as u64
    }

    pub fn bytes(&self) -> u64 {
        (self.game_bytes + self.rows.len() * size_of::<(u32, u16)>()) as u64
    }

    pub fn push(&mut self, game: GameRows) {
        let serial = self.oldest.wrapping_add(self.games.len() as u32);
        self.rows.extend((0..game.len() as u16).map(|turn| (serial, turn)));
        self.game_bytes += game.bytes();
        self.games.push_back(game);
    }

    /// Drops the oldest games until both limits hold. The newest always stays.
    pub fn trim(&mut self, rows: u64, bytes: u64) {
        while (self.len() > rows || self.bytes() > bytes)
            && self.games.len() > 1
            && let Some(game) = self.games.pop_front()
        {
            self.rows.drain(..game.len());
            self.game_bytes -= game.bytes();
            self.oldest = self.oldest.wrapping_add(1);
        }
    }

    /// Fills a batch with random rows, each under a random symmetry. The window is not empty.
    pub fn sample(&self, board: &Board, rng: &mut impl Rng, grids: &mut [u8], values: &mut [f32]) {
        // Drawing all the rows first lets their cache misses overlap.
        let picks: Vec<(u32, u16)> =
            values.iter().map(|_| self.rows[rng.random_range(0..self.rows.len())]).collect();
        let mut scratch = Vec::new();
        for ((row, value), (serial, turn)) in
            grids.chunks_mut(GRIDS * board.grid().area()).zip(values).zip(picks)
        {
            let game = &self.games[serial.wrapping_sub(self.oldest) as usize];
            *value = game.write(
                board,
                turn.into(),
                rng.random_range(0..board.symmetry_count()),
                &mut scratch,
                row,
            );
        }
    }
}
