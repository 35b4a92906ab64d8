//! `analyze`.

use std::collections::hash_map::{Entry, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use hexzero_engine::{Brain, Review, Swap, annotate};
use hexzero_games::Game;
use hexzero_model::Model;
use hexzero_records::{Hints, Record};
use hexzero_search::Effort;

use super::{Backends, analyze_many};
use crate::arguments::Analyze;
use crate::display::Display;
use crate::{files, models, report, sources};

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

/// What reviews records, each with the model that is named or else with the one for its game.
pub struct Reviewer<'a> {
    arguments: &'a Analyze,
    /// One with no network.
    brain: Brain,
    named: Option<Option<Model>>,
    brains: HashMap<Game, Brain>,
}

impl Reviewer<'_> {
    pub fn hints(&self) -> Hints {
        let Analyze { game, coordinates, .. } = *self.arguments;
        Hints {
            game,
            usual_game: self.named.iter().flatten().map(|model| model.game).next(),
            coordinates,
        }
    }

    /// `effort` turns that for one position into that for each search, given their number.
    pub fn review(
        &mut self,
        record: &Record,
        effort: impl Fn(Effort, usize) -> Effort,
        progress: impl Fn(f64),
    ) -> Result<Review> {
        let (Analyze { thought, swap, .. }, board) = (self.arguments, record.board());
        swap.iter().try_for_each(|swap| swap.check(board)).map_err(report::usage)?;
        let brain = match self.brains.entry(board.game()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let game = board.game();
                let model =
                    self.named.clone().map_or_else(|| models::load_or_shipped(None, game), Ok)?;
                model.iter().try_for_each(|model| model.check_plays(game))?;
                models::warn_of_size(model.as_ref(), game);
                let weights = model.map(|model| Arc::new(model.weights));
                place.insert(Brain { weights, ..self.brain.clone() })
            }
        };
        let each = thought.effort().unwrap_or(Effort::visits(1000));
        brain.bot(board)?.review(record, *swap, |count| effort(each, count), progress)
    }
}

pub fn run(arguments: &Analyze, backends: Backends) -> Result<()> {
    let Analyze { record: words, all, model, swap, json, svg, sgf, compute, .. } = arguments;
    let named = model.as_deref().map(models::load).transpose()?;
    let brain = super::brain(None, compute, backends)?;
    let mut reviewer = Reviewer { arguments, brain, named, brains: HashMap::new() };
    if let Some(sources) = sources::several(words, *all) {
        return analyze_many::run(&sources, arguments, &mut reviewer);
    }
    let source = words.join(" ");
    let mut record = sources::record(&source, reviewer.hints())?;
    check_outputs(Path::new(&source), &record, arguments).map_err(report::usage)?;
    record.swap_rule = swap.map(|swap| swap != Swap::Off).or(record.swap_rule);

    let display = Display::new(true);
    let progress = |done| display.update(done, format!("{:.0}% reviewed", 100.0 * done), &[]);
    let review = reviewer.review(&record, |each, _| each, progress)?;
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
