//! `match`.

use std::fmt;
use std::sync::Arc;

use anyhow::Result;
use hexzero_evaluator::{Arena, Limits, Player, Tally};
use hexzero_games::{Board, Game};
use hexzero_search::Effort;
use serde::Serialize;

use super::Backends;
use crate::arguments::Match;
use crate::display::Display;
use crate::{models, report};

/// The result, from A's side.
#[derive(Serialize)]
struct Outcome<'a> {
    game: Game,
    a: &'a str,
    b: &'a str,
    pairs: u64,
    games: u64,
    points: f64,
    score: f64,
    elo: f64,
    elo_low: Option<f64>,
    elo_high: Option<f64>,
    pair_counts: [u64; 5],
}

impl fmt::Display for Outcome<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Outcome { a, b, game, games, points, score, elo, .. } = self;
        let low = self.elo_low.unwrap_or(f64::NEG_INFINITY);
        let high = self.elo_high.unwrap_or(f64::INFINITY);
        writeln!(
            f,
            "{a} scored {points} of {games} ({:.1}%) against {b} at {game}",
            100.0 * score
        )?;
        write!(f, "Elo {elo:+.0}, 95% interval {low:+.0} to {high:+.0}")
    }
}

fn player(name: &str, game: Game) -> Result<Player> {
    if let Some(command) = name.strip_prefix("gtp:") {
        return Player::gtp(command).map_err(report::usage);
    }
    let model = models::load_for(name, game)?;
    Ok(model.map_or(Player::Playouts, |model| Player::Network(Arc::new(model.weights))))
}

pub fn run(arguments: &Match, backends: Backends) -> Result<()> {
    let Match { a, b, game, pairs: wanted, thought, seed, json, compute } = arguments;
    let settings = super::playing_settings(compute)?;
    let players = [&player(a, *game)?, &player(b, *game)?];
    let arena = Arena {
        board: Board::new(*game),
        backend: backends(compute, &settings)?,
        search: settings.get("search")?,
        effort: thought.effort().unwrap_or(Effort::Visits(100)),
        threads: compute.threads(),
    };
    let display = Display::new(true);
    let show = |Tally { pairs, .. }| {
        let headline = format!("{} of {wanted} pairs", pairs.count());
        let score = format!("{a} has {:.1}%", 100.0 * pairs.score());
        display.update(pairs.count() as f64 / *wanted as f64, headline, &[score]);
        false
    };
    let limits = Limits { pairs: *wanted as u64, enough: &show, stop: &|| false };
    let pairs = arena.play(players, *seed, limits)?.pairs;
    drop(display);

    let (elo_low, elo_high) = pairs.interval();
    let outcome = Outcome {
        game: *game,
        a,
        b,
        pairs: pairs.count(),
        games: 2 * pairs.count(),
        points: pairs.points(),
        score: pairs.score(),
        elo: pairs.elo(),
        elo_low,
        elo_high,
        pair_counts: pairs.0,
    };
    report::print_either(*json, &outcome)
}
