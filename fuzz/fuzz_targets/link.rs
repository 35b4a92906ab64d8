//! Any text as the end of a link, and as a list of moves.
#![no_main]

use hexzero_records::{Hints, Record};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = Record::read(&format!("https://hexworld.org/board/#{text}"), Hints::default());
    let _ = Record::read(text, Hints { game: "y:5".parse().ok(), ..Hints::default() });
});
