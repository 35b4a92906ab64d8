//! Version 2 of the Go Text Protocol.

use std::io::{BufRead, Read, Write};

use anyhow::{Context, Result, anyhow, bail, ensure};
use hexzero_games::{Colour, Outcome};

use crate::{Engine, Move, Swap};

const MAX_LINE_BYTES: u64 = 1 << 16;

type Handler = fn(&mut Engine, &[&str]) -> Result<String>;

const COMMANDS: [(&str, Handler); 13] = [
    ("protocol_version", |_, _| Ok("2".into())),
    ("name", |_, _| Ok("hexzero".into())),
    ("version", |_, _| Ok(env!("CARGO_PKG_VERSION").into())),
    ("known_command", |_, words| {
        Ok(words.first().and_then(|name| handler(name)).is_some().to_string())
    }),
    ("list_commands", |_, _| Ok(COMMANDS.map(|(name, _)| name).join("\n"))),
    ("quit", |_, _| Ok(String::new())),
    ("boardsize", boardsize),
    ("clear_board", |engine, _| {
        engine.clear();
        Ok(String::new())
    }),
    ("play", play),
    ("genmove", genmove),
    ("undo", |engine, _| engine.undo().context("cannot undo").map(|()| String::new())),
    ("showboard", |engine, _| Ok(format!("\n{}", engine.position()))),
    ("final_score", final_score),
];

fn handler(command: &str) -> Option<Handler> {
    COMMANDS.iter().find(|(name, _)| *name == command).map(|&(_, handler)| handler)
}

/// Answers commands until `quit` or the end of the input.
pub fn serve(engine: &mut Engine, mut input: impl BufRead, mut output: impl Write) -> Result<()> {
    loop {
        let mut bytes = Vec::new();
        if input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)? == 0 {
            return Ok(());
        }
        let is_cut = bytes.len() as u64 == MAX_LINE_BYTES && !bytes.ends_with(b"\n");
        if is_cut {
            input.skip_until(b'\n')?;
        }
        // The protocol drops control characters and comments. A script may begin with a byte-order mark.
        let line: String = String::from_utf8_lossy(&bytes)
            .chars()
            .take_while(|&c| c != '#')
            .filter(|&c| c == '\t' || !(c.is_control() || c == '\u{feff}'))
            .map(|c| c.to_ascii_lowercase())
            .collect();
        let words: Vec<&str> = line.split_whitespace().collect();
        let (id, words) = match words[..] {
            [] => continue,
            [id, ref rest @ ..] if id.bytes().all(|byte| byte.is_ascii_digit()) => (id, rest),
            _ => ("", &words[..]),
        };
        let command = words.first().copied().unwrap_or_default();
        let reply = match handler(command) {
            _ if is_cut => Err(anyhow!("the line is longer than {MAX_LINE_BYTES} bytes")),
            Some(handler) => handler(engine, &words[1..]),
            None => Err(anyhow!("unknown command")),
        };
        match reply {
            Ok(text) => write!(output, "={id} {text}\n\n")?,
            Err(error) => write!(output, "?{id} {error:#}\n\n")?,
        }
        output.flush()?;
        if command == "quit" {
            return Ok(());
        }
    }
}

fn colour(word: &str) -> Result<Colour> {
    word.parse().map_err(anyhow::Error::msg)
}

fn boardsize(engine: &mut Engine, words: &[&str]) -> Result<String> {
    let sizes: Option<Vec<usize>> = words.iter().map(|word| word.parse().ok()).collect();
    let (Some(&[columns @ rows]) | Some(&[columns, rows])) = sizes.as_deref() else {
        bail!("syntax error: write boardsize N, or boardsize COLUMNS ROWS");
    };
    engine.resize(columns, rows).context("unacceptable size")?;
    Ok(String::new())
}

fn play(engine: &mut Engine, words: &[&str]) -> Result<String> {
    let [player, action] = words else { bail!("syntax error: write play COLOUR CELL") };
    let action = match *action {
        "swap-sides" => Move::SwapSides,
        // Older tools call a swap of sides by this name.
        "swap-pieces" if engine.swap() == Swap::Sides => Move::SwapSides,
        "swap-pieces" => Move::SwapPieces,
        cell => Move::Stone(engine.position().board().parse_cell(cell).context("illegal move")?),
    };
    engine.play(colour(player)?, action).context("illegal move")?;
    Ok(String::new())
}

fn genmove(engine: &mut Engine, words: &[&str]) -> Result<String> {
    ensure!(words.len() == 1, "syntax error: write genmove COLOUR");
    let colour = colour(words[0])?;
    let action = engine.choose(colour)?;
    engine.play(colour, action)?;
    Ok(match action {
        Move::Stone(cell) => engine.position().board().point(cell).to_string(),
        Move::SwapPieces => "swap-pieces".into(),
        Move::SwapSides => "swap-sides".into(),
    })
}

fn final_score(engine: &mut Engine, _: &[&str]) -> Result<String> {
    let score = match engine.position().outcome().context("cannot score: the game is not over")? {
        Outcome::Win(Colour::Black) => "B+",
        Outcome::Win(Colour::White) => "W+",
        Outcome::Draw => "0",
    };
    Ok(score.into())
}
