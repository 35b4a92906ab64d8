//! Self-play with real, untrained networks.

use anyhow::Result;
use hexzero_games::{Board, Colour};
use hexzero_model::encoding::{MAKES_LOOP, OPPONENT_STONE, OWN_STONE};
use hexzero_model::{Architecture, Batch, Kernel, Native, Network, Weights};
use hexzero_selfplay::SelfPlay;
use hexzero_settings::{Follow, Openings, SelfPlay as Settings};
use hexzero_store::GameRecord;

const SETTINGS: Settings = Settings {
    simulations: 12,
    decided_simulations: 4,
    decided_value: 0.9,
    decided_moves: 3,
    resign_share: 0.0,
    follow: Follow::Latest,
    games: 0,
    openings: Openings { plain_share: 0.1, fork_share: 0.3, stone_share: 0.1, balance: 6.0 },
};

fn play(
    game: &str,
    network: Box<dyn Network>,
    settings: Settings,
    count: usize,
) -> Vec<GameRecord> {
    let board = Board::new(game.parse().unwrap());
    let search = hexzero_search::Settings::PUBLISHED;
    let mut player = SelfPlay::new(&board, network, settings, search, 8, 1);
    let mut games = Vec::new();
    while games.len() < count {
        games.extend(player.step().unwrap().0);
    }
    games
}

fn untrained() -> Box<dyn Network> {
    let weights = Weights::random(Architecture::new(1, 16).unwrap(), 0);
    Box::new(Native::new(&weights, Kernel::Auto).unwrap())
}

#[test]
fn records_are_legal_games_with_policies_on_empty_cells() {
    for game in ["hex:1", "hex:2", "hex:5", "hex:3x6", "y:1", "y:6", "cylinder:3x1", "cylinder:4x4"]
    {
        let board = Board::new(game.parse().unwrap());
        for record in play(game, untrained(), SETTINGS, 40) {
            assert_eq!(record.replay(&board).unwrap().outcome(), Some(record.outcome), "{game}");
            for (turn, policy) in record.policies.chunks(board.cell_count()).enumerate() {
                assert_eq!(policy.iter().max(), Some(&255));
                let mut occupied = record.stones().take(record.opening.len() + turn);
                assert!(occupied.all(|(_, cell)| policy[cell.index()] == 0));
            }
        }
    }
}

#[test]
fn a_seed_fixes_the_games() {
    assert_eq!(play("hex:4", untrained(), SETTINGS, 30), play("hex:4", untrained(), SETTINGS, 30));
}

#[test]
fn new_weights_do_not_make_the_games_evaluate_their_last_searches_again() {
    let board = Board::new("hex:7".parse().unwrap());
    let search = hexzero_search::Settings { considered: 2, ..hexzero_search::Settings::PUBLISHED };
    let [kept, replaced] = [false, true].map(|replaces| {
        let mut player = SelfPlay::new(&board, untrained(), SETTINGS, search, 8, 1);
        let mut hits = 0;
        for _ in 0..200 {
            hits += player.step().unwrap().1.cache_hits;
            if replaces {
                player.replace_network(untrained());
            }
        }
        hits
    });
    assert!(kept > 100 && replaced * 10 > kept * 9, "{replaced} of {kept}");
}

/// Thinks that White needs three extra stones for an even game on the cylinder.
struct Handicapper;

impl Network for Handicapper {
    fn evaluate(&mut self, batch: &mut Batch) -> Result<()> {
        batch.size_outputs();
        for (input, value) in batch.inputs.chunks(batch.grid.area()).zip(&mut batch.values) {
            let count = |plane| input.iter().filter(|&&byte| byte & plane != 0).count() as f32;
            let owed = if input[0] & MAKES_LOOP != 0 { 3.0 } else { -3.0 };
            *value = (count(OWN_STONE) - count(OPPONENT_STONE) - owed).tanh();
        }
        Ok(())
    }
}

#[test]
fn openings_get_the_handicap_that_the_network_thinks_fair() {
    let openings = Openings { plain_share: 0.0, fork_share: 0.0, ..SETTINGS.openings };
    let games = play("cylinder:5x7", Box::new(Handicapper), Settings { openings, ..SETTINGS }, 100);
    let fair = |game: &&GameRecord| {
        let white = game.opening.iter().filter(|(colour, _)| *colour == Colour::White).count();
        2 * white == game.opening.len() + 3
    };
    assert!(games.iter().filter(fair).count() >= 80);
}

#[test]
fn a_side_resigns_only_when_several_searches_agree() {
    let board = Board::new("cylinder:5x7".parse().unwrap());
    let games = play(
        "cylinder:5x7",
        Box::new(Handicapper),
        Settings { resign_share: 1.0, ..SETTINGS },
        200,
    );
    let resigned = games.iter().filter(|game| game.replay(&board).unwrap().outcome().is_none());
    assert!(resigned.clone().count() >= 5);
    for game in resigned {
        for (index, turn) in game.turns.iter().enumerate().rev().take(3) {
            assert!(turn.value * game.outcome.value_for(game.mover(index)) >= 0.9);
        }
    }
}
