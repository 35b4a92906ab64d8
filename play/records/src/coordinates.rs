//! The names of cells.

use std::str::FromStr;

use anyhow::{Context, Result};
use hexzero_games::{Board, Cell, Point};

/// A way to name cells. The two differ only on the triangle of Y.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Coordinates {
    /// Row 1 is the longest.
    #[default]
    Standard,
    /// Row 1 is the apex, as HexGui 0.9 draws it.
    HexGui,
}

impl FromStr for Coordinates {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Coordinates, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "standard" => Ok(Coordinates::Standard),
            "hexgui" => Ok(Coordinates::HexGui),
            _ => Err("use standard or hexgui"),
        }
    }
}

impl Coordinates {
    /// Turns a point of these coordinates into a standard one, and back.
    fn convert(self, board: &Board, point: Point) -> Point {
        let rows = board.game().rows() as i32;
        match self == Coordinates::HexGui && board.game().kind().is_triangle() {
            true => Point::new(point.column, rows - 1 - point.row),
            false => point,
        }
    }

    /// A cell's name.
    pub fn name(self, board: &Board, cell: Cell) -> String {
        self.convert(board, board.point(cell)).to_string()
    }

    /// The names of some cells, with a space between each two.
    pub fn names(self, board: &Board, cells: &[Cell]) -> String {
        cells.iter().map(|&cell| self.name(board, cell)).collect::<Vec<_>>().join(" ")
    }

    /// The cell with a name such as `c4`, or `cd` as in records of Go.
    pub fn cell(self, board: &Board, name: &str) -> Result<Cell> {
        let point = match *name.trim().to_ascii_lowercase().as_bytes() {
            [column @ b'a'..=b'z', row @ b'a'..=b'z'] => {
                Some(Point::new((column - b'a').into(), (row - b'a').into()))
            }
            _ => Point::parse(name),
        };
        let cell = |names: Coordinates| board.cell_at(names.convert(board, point?));
        cell(self).with_context(|| {
            let advice = match cell(Coordinates::HexGui) {
                Some(_) => crate::advice::HEXGUIS_Y,
                None => "",
            };
            format!("{} is not a cell of {}{advice}", crate::excerpt(name), board.game())
        })
    }
}
