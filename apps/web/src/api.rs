//! The requests about games. `docs/play.md` lists their fields.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use hexzero_engine::{Bot, Swap, stone_names, win_rate};
use hexzero_games::{Colour, Game, Kind, Position};
use hexzero_pictures::Picture;
use hexzero_records::{Action, Coordinates, Hints, Record};
use hexzero_search::{Effort, Purpose};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Site;

/// The longest search for a move or a hint, and for a whole review.
const MOVE_TIME: Duration = Duration::from_secs(5);
const REVIEW_TIME: Duration = Duration::from_secs(20);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Request {
    game: Option<Game>,
    /// The text of a record, in any form that `analyze` reads. It is never a file's name.
    record: String,
    coordinates: Option<String>,
    visits: Option<usize>,
    swap: bool,
    /// The requests in its lane, itself included, which share out the time for a search.
    #[serde(skip)]
    crowd: usize,
}

impl Request {
    fn record(&self, site: &Site) -> Result<Record> {
        let coordinates = self.coordinates.as_deref().map_or(Ok(Coordinates::Standard), str::parse);
        let coordinates = coordinates.map_err(anyhow::Error::msg)?;
        Record::read(
            &self.record,
            Hints { game: self.game, usual_game: Some(site.game), coordinates },
        )
    }

    pub fn visits(&self) -> usize {
        self.visits.unwrap_or(1000).max(1)
    }

    pub fn among(self, crowd: usize) -> Request {
        Request { crowd, ..self }
    }

    fn effort(&self, time: Duration) -> Effort {
        Effort::visits(self.visits()).within(time / self.crowd as u32)
    }
}

fn bot(site: &Site, record: &Record) -> Result<Bot> {
    let mut brain = site.brain.clone();
    brain.weights = (site.models)(record.board().game())?.map(|model| Arc::new(model.weights));
    // Another seed shows the net other symmetries, so that games differ.
    brain.seed = RandomState::new().hash_one(());
    // A long move and a long review may be searched at once.
    brain.style.megabytes = brain.style.megabytes.div_ceil(2);
    brain.bot(record.board())
}

fn stones(position: &Position) -> Value {
    json!({ "black": stone_names(position, Colour::Black), "white": stone_names(position, Colour::White) })
}

pub fn about(site: &Site) -> Value {
    json!({ "game": site.game, "kinds": Kind::ALL.map(Kind::name), "has_run": site.run.is_some() })
}

fn describe(site: &Site, record: &Record) -> Result<Value> {
    let (board, position) = (record.board(), record.position());
    let model = (site.models)(board.game())?;
    Ok(json!({
        "game": board.game(),
        "goal": hexzero_pictures::goal(board.game()),
        "svg": Picture::of(&Position::new(board), &HashMap::new()).svg,
        "stones": stones(position),
        "to_move": position.to_move(),
        "winner": record.result().map(|result| result.to_string()),
        "swap": record.may_swap().then(|| Action::swap(board).name(board, Coordinates::Standard)),
        "sgf": record.to_sgf(),
        "notes": record.notes,
        "caveat": model.and_then(|model| model.sizes().caveat(board.game())),
    }))
}

pub fn position(site: &Site, request: Request) -> Result<Value> {
    describe(site, &request.record(site)?)
}

pub fn reply(site: &Site, request: Request) -> Result<Value> {
    let record = request.record(site)?;
    let swap = match (request.swap, record.board().is_even()) {
        (false, _) => Swap::Off,
        (true, true) => Swap::Pieces,
        (true, false) => Swap::Sides,
    };
    let (mover, effort) = (record.position().to_move(), request.effort(MOVE_TIME));
    let decision = bot(site, &record)?.decide(&record, mover, effort, swap)?;
    let name = decision.action.name(record.board(), Coordinates::Standard);
    Ok(json!({ "move": name, "win_rate": win_rate(decision.value) }))
}

pub fn hint(site: &Site, request: Request) -> Result<Value> {
    let record = request.record(site)?;
    let (position, thinker) = (record.position(), &mut bot(site, &record)?.thinker);
    let name = |cell| position.board().point(cell).to_string();
    let (_, shares) = thinker.glance(position)?;
    let policy: BTreeMap<_, _> =
        position.empty_cells().map(|c| (name(c), shares[c.index()])).collect();
    let found = thinker.think(position, request.effort(MOVE_TIME), Purpose::Analysis)?;
    let moves = found.candidates.iter().map(|candidate| {
        json!({ "move": name(candidate.cell), "win_rate": win_rate(candidate.value), "visits": candidate.visits })
    });
    Ok(
        json!({ "policy": policy, "win_rate": win_rate(found.value), "moves": moves.collect::<Value>() }),
    )
}

pub fn review(site: &Site, request: Request) -> Result<Value> {
    let record = request.record(site)?;
    let effort = |searches: usize| request.effort(REVIEW_TIME / searches as u32);
    let review = bot(site, &record)?.review(&record, effort, |_| {})?;
    let mut answer = describe(site, &record)?;
    answer["sgf"] = review.annotate(&record).to_sgf().into();
    answer["comment"] = record.comment.clone().into();
    answer["positions"] =
        (0..=record.steps().len()).map(|n| stones(record.position_after(n))).collect();
    answer["review"] = serde_json::to_value(review)?;
    Ok(answer)
}
