//! How a model came to be, and so which boards it knows.

use hexzero_games::{Game, Kind};
use serde::{Deserialize, Serialize};

use crate::Model;

/// How a model came to be.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    /// The program and version that trained it.
    pub program: String,
    /// The command that was training it.
    pub command: String,
    /// The run's commands before that one, the first of them first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_commands: Vec<String>,
    /// The device and the threads of that command.
    pub hardware: String,
    /// The run's seed.
    pub seed: u64,
    /// Self-play games that the run had stored.
    pub games: u64,
    /// Training steps.
    pub steps: u64,
    /// Wall time of training.
    pub seconds: f64,
    /// Multiply-accumulates of self-play forward passes.
    pub self_play_macs: u128,
    /// The positions that it has learned from, with those of any model that its run began with.
    /// Files that are older than this field lack it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub positions: Option<u64>,
    /// The boards of those positions. Older files lack this too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sizes: Option<Sizes>,
    /// The runs that led up to this one by `--init`, the first of them first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Provenance>,
}

impl Provenance {
    /// The run's `earlier_commands` once `next` goes on with it. A repeat of the last adds nothing.
    pub fn into_commands_before(mut self, next: &str) -> Vec<String> {
        self.earlier_commands.extend(Some(self.command).filter(|last| last != next));
        self.earlier_commands
    }

    /// The `earlier` runs of a run that begins with this model.
    pub fn into_lineage(mut self) -> Vec<Provenance> {
        let mut runs = std::mem::take(&mut self.earlier);
        runs.push(self);
        runs
    }
}

/// A span of boards, by the two numbers of [`Game::size`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sizes {
    /// The least of each number.
    pub least: (usize, usize),
    /// The most.
    pub most: (usize, usize),
}

impl Sizes {
    /// The span of one board.
    pub fn of(game: Game) -> Sizes {
        Sizes { least: game.size(), most: game.size() }
    }

    /// The smallest span that holds this one and a board.
    #[must_use]
    pub fn with(self, game: Game) -> Sizes {
        let (Sizes { least, most }, (width, height)) = (self, game.size());
        Sizes {
            least: (least.0.min(width), least.1.min(height)),
            most: (most.0.max(width), most.1.max(height)),
        }
    }

    /// What to tell whoever uses a net of these sizes on a board that is not among them.
    fn caveat(self, game: Game) -> Option<String> {
        let name = |(width, height)| match width == height {
            true => format!("{width}"),
            false => format!("{width}x{height}"),
        };
        let span = match self.least {
            least if least == self.most => format!("{} only", name(least)),
            (1, 1) => format!("up to {}", name(self.most)),
            least => format!("{} to {}", name(least), name(self.most)),
        };
        (self.with(game) != self).then(|| {
            format!(
                "{game} is outside the sizes that this net trained on ({span}), so its moves and \
                 win rates are less reliable"
            )
        })
    }
}

impl Model {
    /// What to tell whoever uses it on a board that it has not trained on.
    pub fn caveat(&self, game: Game) -> Option<String> {
        if ![self.game, game].iter().any(|game| game.kind() == Kind::MAP) {
            return self.sizes().caveat(game);
        }
        (self.game.map() != game.map()).then(|| {
            format!("{game} is not the map that this net trained on, so its moves and win rates are less reliable")
        })
    }

    /// The boards that it trained on. A file that does not say came up from small ones to its own.
    pub fn sizes(&self) -> Sizes {
        self.provenance.sizes.unwrap_or(Sizes { least: (1, 1), most: self.game.size() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_board_is_outside_if_either_side_is() {
        let game = |name: &str| name.parse::<Game>().unwrap();
        let sizes = Sizes::of(game("hex:9x7")).with(game("hex:5")).with(game("hex:8x11"));
        for inside in ["hex:5", "hex:9", "hex:9x11", "hex:5x11"] {
            assert_eq!(sizes.caveat(game(inside)), None);
        }
        for outside in ["hex:4", "hex:10", "hex:9x4", "hex:9x12"] {
            let caveat = sizes.caveat(game(outside)).unwrap();
            assert!(caveat.starts_with(outside) && caveat.contains("(5 to 9x11)"), "{caveat}");
        }
    }
}
