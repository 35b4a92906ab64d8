//! The commands that play a game.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use hexzero_games::{Board, Colour, Game, MoveError, Outcome};
use hexzero_records::{Action, Coordinates};
use hexzero_search::Effort;

use super::clock::{Clock, Clocks, Control};
use super::{Controller, Session, State, colour};
use crate::{Swap, win_rate};

impl Session<'_> {
    /// The effort that was asked for, or the usual one.
    pub(super) fn effort(&self) -> Effort {
        self.options.effort.unwrap_or(Effort::time(Duration::from_secs(1)))
    }

    /// The move for the colour that is named, and the game before it. Referees ask for moves until
    /// one side resigns, so that is the answer in a finished game.
    fn decide(&mut self, words: &[&str]) -> Result<(State, Colour, Action)> {
        ensure!(words.len() == 1, "syntax error: write genmove COLOUR");
        let mover = colour(words[0])?;
        let mut state = self.state.with_mover(mover)?;
        if state.result().is_some() {
            return Ok((state, mover, Action::Resign));
        }
        let record = &state.record;
        let effort = state.clocks.of(mover).map_or(self.effort(), |clock| {
            let allowance = clock.allowance(record.position().empty_count());
            self.options.effort.unwrap_or_default().within(allowance)
        });
        let swap = match self.options.swap {
            Swap::Pieces if !record.board().is_even() => Swap::Sides,
            swap => swap,
        };
        let decision = self.bot.decide(record, mover, effort, swap)?;
        let resigns = win_rate(decision.value) < self.options.resign && record.steps().len() > 1;
        Ok((state, mover, if resigns { Action::Resign } else { decision.action }))
    }

    fn name(&self, action: &Action) -> String {
        match action {
            // The one word that both HexGuis take for a swap of sides.
            Action::SwapSides if self.controller != Controller::Other => "swap".into(),
            _ => action.name(self.state.record.board(), self.options.coordinates),
        }
    }

    fn start_game(&mut self, board: &Arc<Board>) {
        self.state = State::new(board, self.state.clocks.control);
        self.bot.thinker.forget();
    }
}

pub fn boardsize(session: &mut Session, words: &[&str]) -> Result<String> {
    let sizes: Option<Vec<usize>> = words.iter().map(|word| word.parse().ok()).collect();
    let (Some(&[width @ height]) | Some(&[width, height])) = sizes.as_deref() else {
        bail!("syntax error: write boardsize N, or boardsize COLUMNS ROWS");
    };
    let mut board = Arc::clone(session.state.record.board());
    let game = Game::new(board.game().kind(), width, height).context("unacceptable size")?;
    if game != board.game() {
        board = Board::new(game);
        session.bot = session.brain.bot(&board)?;
        (session.on_board)(game);
    }
    session.start_game(&board);
    Ok(String::new())
}

/// The protocol requires it, and it means nothing in these games.
pub fn komi(_: &mut Session, words: &[&str]) -> Result<String> {
    ensure!(
        matches!(words, [komi] if komi.parse::<f64>().is_ok()),
        "syntax error: write komi NUMBER"
    );
    Ok(String::new())
}

pub fn clear_board(session: &mut Session, _: &[&str]) -> Result<String> {
    if session.controller == Controller::HexGui {
        session.controller = Controller::NewHexGui;
    }
    session.start_game(&Arc::clone(session.state.record.board()));
    Ok(String::new())
}

