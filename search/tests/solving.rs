//! Search against exhaustive minimax, on boards small enough for both.

use hexzero_games::{Board, Position};
use hexzero_model::{Architecture, Kernel, Native, Weights};
use hexzero_search::{Budget, Effort, Oracle, Search, Settings};
use rand::SeedableRng;
use rand::seq::IteratorRandom;
use rand_pcg::Pcg64Mcg;

fn minimax(position: &Position) -> f32 {
    if let Some(outcome) = position.outcome() {
        return outcome.value_for(position.to_move());
    }
    let wins = position.empty_cells().any(|cell| {
        let mut next = position.clone();
        next.play(cell);
        minimax(&next) < 0.0
    });
    if wins { 1.0 } else { -1.0 }
}

/// Unfinished positions from random play, with this many empty cells.
fn positions(game: &str, empty: usize, count: usize) -> Vec<Position> {
    let board = Board::new(game.parse().unwrap());
    let rng = &mut Pcg64Mcg::seed_from_u64(1);
    let games = std::iter::repeat_with(|| {
        let mut position = Position::new(&board);
        while position.empty_count() > empty {
            position.play(position.empty_cells().choose(rng).unwrap());
        }
        position
    });
    games.filter(|position| position.outcome().is_none()).take(count).collect()
}

fn network(board: &Board, cache_entries: usize) -> Oracle {
    let weights = Weights::random(Architecture::new(1, 16).unwrap(), 3);
    Oracle::network(Box::new(Native::new(&weights, Kernel::Auto).unwrap()), board, cache_entries, 5)
}

#[test]
fn proofs_agree_with_minimax() {
    for game in ["hex:4", "y:5", "cylinder:4x4"] {
        for (index, position) in positions(game, 7, 40).iter().enumerate() {
            let mut oracle =
                if index % 2 == 0 { Oracle::playouts(1) } else { network(position.board(), 1024) };
            let mut search = Search::new(position, Settings::PUBLISHED, Budget::Open);
            while !oracle.advance(&mut search) {
                oracle.flush().unwrap();
            }
            assert!(search.is_proven());
            assert_eq!(search.value(), minimax(position), "{game}\n{position}");

            let mut policy = vec![0.0; position.board().cell_count()];
            search.improved_policy(&mut policy);
            assert!((policy.iter().sum::<f32>() - 1.0).abs() < 1e-4);
            assert!(policy[search.best_move().index()] > 0.0);
            for cell in position.board().cells().filter(|cell| policy[cell.index()] > 0.0) {
                let mut next = position.clone();
                next.try_play(position.to_move(), cell).unwrap();
                assert_eq!(-minimax(&next), search.value());
            }
        }
    }
}

#[test]
fn visits_are_a_ceiling_on_evaluations() {
    for position in positions("hex:5", 20, 10) {
        for visits in [1, 2, 7, 33, 100] {
            let mut oracle = network(position.board(), 1);
            let mut search = Search::new(&position, Settings::PUBLISHED, Budget::Open);
            oracle.think(&mut search, &position, Effort::Visits(visits)).unwrap();
            assert!((1..=visits as u64).contains(&oracle.take_work().evaluations));
            assert_eq!(position.stone(search.best_move()), None);
        }
    }
}

#[test]
fn neither_batching_nor_the_cache_changes_a_search() {
    let positions = positions("y:6", 16, 12);
    let budget = Effort::Visits(50).budget();
    let start = |position| Search::new(position, Settings::PUBLISHED, budget);
    let mut together = network(positions[0].board(), 1 << 16);
    for _ in 0..2 {
        let mut searches: Vec<Search> = positions.iter().map(start).collect();
        while searches.iter_mut().fold(false, |busy, search| !together.advance(search) | busy) {
            together.flush().unwrap();
        }
        for (position, batched) in positions.iter().zip(&mut searches) {
            let mut alone = start(position);
            network(position.board(), 1).think(&mut alone, position, Effort::Visits(50)).unwrap();
            assert_eq!((alone.best_move(), alone.value()), (batched.best_move(), batched.value()));
        }
    }
    assert!(together.take_work().cache_hits > 400);
}
