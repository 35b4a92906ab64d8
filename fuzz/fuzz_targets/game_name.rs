//! Any text as the name of a game. One that is read has a board, and one written form.
#![no_main]

use hexzero_games::{Board, Game, Position};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(game) = text.parse::<Game>() {
        assert_eq!(game.in_full().parse(), Ok(game));
        assert!(Position::new(&Board::new(game)).empty_count() > 0);
    }
});
