//! What KataHex's clients send, and what they read in the replies.

use std::io::{BufRead, BufReader, Write};

use crate::program::Folder;

const GTP: &str = "gtp --game hex:5 --visits 200 --threads 1";

fn replies(folder: &Folder, flags: &str, script: &str) -> Vec<String> {
    let output = folder.converse(&format!("{GTP} {flags}"), &script.replace(';', "\n"));
    output.split_terminator("\n\n").map(|reply| reply.trim().to_owned()).collect()
}

fn ask(script: &str) -> Vec<String> {
    replies(&Folder::new(), "", script)
}

/// The word after each use of a key.
fn field<'a>(text: &'a str, key: &str) -> Vec<&'a str> {
    let words: Vec<&str> = text.split_whitespace().collect();
    words.windows(2).filter(|pair| pair[0] == key).map(|pair| pair[1]).collect()
}

fn number(text: &str, key: &str) -> f64 {
    field(text, key)[0].parse().unwrap()
}

#[test]
fn the_raw_answer_has_whites_chance_and_a_row_of_policy_for_each_row() {
    let said = ask(
        "boardsize 5:4;set_position black b3 white a1;kata-raw-nn 0;undo;play b c2;kata-raw-nn 0;\
         set_position b a1 b a2 b a3 b a4;kata-raw-nn 1;kata-raw-nn all;\
         kata-raw-nn-batch 0 black b3 white a1 | | b a1 b a2 b a3 b a4",
    );
    let (head, rest) = said[2].split_once("\npolicy\n").unwrap();
    let rows = rest.split_once("policyPass").unwrap().0.lines();
    let rows: Vec<Vec<f64>> =
        rows.map(|row| row.split_whitespace().map(|n| n.parse().unwrap()).collect()).collect();
    assert!(head.starts_with("= symmetry 0\n") && rows.len() == 4 && rows[0].len() == 5);
    assert!(rows[2][1].is_nan() && rows[0][0].is_nan());
    assert!((rows.concat().iter().filter(|p| !p.is_nan()).sum::<f64>() - 1.0).abs() < 1e-4);
    // Black has the shorter way, so it wins whoever moves.
    assert!(number(&said[2], "whiteWin") < 0.3 && number(&said[5], "whiteWin") < 0.3);
    assert!(said[3].starts_with("? cannot undo"));
    assert_eq!(number(&said[7], "whiteWin"), 0.0);
    assert_eq!(field(&said[8], "symmetry").len(), 8);
    assert_eq!(field(&said[9], "position"), ["0", "1", "2"]);
    assert!(said[9].contains(&said[2][2..]));
}

#[test]
fn an_analysis_reports_until_any_line_arrives() {
    let folder = Folder::new();
    let mut engine = folder.command("gtp --game hex:9 --threads 1").spawn().unwrap();
    let (mut input, output) = (engine.stdin.take().unwrap(), engine.stdout.take().unwrap());
    let mut lines = BufReader::new(output).lines().map(Result::unwrap);
    for (start, end) in [("7 kata-analyze B 2", ""), ("7 lz-analyze interval 2", "stop")] {
        writeln!(input, "clear_cache\n{start}").unwrap();
        assert_eq!(lines.by_ref().take(3).collect::<Vec<_>>(), ["= ", "", "=7"]);
        let [first, second] = [(); 2].map(|()| lines.next().unwrap());
        let total = |line: &str| {
            field(line, "visits").iter().map(|n| n.parse::<u64>().unwrap()).sum::<u64>()
        };
        assert!(first.starts_with("info move ") && total(&second) >= total(&first));
        let whole = if start.contains("lz") { 10_000.0 } else { 1.0 };
        assert!((0.5..=1.0).contains(&(number(&second, "winrate") / whole)), "{second}");
        assert_eq!(field(&second, "move"), field(&second, "pv"));
        writeln!(input, "{end}").unwrap();
        assert!(
            lines.by_ref().take_while(|line| !line.is_empty()).all(|line| line.starts_with("info"))
        );
    }
    drop(input);
    assert_eq!(lines.collect::<Vec<_>>(), ["= ", ""]);
    assert!(engine.wait().unwrap().success());
}

#[test]
fn a_search_keeps_to_the_moves_and_the_limits_that_it_is_given() {
    let said = ask(
        "kata-analyze b 1 allow b a1,b1 1;kata-analyze b 1 minmoves 25 ownership true rootInfo true;\
         kata-genmove_analyze b 1 allow b a1 1;kata-set-param maxPlayouts 40;kata-get-param maxVisits;\
         clear_cache;kata-genmove_analyze maxmoves 2;genmove_debug b;kata-set-param analysisWideRootNoise 0.04;\
         kata-set-param numSearchThreads 2;lz-genmove_analyze w 1",
    );
    assert!(field(&said[0], "move").iter().all(|cell| ["a1", "b1"].contains(cell)));
    assert!(field(&said[1], "move").len() == 25 && said[1].contains(" rootInfo visits "));
    assert!(said[2].ends_with("\nplay a1"));
    assert_eq!(said[4], "= 40");
    assert!(field(&said[6], "move").len() <= 2 && number(&said[6], "visits") < 640.0);
    assert_eq!(field(&said[6], "move")[0], field(&said[6], "play")[0]);
    // The acute corner loses, and the report is for White, who moves.
    assert!(number(&said[6], "winrate") > 0.5, "{}", said[6]);
    assert!(said.iter().all(|reply| reply.starts_with('=')) && said[10].contains("\nplay "));
}

