//! The commands that either program can carry out.

mod export;
mod gtp;
mod play_match;
mod score;
pub mod status;

use std::sync::Arc;

use anyhow::{Result, bail};
use hexzero_evaluator::Backend;

use crate::arguments::{Command, Compute};
use crate::report;
use crate::settings::Settings;

/// Opens the back end that a command asks for.
pub type Backends<'a> = &'a dyn Fn(&Compute, &Settings) -> Result<Arc<dyn Backend>>;

/// Carries out any command but `train` and `bench`.
pub fn run(command: Command, backends: Backends) -> Result<()> {
    match command {
        Command::Status(arguments) => status::run(&arguments),
        Command::Match(arguments) => play_match::run(&arguments, backends),
        Command::Score(arguments) => score::run(&arguments, backends),
        Command::Export(arguments) => export::run(&arguments),
        Command::Gtp(arguments) => gtp::run(&arguments, backends),
        Command::Train(_) | Command::Bench(_) => bail!("this command needs hexzero-torch"),
    }
}

/// The settings of a command that only plays.
fn playing_settings(compute: &Compute) -> Result<Settings> {
    let given = Settings::given(None, &compute.set)?;
    let counts = |key: &str| {
        key.starts_with("search.")
            || (key.starts_with("device.") && !["device.backend", "device.batch"].contains(&key))
    };
    if let Some(key) = given.values().keys().find(|key| !counts(key)) {
        return Err(report::usage(format!("{key} only affects training: leave it out")));
    }
    Ok(Settings::defaults().with(&given))
}
