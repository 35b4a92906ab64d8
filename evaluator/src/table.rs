//! One thread's games between two players.

use anyhow::Result;
use hexzero_games::{Cell, Colour, Outcome, Position};
use hexzero_search::{Effort, Oracle, Search};
use hexzero_selfplay::opening::Opening;

use crate::gtp_client::GtpClient;
use crate::{Arena, Pairs, Player, player};

enum Seat {
    Searcher(Box<Oracle>),
    Engine(GtpClient),
}

struct Game {
    stones: Vec<(Colour, Cell)>,
    position: Position,
    /// A search of `position`.
    search: Search,
    /// The colour of the first player.
    first: Colour,
    outcome: Option<Outcome>,
}

pub struct Table<'a> {
    arena: &'a Arena,
    seats: [Seat; 2],
    /// The pairs that share batches.
    pub width: usize,
}

impl<'a> Table<'a> {
    pub fn new(arena: &'a Arena, players: [&Player; 2], seed: u64) -> Result<Table<'a>> {
        let seat = |index: usize| -> Result<Seat> {
            Ok(match players[index] {
                Player::Gtp(command) => Seat::Engine(GtpClient::start(command, &arena.board)?),
                searcher => {
                    let (weights, seed) = (searcher.weights(), seed ^ index as u64);
                    let oracle = player::oracle(weights, &*arena.backend, &arena.board, seed)?;
                    Seat::Searcher(Box::new(oracle))
                }
            })
        };
        let seats = [seat(0)?, seat(1)?];
        let batches = matches!(arena.effort, Effort::Visits(_))
            && seats.iter().all(|seat| matches!(seat, Seat::Searcher(_)));
        Ok(Table {
            arena,
            seats,
            width: if batches { arena.backend.games_at_once() / 2 } else { 0 },
        })
    }

    /// Plays each opening with both colours. After `stop`, only the whole pairs count.
    pub fn play(&mut self, openings: &[Opening], stop: &dyn Fn() -> bool) -> Result<Pairs> {
        let game = |opening: &Opening, first| Game {
            stones: opening.stones.clone(),
            position: opening.position.clone(),
            search: Search::new(&opening.position, self.arena.search, self.arena.effort.budget()),
            first,
            outcome: None,
        };
        let mut games: Vec<Game> = openings
            .iter()
            .flat_map(|opening| Colour::BOTH.map(|first| game(opening, first)))
            .collect();
        for together in games.chunks_mut((2 * self.width).max(1)) {
            while together.iter().any(|game| game.outcome.is_none()) && !stop() {
                together.iter_mut().try_for_each(|game| self.advance(game))?;
                self.oracles().try_for_each(Oracle::flush)?;
            }
        }
        let mut pairs = Pairs::default();
        for pair in games.chunks(2) {
            let halves = pair.iter().map(|game| Some(game.outcome?.value_for(game.first) + 1.0));
            if let Some(halves) = halves.sum::<Option<f32>>() {
                pairs.0[halves as usize] += 1;
            }
        }
        Ok(pairs)
    }

    /// The forward passes and playouts since this was last called.
    pub fn take_evaluations(&mut self) -> u64 {
        self.oracles().map(|oracle| oracle.take_work().evaluations).sum()
    }

    fn oracles(&mut self) -> impl Iterator<Item = &mut Oracle> {
        self.seats.iter_mut().filter_map(|seat| match seat {
            Seat::Searcher(oracle) => Some(&mut **oracle),
            Seat::Engine(_) => None,
        })
    }

    /// Plays on until the game ends or waits for a flush.
    fn advance(&mut self, game: &mut Game) -> Result<()> {
        let effort = self.arena.effort;
        while game.outcome.is_none() {
            let mover = game.position.to_move();
            let choice = match &mut self.seats[usize::from(mover != game.first)] {
                Seat::Engine(engine) => engine.choose(&game.stones, &game.position)?,
                Seat::Searcher(oracle) => {
                    if let Effort::Time(_) = effort {
                        oracle.think(&mut game.search, &game.position, effort)?;
                    } else if !oracle.advance(&mut game.search) {
                        break;
                    }
                    Some(game.search.best_move())
                }
            };
            let Some(cell) = choice else {
                game.outcome = Some(Outcome::Win(mover.opponent()));
                break;
            };
            game.stones.push((mover, cell));
            game.position.play(cell);
            game.outcome = game.position.outcome();
            game.search.restart(&game.position, effort.budget());
        }
        Ok(())
    }
}
