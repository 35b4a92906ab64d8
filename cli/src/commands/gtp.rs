//! `gtp`.

use std::time::Duration;

use anyhow::Result;
use hexzero_engine::Engine;
use hexzero_games::Board;
use hexzero_search::{Effort, Oracle};

use super::Backends;
use crate::arguments::Gtp;
use crate::models;

const CACHE_ENTRIES: usize = 1 << 15;

pub fn run(arguments: &Gtp, backends: Backends) -> Result<()> {
    let settings = super::playing_settings(&arguments.compute)?;
    let model = match arguments.game {
        Some(game) => models::load_for(&arguments.model, game)?,
        None => models::load(&arguments.model)?,
    };
    let game = arguments.game.or(model.as_ref().map(|model| model.game));
    let backend = backends(&arguments.compute, &settings)?;
    let oracles = move |board: &Board| {
        let Some(model) = &model else { return Ok(Oracle::playouts(0)) };
        Ok(Oracle::network(backend.network(&model.weights, board.grid())?, board, CACHE_ENTRIES, 0))
    };
    let mut engine = Engine::new(
        game.unwrap_or("hex:11".parse()?),
        Box::new(oracles),
        settings.get("search")?,
        arguments.thought.effort().unwrap_or(Effort::Time(Duration::from_secs(1))),
        arguments.swap,
    )?;
    hexzero_engine::serve(&mut engine, std::io::stdin().lock(), std::io::stdout().lock())
}
