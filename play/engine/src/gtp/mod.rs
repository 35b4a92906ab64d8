//! Version 2 of the Go Text Protocol, with what both HexGuis add to it.

mod analysis;
mod clock;
mod game;
mod lines;
mod state;

use std::io::{BufRead, Write};

use anyhow::{Result, anyhow};
use hexzero_games::{Board, Colour, Game};
use hexzero_records::Coordinates;
use hexzero_search::Effort;

use crate::{Bot, Brain, Swap};
use clock::Control;
use lines::{Line, Lines};
use state::State;

/// How the engine behaves.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The most that it thinks about a move. Without this or a clock, it takes one second.
    pub effort: Option<Effort>,
    /// The swap rule.
    pub swap: Swap,
    /// The names of Y's cells.
    pub coordinates: Coordinates,
    /// It resigns when its chance is below this.
    pub resign: f32,
}

/// Who sends the commands. The two HexGuis differ in what they expect and do not say which they
/// are, but both ask for the analysis commands and only 0.10 sends `clear_board`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Controller {
    Other,
    HexGui,
    /// It takes back a swap of sides without an `undo`.
    NewHexGui,
}

struct Session<'a> {
    controller: Controller,
    brain: Brain,
    bot: Bot,
    state: State,
    options: Options,
    /// How long the solver may try before HexGui is left to start live analysis.
    solve_seconds: f64,
    input: Lines,
    output: &'a mut dyn Write,
    on_board: &'a dyn Fn(Game),
}

type Handler = fn(&mut Session, &[&str]) -> Result<String>;

const COMMANDS: [(&str, Handler); 28] = [
    ("protocol_version", |_, _| Ok("2".into())),
    ("name", |_, _| Ok("hexzero".into())),
    ("version", |_, _| Ok(env!("CARGO_PKG_VERSION").into())),
    ("known_command", |_, words| {
        Ok(words.first().and_then(|name| handler(name)).is_some().to_string())
    }),
    ("list_commands", |_, _| Ok(COMMANDS.map(|(name, _)| name).join("\n"))),
    ("quit", |_, _| Ok(String::new())),
    ("boardsize", game::boardsize),
    ("clear_board", game::clear_board),
    ("komi", game::komi),
    ("play", game::play),
    ("genmove", game::genmove),
    ("reg_genmove", game::reg_genmove),
    ("undo", game::undo),
    ("showboard", game::showboard),
    ("final_score", game::final_score),
    ("time_settings", game::time_settings),
    ("time_left", game::time_left),
    ("hexgui-analyze_commands", analysis::list),
    ("hexzero-policy", analysis::policy),
    ("hexzero-winrates", analysis::win_rates),
    ("hexzero-line", analysis::line),
    ("hexzero-value", analysis::value),
    ("hexzero-every-move", analysis::every_move),
    ("gogui-gfx-analyze", analysis::live),
    ("dfpn-solve-state", analysis::solve_state),
    ("dfpn-solver-find-winning", analysis::find_winning),
    ("param_dfpn", |_, _| Ok(String::new())),
    ("param_hexzero", analysis::parameters),
];

fn handler(command: &str) -> Option<Handler> {
    COMMANDS.iter().find(|(name, _)| *name == command).map(|&(_, handler)| handler)
}

fn colour(word: &str) -> Result<Colour> {
    word.parse().map_err(anyhow::Error::msg)
}

/// Answers commands, from the empty board of a game until `quit` or the end of the input.
/// `on_board` hears of the first board, and of each change of size.
pub fn serve(
    brain: Brain,
    game: Game,
    options: Options,
    input: impl BufRead + Send + 'static,
    output: &mut dyn Write,
    on_board: &dyn Fn(Game),
) -> Result<()> {
    let board = Board::new(game);
    options.swap.check(&board)?;
    on_board(game);
    let mut session = Session {
        controller: Controller::Other,
        bot: brain.bot(&board)?,
        brain,
        state: State::new(&board, Control::Unknown),
        options,
        solve_seconds: 10.0,
        input: Lines::read(input),
        output,
        on_board,
    };
    while let Some(Line { text, is_cut }) = session.input.next_command() {
        let words: Vec<&str> = text.split_whitespace().collect();
        let (id, words) = match words[..] {
            [id, ref rest @ ..] if id.bytes().all(|byte| byte.is_ascii_digit()) => (id, rest),
            _ => ("", &words[..]),
        };
        let command = words.first().copied().unwrap_or_default();
        let reply = match handler(command) {
            _ if is_cut => Err(anyhow!("the line is longer than {} bytes", lines::MAX_BYTES)),
            Some(handler) => handler(&mut session, &words[1..]),
            None => Err(anyhow!("unknown command")),
        };
        match reply {
            Ok(text) => write!(session.output, "={id} {text}\n\n")?,
            Err(error) => write!(session.output, "?{id} {error:#}\n\n")?,
        }
        session.output.flush()?;
        if command == "quit" {
            break;
        }
    }
    Ok(())
}