pub fn play(session: &mut Session, words: &[&str]) -> Result<String> {
    let [player, word] = words else { bail!("syntax error: write play COLOUR CELL") };
    let (board, Session { options, .. }) = (session.state.record.board(), &*session);
    let action = match (*word, options.swap) {
        // Older tools call a swap of sides by these names.
        ("swap" | "swap-pieces", Swap::Sides) | ("swap", Swap::Off) => Action::SwapSides,
        ("swap" | "swap-pieces", _) => Action::swap(board),
        _ => Action::parse(word, board, options.coordinates).context("illegal move")?,
    };
    let is_late =
        matches!(action, Action::Stone(_)) && session.state.record.position().outcome().is_some();
    ensure!(!is_late, "illegal move: {}", MoveError::GameOver);
    let mut state = session.state.with_mover(colour(player)?)?;
    state.play(colour(player)?, action).context("illegal move")?;
    state.is_swap_unclear |= options.swap == Swap::Off && ["swap", "swap-pieces"].contains(word);
    session.state = state;
    Ok(String::new())
}

pub fn genmove(session: &mut Session, words: &[&str]) -> Result<String> {
    let start = Instant::now();
    let (mut state, mover, action) = session.decide(words)?;
    let name = session.name(&action);
    if let Some(clock) = state.clocks.of(mover) {
        clock.spend(start.elapsed());
    }
    // Only HexGui 0.9 takes a resignation back with `undo`.
    if action != Action::Resign || session.controller == Controller::HexGui {
        state.play(mover, action)?;
    } else {
        state.resigned.get_or_insert(mover);
    }
    session.state = state;
    Ok(name)
}

pub fn reg_genmove(session: &mut Session, words: &[&str]) -> Result<String> {
    let (_, _, action) = session.decide(words)?;
    Ok(session.name(&action))
}

pub fn undo(session: &mut Session, _: &[&str]) -> Result<String> {
    let action = session.state.undo().context("cannot undo: there is no move")?;
    if action == Action::SwapSides && session.controller == Controller::NewHexGui {
        session.state.undo();
    }
    Ok(String::new())
}

pub fn showboard(session: &mut Session, _: &[&str]) -> Result<String> {
    let (position, kind) =
        (session.state.record.position(), session.state.record.board().game().kind());
    let note = match kind.is_triangle() && session.options.coordinates == Coordinates::HexGui {
        true => "(in the standard coordinates)",
        false => "",
    };
    Ok(format!("{note}\n{position}"))
}

pub fn final_score(session: &mut Session, _: &[&str]) -> Result<String> {
    let score = match session.state.result().context("cannot score: the game is not over")? {
        Outcome::Win(Colour::Black) => "B+",
        Outcome::Win(Colour::White) => "W+",
        Outcome::Draw => "0",
    };
    Ok(score.into())
}

pub fn seconds(word: &str) -> Result<f64> {
    let seconds = word.parse().ok().filter(|seconds| (0.0..=1e9).contains(seconds));
    seconds.context("syntax error: a time is a number of seconds, from 0 to 1000000000")
}

fn stones(word: &str) -> Result<u32> {
    word.parse().ok().context("syntax error: the stones are a whole number")
}

pub fn time_settings(session: &mut Session, words: &[&str]) -> Result<String> {
    let [main, period, due] = words else {
        bail!("syntax error: write time_settings MAIN_SECONDS PERIOD_SECONDS STONES")
    };
    let (main, period, due) = (seconds(main)?, seconds(period)?, stones(due)?);
    let clock =
        Clock { period: if period > 0.0 { (period, due) } else { (0.0, 0) }, left: (main, 0) };
    // A period with no stones is the protocol's way to say that there is no limit.
    let is_free = (period > 0.0 && due == 0) || main + period == 0.0;
    session.state.clocks = Clocks::new(if is_free { Control::Free } else { Control::Timed(clock) });
    Ok(String::new())
}

pub fn time_left(session: &mut Session, words: &[&str]) -> Result<String> {
    let (player, left) = match words {
        [player, time] => (player, (seconds(time)?, 0)),
        [player, time, due] => (player, (seconds(time)?, stones(due)?)),
        _ => bail!("syntax error: write time_left COLOUR SECONDS STONES"),
    };
    session.state.clocks.set_left(colour(player)?, left);
    Ok(String::new())
}
