//! The names of games, such as `hex:9` and `cylinder:5x7`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// No board has more columns or rows than this: columns are single letters.
pub const MAX_SIDE: usize = 26;

/// A game apart from its size. One model plays every size of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Each player joins two opposite sides of a parallelogram.
    Hex,
    /// Each player joins the three sides of a triangle.
    Y,
    /// Black joins the ends of a cylinder, and White rings it.
    Cylinder,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Kind; 3] = [Kind::Hex, Kind::Y, Kind::Cylinder];

    /// The part of a game's name before the colon.
    pub fn name(self) -> &'static str {
        match self {
            Kind::Hex => "hex",
            Kind::Y => "y",
            Kind::Cylinder => "cylinder",
        }
    }

    /// Whether boards of this kind can leave part of the rectangle round them without cells.
    pub fn has_holes(self) -> bool {
        match self {
            Kind::Hex | Kind::Cylinder => false,
            Kind::Y => true,
        }
    }

    fn sizes(self) -> &'static str {
        match self {
            Kind::Hex => "hex:N or hex:WxH, with sides from 1 to 26, such as hex:9",
            Kind::Y => "y:N, with N from 1 to 26, such as y:9",
            Kind::Cylinder => {
                "cylinder:CxH, with a circumference from 3 to 26 and 1 to 26 rows, \
                 such as cylinder:5x7"
            }
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Why a text is not the name of a game.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GameError {
    /// The part before the colon names no game.
    #[error("unknown game {name:?}: the nearest is {nearest}; write {}", nearest.sizes())]
    Unknown {
        /// What was written.
        name: String,
        /// The kind whose name is most like it.
        nearest: Kind,
    },
    /// The size is missing, malformed or out of range.
    #[error("{0} has no board of that size: write {sizes}", sizes = .0.sizes())]
    Size(Kind),
}

/// A kind of game at one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Game {
    kind: Kind,
    columns: usize,
    rows: usize,
}

impl Game {
    /// The game of this kind and size, if there is one.
    pub fn new(kind: Kind, columns: usize, rows: usize) -> Result<Game, GameError> {
        let fits = match kind {
            Kind::Hex => true,
            Kind::Y => columns == rows,
            Kind::Cylinder => columns >= 3,
        };
        if fits && (1..=MAX_SIDE).contains(&columns) && (1..=MAX_SIDE).contains(&rows) {
            Ok(Game { kind, columns, rows })
        } else {
            Err(GameError::Size(kind))
        }
    }

    /// The game apart from its size.
    pub fn kind(self) -> Kind {
        self.kind
    }

    /// The number of columns.
    pub fn columns(self) -> usize {
        self.columns
    }

    /// The number of rows.
    pub fn rows(self) -> usize {
        self.rows
    }
}

impl FromStr for Game {
    type Err = GameError;

    fn from_str(text: &str) -> Result<Game, GameError> {
        let text = text.trim().to_ascii_lowercase();
        let (name, size) = text.split_once(':').unwrap_or((&text, ""));
        let nearest = Kind::ALL
            .into_iter()
            .min_by_key(|kind| strsim::damerau_levenshtein(kind.name(), name))
            .unwrap_or(Kind::Hex);
        if nearest.name() != name {
            return Err(GameError::Unknown { name: name.to_owned(), nearest });
        }
        let (columns, rows) = size.split_once('x').unwrap_or((size, size));
        match (columns.parse(), rows.parse()) {
            (Ok(columns), Ok(rows)) => Game::new(nearest, columns, rows),
            _ => Err(GameError::Size(nearest)),
        }
    }
}

impl fmt::Display for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.columns == self.rows && self.kind != Kind::Cylinder {
            write!(f, "{}:{}", self.kind, self.columns)
        } else {
            write!(f, "{}:{}x{}", self.kind, self.columns, self.rows)
        }
    }
}

impl TryFrom<String> for Game {
    type Error = GameError;

    fn try_from(text: String) -> Result<Game, GameError> {
        text.parse()
    }
}

impl From<Game> for String {
    fn from(game: Game) -> String {
        game.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_have_one_written_form() {
        for (typed, written) in [
            ("hex:9", "hex:9"),
            (" HEX:9X9 ", "hex:9"),
            ("hex:5x7", "hex:5x7"),
            ("y:26", "y:26"),
            ("cylinder:6x6", "cylinder:6x6"),
        ] {
            assert_eq!(typed.parse::<Game>().unwrap().to_string(), written);
        }
    }

    #[test]
    fn bad_names_say_what_to_write() {
        for (typed, advice) in [
            ("hxe:9", "the nearest is hex"),
            ("cilinder:5x7", "the nearest is cylinder"),
            ("hex", "such as hex:9"),
            ("hex:27", "from 1 to 26"),
            ("hex:0", "from 1 to 26"),
            ("y:5x7", "y:N"),
            ("cylinder:2x7", "circumference from 3"),
        ] {
            let message = typed.parse::<Game>().unwrap_err().to_string();
            assert!(message.contains(advice), "{typed}: {message}");
        }
    }
}
