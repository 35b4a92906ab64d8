//! Conversations with the engine.

use hexzero_engine::{Engine, Swap, serve};
use hexzero_search::{Effort, Oracle, Settings};

fn replies(game: &str, swap: Swap, script: &str) -> Vec<String> {
    let oracles = Box::new(|_: &_| Ok(Oracle::playouts(1)));
    let effort = Effort::Visits(20_000);
    let mut engine =
        Engine::new(game.parse().unwrap(), oracles, Settings::PUBLISHED, effort, swap).unwrap();
    let mut output = Vec::new();
    serve(&mut engine, script.as_bytes(), &mut output).unwrap();
    let output = String::from_utf8(output).unwrap();
    output.split_terminator("\n\n").map(|reply| reply.trim().to_owned()).collect()
}

#[test]
fn the_protocols_own_commands_work() {
    let script = "\u{feff}1 protocol_version\r\n\n# a comment\n  NAME # another\nknown_command undo\n\
                  known_command\tfly\n7 fly\nlist_commands\nquit\nname\n";
    let replies = replies("hex:3", Swap::Off, script);
    assert_eq!(replies[..5], ["=1 2", "= hexzero", "= true", "= false", "?7 unknown command"]);
    assert!(replies[5].lines().any(|line| line == "final_score"));
    assert_eq!(replies[6..], ["="]);
}

#[test]
fn a_game_is_set_up_won_scored_and_taken_back() {
    let script = "play b a1\nplay B A2\nplay w b2\nfinal_score\ngenmove black\nfinal_score\n\
                  genmove w\nundo\nshowboard\nclear_board\nundo";
    let replies = replies("hex:3", Swap::Off, script);
    assert!(replies[3].starts_with("? cannot score"));
    assert_eq!(replies[4..7], ["= a3", "= B+", "? the game is over"]);
    assert_eq!(replies[8], "= \n   a b c\n 1 X . .\n  2 X O .\n   3 . . .");
    assert!(replies[10].starts_with("? cannot undo"));
}

#[test]
fn bad_commands_change_nothing() {
    let long = format!("play b {}", "a".repeat(100_000));
    let bad = [
        "play w b2",
        "play w d1",
        "play red a1",
        "play b",
        "genmove",
        "boardsize 27",
        "boardsize x",
        &long,
    ];
    let replies = replies(
        "hex:3",
        Swap::Off,
        &format!("play b b2\nshowboard\n{}\nshowboard", bad.join("\n")),
    );
    assert_eq!(replies.len(), bad.len() + 3);
    assert!(replies[2..][..bad.len()].iter().all(|reply| reply.starts_with('?')), "{replies:?}");
    assert_eq!(replies[1], replies[bad.len() + 2]);
}

#[test]
fn boardsize_keeps_the_kind_of_game() {
    let script =
        "play b a1\nboardsize 3 2\nplay w a1\nplay w b1\nplay w c1\nfinal_score\nboardsize 2 2";
    let replies = replies("cylinder:5x7", Swap::Off, script);
    assert_eq!(replies[5], "= W+");
    assert!(replies[6].starts_with("? unacceptable size"));
}

/// On 3x3, c1 wins and a1 loses.
#[test]
fn it_swaps_a_winning_first_move_only_when_it_may() {
    let answer = |swap, first: &str| {
        replies("hex:3", swap, &format!("play b {first}\ngenmove w\nshowboard"))
    };
    let pieces = answer(Swap::Pieces, "c1");
    assert_eq!(pieces[1], "= swap-pieces");
    assert!(pieces[2].ends_with("3 O . .") && !pieces[2].contains('X'));
    let sides = answer(Swap::Sides, "c1");
    assert_eq!(sides[1], "= swap-sides");
    assert!(sides[2].contains("1 . . X"));
    assert!(!answer(Swap::Off, "c1")[1].contains("swap"));
    assert!(!answer(Swap::Pieces, "a1")[1].contains("swap"));
    let twice = replies("hex:3", Swap::Sides, "play b b2\nplay w swap-sides\ngenmove w");
    assert!(twice[1] == "=" && !twice[2].contains("swap"));
}
