//! The layout of each kind of game. A new game is a name in `game.rs` and a function here.

use crate::layout::PointMap;
use crate::{Ending, Game, Kind, Layout, Point, Shape};

impl Game {
    /// The description of this game.
    pub fn layout(self) -> Layout {
        let (columns, rows) = (self.columns() as i32, self.rows() as i32);
        match self.kind() {
            Kind::Hex => hex(columns, rows),
            Kind::Y => y(columns),
            Kind::Cylinder => cylinder(columns, rows),
        }
    }
}

fn points(columns: i32, rows: i32, keep: impl Fn(Point) -> bool) -> Vec<Point> {
    (0..rows)
        .flat_map(|row| (0..columns).map(move |column| Point::new(column, row)))
        .filter(|&point| keep(point))
        .collect()
}

fn hex(columns: i32, rows: i32) -> Layout {
    let row = |row| points(columns, rows, |p| p.row == row);
    let column = |column| points(columns, rows, |p| p.column == column);
    Layout {
        columns,
        rows,
        wraps: false,
        points: points(columns, rows, |_| true),
        glued: Vec::new(),
        fixed_stones: Vec::new(),
        shapes: [
            Shape::Join(vec![row(0), row(rows - 1)]),
            Shape::Join(vec![column(0), column(columns - 1)]),
        ],
        ending: Ending::ShapeWins,
        symmetries: vec![
            Box::new(|p| p),
            Box::new(move |p| Point::new(columns - 1 - p.column, rows - 1 - p.row)),
        ],
        swap_pieces: (columns == rows).then(|| Box::new(Point::transposed) as PointMap),
        transposes_white: true,
    }
}

fn y(side: i32) -> Layout {
    // A point's distances to the three sides. The symmetries permute them.
    let distances = move |p: Point| [p.column, p.row, side - 1 - p.column - p.row];
    let inside = move |p| distances(p)[2] >= 0;
    let edge = |k: usize| points(side, side, |p| inside(p) && distances(p)[k] == 0);
    let shape = Shape::Join((0..3).map(edge).collect());
    let permutation = |(i, j): (usize, usize)| -> PointMap {
        Box::new(move |p| Point::new(distances(p)[i], distances(p)[j]))
    };
    Layout {
        points: points(side, side, inside),
        shapes: [shape.clone(), shape],
        symmetries: [(0, 1), (1, 0), (0, 2), (2, 0), (1, 2), (2, 1)].map(permutation).into(),
        swap_pieces: Some(Box::new(|p| p)),
        transposes_white: false,
        ..hex(side, side)
    }
}

fn cylinder(columns: i32, rows: i32) -> Layout {
    let mut symmetries: Vec<PointMap> = Vec::new();
    for shift in 0..columns {
        for (turn, mirror) in [(false, false), (true, false), (false, true), (true, true)] {
            symmetries.push(Box::new(move |mut p| {
                if turn {
                    p = Point::new(-p.column, rows - 1 - p.row);
                }
                if mirror {
                    // Each row is half a cell further round than the one before it.
                    p.column = -p.column - p.row;
                }
                Point::new((p.column + shift).rem_euclid(columns), p.row)
            }));
        }
    }
    let mut layout = Layout {
        wraps: true,
        symmetries,
        swap_pieces: None,
        transposes_white: false,
        ..hex(columns, rows)
    };
    layout.shapes[1] = Shape::OddLoop;
    layout
}
