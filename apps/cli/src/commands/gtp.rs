//! `gtp`.

use std::io::{BufReader, stdin, stdout};

use anyhow::Result;
use hexzero_engine::gtp::{self, Options};

use super::Backends;
use crate::arguments::Gtp;
use crate::{models, report};

pub fn run(arguments: &Gtp, backends: Backends) -> Result<()> {
    let Gtp { game, model, thought, swap, coordinates, resign, compute } = arguments;
    let (model, game) = models::load_with_game(model.as_deref(), *game)?;
    let options = Options {
        effort: thought.effort(),
        swap: *swap,
        coordinates: *coordinates,
        resign: *resign,
    };
    let brain = super::brain(model.clone(), compute, backends)?;
    report::end_with_the_reader();
    let on_board = |game| models::warn_of_size(model.as_ref(), game);
    gtp::serve(brain, game, options, BufReader::new(stdin()), &mut stdout().lock(), &on_board)
}
