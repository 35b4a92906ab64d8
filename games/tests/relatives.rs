//! Games that have no name in the catalogue can still be described by a `Layout`.

mod common;

use std::sync::Arc;

use hexzero_games::{Board, Colour, Ending, Game, Kind, Layout, Point, Position, Shape};

/// The hexagon of side `n`, cut from the Hex board round it.
fn hexagon(n: i32, square: Layout) -> Layout {
    let mut layout =
        Layout { symmetries: vec![Box::new(|p| p)], transposes_white: false, ..square };
    layout.points.retain(|p| (n - 1..=3 * (n - 1)).contains(&(p.column + p.row)));
    layout.swap_pieces = Some(Box::new(|p| p));
    layout
}

/// The points of the hexagon's three sides, each of which is two of its edges.
fn hexagon_sides(n: i32, points: &[Point]) -> Vec<Vec<Point>> {
    let last = 2 * (n - 1);
    let on = |p: &Point| {
        let sum = p.column + p.row;
        [
            p.row == 0 || p.column == last,
            sum == 3 * (n - 1) || p.row == last,
            p.column == 0 || sum == n - 1,
        ]
    };
    (0..3).map(|side| points.iter().copied().filter(|p| on(p)[side]).collect()).collect()
}

fn board(name: &str) -> Arc<Board> {
    let (family, size) = name.trim_start_matches("misere-").split_once(':').unwrap();
    let n: i32 = size.split('x').next().unwrap().parse().unwrap();
    let side = 2 * n as usize - 1;
    let base: Game = match family {
        "rex" | "t-rex" => format!("hex:{size}").parse(),
        "y" | "cylinder" => format!("{family}:{size}").parse(),
        _ => Game::new(Kind::Hex, side, side),
    }
    .unwrap();

    let mut layout = base.layout();
    match family {
        "t-rex" => layout.ending = Ending::ShapeLosesOrDraw,
        "bridgit" => {
            let fixed = layout.points.iter().filter(|p| (p.column + p.row) % 2 == 1);
            layout.fixed_stones =
                fixed.map(|&p| (p, Colour::BOTH[p.column as usize % 2])).collect();
        }
        "y-hexagon" => {
            layout = hexagon(n, layout);
            let shape = Shape::Join(hexagon_sides(n, &layout.points));
            layout.shapes = [shape.clone(), shape];
        }
        "projective" => {
            layout = hexagon(n, layout);
            layout.shapes = [Shape::OddLoop, Shape::OddLoop];
            let rim = hexagon_sides(n, &layout.points).concat();
            let antipode = |p: Point| Point::new(2 * (n - 1) - p.column, 2 * (n - 1) - p.row);
            let first_half = &layout.points[..layout.points.len() / 2];
            let firsts = first_half.iter().filter(|p| rim.contains(p));
            layout.glued = firsts.map(|&p| (p, antipode(p))).collect();
        }
        _ => {}
    }
    if family == "rex" || name.starts_with("misere-") {
        layout.ending = Ending::ShapeLoses;
    }
    Board::from_layout(base, &layout)
}

#[test]
fn recorded_games_end_at_their_last_move_with_their_result() {
    assert_eq!(common::replay(include_str!("data/relatives.jsonl"), board), 121);
}

#[test]
fn a_glued_cell_is_played_and_shown_under_both_names() {
    let board = board("projective:3");
    let mut position = Position::new(&board);
    position.play(board.parse_cell("c5").unwrap());
    let diagram = [
        "   a b c d e",
        " 1     X . .",
        "  2   . . . .",
        "   3 . . . . .",
        "    4 . . . .",
        "     5 . . X",
    ];
    assert_eq!(position.to_string(), diagram.join("\n"));
    let view = board.view(Colour::Black, 0);
    assert_eq!((view.squares.len(), view.twins.len()), (13, 6));
}

#[test]
fn fixed_stones_are_not_moves() {
    let board = board("bridgit:4");
    let mut position = Position::new(&board);
    assert_eq!(position.empty_count(), 4 * 4 + 3 * 3);
    position.play(board.parse_cell("c1").unwrap());
    position.swap_pieces().unwrap();
    assert_eq!(position.stone(board.parse_cell("a3").unwrap()), Some(Colour::White));
    assert_eq!(position.empty_count(), 4 * 4 + 3 * 3 - 1);
}
