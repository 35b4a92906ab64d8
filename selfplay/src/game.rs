//! One game after another, as a machine that stops whenever it needs an evaluation.

use std::sync::Arc;

use hexzero_games::{Board, Cell, Colour, Outcome, Position};
use hexzero_search::{Oracle, Search};
use hexzero_store::{GameRecord, Turn};
use rand::Rng;
use rand_pcg::Pcg64Mcg;

use crate::Settings;
use crate::opening::{self, Opening};

/// What all the games of one thread share.
pub struct Context {
    pub board: Arc<Board>,
    pub settings: Settings,
    pub rng: Pcg64Mcg,
    pub oracle: Oracle,
    pub finished: Vec<GameRecord>,
    /// Room for one policy.
    pub policy: Vec<f32>,
}

enum Stage {
    /// The network is judging an opening, which is or is not a fork.
    Judging {
        stones: Vec<(Colour, Cell)>,
        fork: bool,
    },
    Playing {
        record: GameRecord,
        may_resign: bool,
    },
}

pub struct Slot {
    stage: Stage,
    position: Position,
    search: Search,
    /// The stones of the last game, to fork from.
    previous: Vec<(Colour, Cell)>,
}

impl Slot {
    pub fn new(search: hexzero_search::Settings, context: &mut Context) -> Slot {
        let position = Position::new(&context.board);
        let mut slot = Slot {
            stage: Stage::Judging { stones: Vec::new(), fork: false },
            search: Search::new(&position, search, 0),
            position,
            previous: Vec::new(),
        };
        slot.begin_game(context);
        slot
    }

    /// Plays on until the game waits for the oracle's next flush.
    pub fn advance(&mut self, context: &mut Context) {
        // On a tiny board the cache can answer every question for ever.
        let enough = context.finished.len() + 2;
        while context.finished.len() < enough && context.oracle.advance(&mut self.search) {
            match &mut self.stage {
                Stage::Judging { stones, fork } => {
                    let balance = context.settings.openings.balance;
                    if opening::accept(self.search.value(), balance, &mut context.rng) {
                        let stones = std::mem::take(stones);
                        self.begin_play(stones, context);
                    } else {
                        let fork = *fork;
                        self.propose(fork, context);
                    }
                }
                Stage::Playing { record, may_resign } => {
                    let turn = Turn { cell: self.search.best_move(), value: self.search.value() };
                    self.search.improved_policy(&mut context.policy);
                    record.push(turn, &context.policy);
                    self.position.play(turn.cell);
                    let leader = leader(record, &context.settings);
                    let resigned = leader.filter(|_| *may_resign).map(Outcome::Win);
                    if let Some(outcome) = self.position.outcome().or(resigned) {
                        self.previous.clear();
                        self.previous.extend(record.stones());
                        // A copy has no spare capacity, which the replay window would hold on to.
                        context.finished.push(GameRecord { outcome, ..record.clone() });
                        self.begin_game(context);
                    } else {
                        self.begin_move(leader.is_some(), context);
                    }
                }
            }
        }
    }

    fn begin_game(&mut self, context: &mut Context) {
        let openings = context.settings.openings;
        if context.rng.random_bool(openings.plain_share) {
            let Opening { stones, position } = Opening::plain(&context.board, &mut context.rng);
            self.position = position;
            self.begin_play(stones, context);
        } else {
            let fork = !self.previous.is_empty() && context.rng.random_bool(openings.fork_share);
            self.propose(fork, context);
        }
    }

    fn propose(&mut self, fork: bool, context: &mut Context) {
        let Context { board, rng, settings, .. } = context;
        let Opening { stones, position } = if fork {
            Opening::fork(board, &self.previous, rng)
        } else {
            Opening::random(board, settings.openings.stone_share * board.cell_count() as f64, rng)
        };
        self.position = position;
        self.stage = Stage::Judging { stones, fork };
        self.search.restart(&self.position, 0);
    }

    fn begin_play(&mut self, stones: Vec<(Colour, Cell)>, context: &mut Context) {
        self.stage = Stage::Playing {
            record: GameRecord::begin(context.rng.random(), stones, self.position.to_move()),
            may_resign: context.rng.random_bool(context.settings.resign_share),
        };
        self.begin_move(false, context);
    }

    fn begin_move(&mut self, decided: bool, context: &mut Context) {
        let Settings { simulations, decided_simulations, .. } = context.settings;
        let simulations = if decided { decided_simulations.min(simulations) } else { simulations };
        self.search.restart(&self.position, simulations);
        self.search.add_noise(&mut context.rng);
    }
}

/// The player who is winning, if the last few searches were all sure of it.
fn leader(record: &GameRecord, settings: &Settings) -> Option<Colour> {
    let turns = record.turns.len().checked_sub(settings.decided_moves)?..record.turns.len();
    Colour::BOTH.into_iter().find(|&colour| {
        turns.clone().all(|turn| {
            let sign = if record.mover(turn) == colour { 1.0 } else { -1.0 };
            sign * record.turns[turn].value >= settings.decided_value
        })
    })
}