#[test]
fn doubled_cells_are_read_always_and_written_when_asked_for() {
    let folder = Folder::new();
    let said = ask(
        "play B (1,1);play W (4,3);play B (13,9);showboard;clear_board;play b a1;play w b2;play b e5;showboard",
    );
    assert_eq!(said[3], said[8]);
    // The one move that is allowed is d2, which has the ninth letter and lies four rows from the bottom.
    let said = replies(
        &folder,
        "--coordinates doubled",
        "kata-genmove_analyze b allow b J8 1;play w (8,3)",
    );
    assert!(said[0].ends_with("play J8") && said[1].contains("d2"), "{said:?}");
}

#[test]
fn a_record_is_loaded_whole_or_up_to_a_move() {
    let folder = Folder::new();
    folder.write(
        "My Game.sgf",
        "\u{feff}(;FF[4]GM[11]SZ[4]RE[B+]\r\n;B[a2];W[swap-pieces];B[c3];W[resign])",
    );
    let script = "loadsgf My Game.sgf;showboard;final_score;loadsgf My Game.sgf 2;showboard;\
                  clear_board;play b a2;showboard;play w swap-pieces;play b c3;showboard";
    let said = replies(&folder, "--swap pieces", script);
    assert_eq!((&said[1], &said[4]), (&said[10], &said[7]));
    assert!(said[2].starts_with('?'));
    let doubled = replies(&folder, "--coordinates doubled", "loadsgf My Game.sgf;showboard");
    assert!(doubled[1].ends_with(&said[1][2..]), "{doubled:?}");
}

#[test]
fn a_handicap_stays_on_the_board() {
    let said = ask(
        "fixed_handicap 2;undo;fixed_handicap 2;kata-genmove_analyze;clear_board;place_free_handicap 7;\
         set_free_handicap a1 a1;set_free_handicap a1 a2 a3 a4 a5;set_free_handicap a1 b2;play w b2",
    );
    assert!(said[0].starts_with("= c3 ") && said[0].split(' ').count() == 3);
    assert!(said[1].starts_with("? cannot undo") && said[2] == "? board not empty");
    assert!(number(&said[3], "winrate") < 0.5, "White moves, and is behind");
    assert!(said[5].starts_with("? invalid number of stones"));
    assert!(said[6..8].iter().all(|reply| reply.starts_with("? bad vertex list")));
    assert!(said[8] == "=" && said[9].starts_with("? illegal move"));

    let folder = Folder::new();
    let play = "play hex:5 --handicap 2 --colour white --visits 5";
    assert!(folder.converse(play, "undo\nnew\nsave g.sgf\n").contains("no move of yours"));
    let game = folder.json("analyze g.sgf --visits 1");
    assert!(
        game["white"].as_array().unwrap().len() == 2
            && game["black"].as_array().unwrap().len() == 1
    );
    folder.refuses("play hex:5 --handicap 7", 2, &["at most 6"]);
    folder.refuses("play hex:5 --handicap 2 --swap sides", 2, &["swap"]);
}

#[test]
fn bad_commands_fail_and_change_nothing() {
    let bad = "set_position b;set_position b a1 w a1;set_position b z9;play b (2,1);play b (999,1);\
               play b ();kata-raw-nn 8;kata-raw-nn;kata-raw-nn-batch;kata-raw-nn-batch 0 b | w a1;\
               kata-analyze b -1;kata-analyze nan;kata-analyze maxmoves;kata-analyze allow w z9 1;\
               kata-genmove_analyze b allow b c3 1;kata-set-param maxVisits 0;kata-set-param maxTime nan;\
               kata-set-param numSearchThreads 1e9;kata-set-param fly 1;kata-get-param;genmove_debug;\
               loadsgf;loadsgf none.sgf;loadsgf . 0;fixed_handicap -2;kgs-time_settings byoyomi 1 x 3";
    let good =
        "kgs-time_settings byoyomi 0 5 3;time_left b 5 3;time_left w -0.2 0;kgs-time_settings none";
    let said = ask(&format!("play b c3;showboard;{bad};{good};showboard"));
    for (command, reply) in bad.split(';').zip(&said[2..]) {
        assert!(reply.starts_with("? "), "{command}: {reply}");
    }
    assert_eq!(said[said.len() - 5..], ["=", "=", "=", "=", &said[1]]);
}
