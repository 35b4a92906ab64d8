//! `analyze`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hexzero_engine::{Swap, annotate};
use hexzero_records::{Hints, MAX_MEGABYTES, Record};
use hexzero_search::Effort;

use super::Backends;
use crate::arguments::Analyze;
use crate::display::Display;
use crate::{files, models, report};

/// The record that an argument names or holds. It warns of whatever it leaves out.
pub fn record(source: &str, hints: Hints) -> Result<Record> {
    let record = read(source, hints)?;
    record.notes.iter().for_each(|note| report::say(format!("warning: {note}")));
    Ok(record)
}

fn read(source: &str, hints: Hints) -> Result<Record> {
    let (path, lower) = (Path::new(source), source.to_ascii_lowercase());
    let text = match source {
        "-" => files::read_from(std::io::stdin(), MAX_MEGABYTES),
        _ if path.exists() => files::read(path, MAX_MEGABYTES),
        _ if !source.contains(['#', '(', ':'])
            && (source.contains('/')
                || [".sgf", ".hsgf", ".txt", ".pgn"].iter().any(|end| lower.ends_with(end))) =>
        {
            bail!("there is no file {source}: check its path")
        }
        _ if source.contains(['#', '(']) => return Record::read(source, hints),
        _ => return Record::read(source, hints).context("that is not a file, nor a record"),
    };
    let read = |text: String| {
        ensure!(!text.trim().is_empty(), "it is empty: save the game again");
        Record::read(&text, hints)
    };
    text.and_then(read).with_context(|| format!("cannot read {source}"))
}

/// Fails if writing the review would destroy some of the file that it is of.
fn check_outputs(source: &Path, record: &Record, Analyze { svg, sgf, .. }: &Analyze) -> Result<()> {
    let is_source = |path: &Option<PathBuf>| path.iter().any(|path| files::is_same(path, source));
    let name = source.display();
    ensure!(!is_source(svg), "--svg would write over the record {name}: name another file");
    ensure!(svg.is_none() || svg != sgf, "--svg and --sgf name the same file: name another");
    ensure!(
        !is_source(sgf) || record.is_whole(),
        "--sgf would write over {name}, not all of which could be read: name another file"
    );
    Ok(())
}

pub fn run(arguments: &Analyze, backends: Backends) -> Result<()> {
    let Analyze { record: words, game, model, thought, coordinates, swap, json, svg, sgf, compute } =
        arguments;
    let named = model.as_deref().map(models::load).transpose()?;
    let usual_game = named.iter().flatten().map(|model| model.game).next();
    let source = words.join(" ");
    let mut record = record(&source, Hints { game: *game, usual_game, coordinates: *coordinates })?;
    check_outputs(Path::new(&source), &record, arguments).map_err(report::usage)?;
    swap.iter().try_for_each(|swap| swap.check(record.board())).map_err(report::usage)?;
    record.swap_rule = swap.map(|swap| swap != Swap::Off).or(record.swap_rule);
    let game = record.board().game();
    let model = named.map_or_else(|| models::load_or_shipped(None, game), Ok)?;
    model.iter().try_for_each(|model| model.check_plays(game))?;
    models::warn_of_size(model.as_ref(), game);

    let mut bot = super::brain(model, compute, backends)?.bot(record.board())?;
    let (effort, display) = (thought.effort().unwrap_or(Effort::visits(1000)), Display::new(true));
    let progress = |done| display.update(done, format!("{:.0}% reviewed", 100.0 * done), &[]);
    let review = bot.review(&record, *swap, |_| effort, progress)?;
    drop(display);
    // The files are written even if the reader of the results has left.
    let printed = report::print_either(*json, &review);
    if let Some(path) = svg {
        files::write(path, hexzero_pictures::review_sheet(&review, &record))?;
    }
    if let Some(path) = sgf {
        files::write(path, annotate(&record, &review.remarks(&record)).to_sgf())?;
    }
    printed
}
